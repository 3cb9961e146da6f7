package check_test

import (
	"io"
	"os"
	"testing"

	"github.com/gapready/gapready/internal/check"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repair"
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
			node.Remote = true
			survey := facts.Survey{Nodes: []*facts.Node{node}, Bundle: bundle}
			decisions := choose.Decide(choose.Request{Survey: survey, Manifest: manifest})
			r := check.Run(check.Input{Survey: survey, Decisions: decisions, Manifest: manifest})
			r.Spell = func(report.Command, report.Machine) string { return "gapready" }
			repair.Clean(node.System)
			links := repair.Links(decisions.Choices)
			r.Finish(nil)
			rig.Must(t, r.WriteText(io.Discard, report.Terminal{Width: 80}))
			if len(links) > 0 || r.Verdict == report.Ready && !manifest.Packages.SkipInstalled {
				t.Errorf("%s: a bundle without images gives %s and the plan %v", manifest.Name, r.Verdict, links)
			}
		}
	})
}
