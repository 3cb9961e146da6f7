package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/cli"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

func TestNodesOfOneSeriesAreOfferedOneNewImage(t *testing.T) {
	w := newWorld(t)
	w.image("Repos/centos-7.6-amd64.iso", osdetect.RPM, "old 1-1.el7 x86_64")
	w.image("Repos/centos-7.7-amd64.iso", osdetect.RPM, "new 1-1.el7 x86_64")
	for _, release := range []string{"7.6", "7.7", "7.9"} {
		w.node("n"+release, centOS(release), "bash 4-1.el7 x86_64")
	}
	offers := map[string]int{}
	for _, finding := range w.check(1).Findings {
		if finding.ID == report.Packages {
			offers[finding.Next]++
		}
	}
	for offer, nodes := range offers {
		if nodes != 3 || !strings.Contains(offer, "7.6-amd64.iso") || !strings.Contains(offer, "7.7-amd64.iso") {
			t.Errorf("%d nodes are offered: %s", nodes, offer)
		}
	}
	if len(offers) != 1 {
		t.Errorf("%d offers", len(offers))
	}
}

func TestSuggestedCommandsNameTheProgramAsTheShellFindsIt(t *testing.T) {
	w := newWorld(t)
	w.image("Repos/centos-7.7-amd64.iso", osdetect.RPM, "new 1-1.el7 x86_64")
	w.node("n", centOS("7.8"))
	installed := filepath.Join(t.TempDir(), "gapready")
	rig.Must(t, os.WriteFile(installed, nil, 0o755))
	t.Setenv("PATH", filepath.Dir(installed))
	for typed, want := range map[string]string{
		installed: "gapready", "./gapready": "./gapready", "/opt/gapready": "/opt/gapready", "gapready-linux-amd64": "gapready-linux-amd64",
	} {
		var out strings.Builder
		cli.Run(t.Context(), []string{typed, "check", w.bundle, "--facts", w.facts}, nil, &out, &out)
		if !strings.Contains(out.String(), "\n      "+want+" fix ") {
			t.Errorf("run as %s:\n%s", typed, &out)
		}
	}
	var out strings.Builder
	cli.Run(t.Context(), []string{"/opt/gapready", "check", w.bundle, "--facts", w.facts, "--format", "json"}, nil, &out, &out)
	if !strings.Contains(out.String(), `"next": "gapready fix `) {
		t.Errorf("JSON names where the binary lay:\n%s", &out)
	}
}
