package kubespray

import (
	"encoding/json"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
)

func TestAServerBehindTheInventorysProxyIsUnchecked(t *testing.T) {
	for _, c := range []struct {
		name, settings, registry string
		unchecked                bool
	}{
		{"no proxy", "", "hub.lab", false},
		{"a proxy", `"http_proxy": "http://proxy.lab"`, "hub.lab", true},
		{"an exempt domain", `"https_proxy": "http://proxy.lab", "no_proxy": "a.test,.lab"`, "hub.lab:5000", false},
		{"a registry on a node", `"http_proxy": "http://proxy.lab"`, "10.0.0.1:5000", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := &site{plan: &installer.Plan{Registries: []installer.Registry{{Host: c.registry}}}}
			rig.Must(t, json.Unmarshal([]byte(`{"kinds": [{"hosts": [{"name": "node1", "access_ip": "10.0.0.1"}], "settings": {`+c.settings+`}}]}`), &s.answer))
			if s.checkProxy(); len(s.plan.Findings) > 0 != c.unchecked {
				t.Errorf("got %+v", s.plan.Findings)
			}
		})
	}
}
