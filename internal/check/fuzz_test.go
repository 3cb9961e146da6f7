package check_test

import (
	"io"
	"os"
	"testing"

	"github.com/gapready/gapready/internal/check"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// FuzzFacts takes whatever decodes all the way to a report, since the judging trusts what the decoder lets through.
func FuzzFacts(f *testing.F) {
	for _, name := range []string{"facts-deb.json", "facts-rpm.json"} {
		data, err := os.ReadFile(rig.Source("testdata", "schema1", name))
		rig.Must(f, err)
		f.Add(data)
	}
	f.Add([]byte(`{"schema": 1, "name": "n", "os": {"id": "centos"}}`))
	all := manifests.Builtin()
	f.Fuzz(func(t *testing.T, data []byte) {
		node, err := new(facts.Decoder).Decode(data)
		if err != nil {
			return
		}
		for _, manifest := range all {
			bundle := &facts.Bundle{Path: "/b", Top: "/b", Folder: "."}
			if name, err := manifest.ImagePath(node.OS); err == nil {
				bundle.Entries = []*facts.Entry{{Name: name, Path: "/b/" + name, Fault: facts.Fault{State: facts.Absent}}}
			}
			r := check.Judge(&check.Input{
				Survey: facts.Survey{Nodes: []*facts.Node{node}, Bundle: bundle}, Manifest: manifest, Remote: true, Fix: []string{"gapready", "fix"},
			})
			r.Finish(nil)
			rig.Must(t, r.WriteText(io.Discard, report.Terminal{Width: 80}))
			if len(r.Plan()) > 0 || r.Verdict == report.Ready && !manifest.Packages.SkipInstalled {
				t.Errorf("%s: a bundle without images gives %s and the plan %v", manifest.Name, r.Verdict, r.Plan())
			}
		}
	})
}
