package kubespray

import (
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

func TestEntriesOfCRIORegistries(t *testing.T) {
	for _, test := range []struct {
		name, runtime, entry string
		fails                bool
	}{
		{"complete", "crio", "location: hub, unqualified: false, mirrors: [{location: other}]", false},
		{"no unqualified", "crio", "location: hub", true},
		{"no location", "crio", "prefix: hub, unqualified: false", true},
		{"a mirror without a location", "crio", "location: hub, unqualified: true, mirrors: [{insecure: true}]", true},
		{"not read by containerd", "containerd", "location: hub", false},
	} {
		t.Run(test.name, func(t *testing.T) {
			settings := map[string]any{"container_manager": test.runtime}
			rig.Must(t, yaml.Unmarshal([]byte("crio_registries: [{"+test.entry+"}]"), &settings))
			s := &site{answer: &answer{Kinds: []*kind{{Settings: setting{settings}}}}, plan: &installer.Plan{}}
			s.addCRIORefusal()
			got := s.plan.Findings
			if fails := len(got) == 1 && got[0].ID == report.Config && got[0].Status == report.Fail && got[0].Subject == "crio_registries"; fails != test.fails {
				t.Errorf("got %v", got)
			}
		})
	}
}
