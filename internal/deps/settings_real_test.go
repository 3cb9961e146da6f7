//go:build real

package deps_test

import (
	"testing"

	"github.com/gapready/gapready/osdetect"
)

// agreeUnder asks for each package by itself, with each of a node's settings in turn.
func agreeUnder(t *testing.T, ask manager, w world, settings []map[string]string) {
	w.wanted = [][]string{{"app"}, {"lib"}, {"tool"}, {"other"}}
	var all tally
	for _, w.nodeFiles = range settings {
		before := all.differ
		if all.compare(t, t, ask, w); all.differ > before {
			t.Errorf("with %q", w.nodeFiles)
		}
	}
	all.require(t, 100)
}

func TestRealDnfAgreesOnExcludes(t *testing.T) {
	var settings []map[string]string
	for _, option := range []string{
		"pluginpath=/none\n exclude=tool", "Exclude=tool", "exclude=x\n tool",
		"exclude=tool", `exclude="tool"`, "exclude=x,tool", "excludepkgs=[!a-b]ool", "exclude=Tool", "exclude=too",
		"exclude=tool-1", "exclude=tool-0:1", "exclude=tool-0:1-1", "exclude=tool-1-1.x86_64", "exclude=tool.x86_64", "exclude=tool-2*",
		"exclude=lib*", "exclude=lib-2*", "exclude=lib-1*", "exclude=other", "includepkgs=tool", "includepkgs=app,lib", "includepkgs=app,tool",
	} {
		settings = append(settings, map[string]string{"etc/dnf/dnf.conf": "[main]\n" + option + "\n", "etc/yum.conf": "[main]\nexclude=app\n"})
	}
	s := scene{node: "lib 1-1\nother 1-1", image: "lib 2-1\napp 1-1; needs lib, tool\ntool 1-1"}
	agreeUnder(t, startDnf(t), s.world(osdetect.RPM), settings)
}

func TestRealAptAgreesOnPinsAndHolds(t *testing.T) {
	var settings []map[string]string
	for _, pin := range [][2]string{
		{"/^to/", "*"}, {"/^ool/", "*"}, {"tool:amd64", "*"}, {"tool:any", "*"}, {"tool:i386", "*"}, {"src:tools", "*"}, {"src:tool", "*"},
		{"[!a]ool", "*"}, {"tool", "/^1/"}, {"tool", "/^2/"}, {"tool", "1*"}, {"x tool", "1-1"},
	} {
		settings = append(settings, map[string]string{"preferences": "Package: " + pin[0] + "\nPin: version " + pin[1] + "\nPin-Priority: -1\n"})
	}
	for _, rest := range []string{
		"hold ok config-files\nVersion: 1-1\nArchitecture: amd64", "hold ok not-installed\nArchitecture: amd64",
		"hold ok not-installed\nArchitecture: i386", "deinstall ok config-files\nVersion: 1-1\nArchitecture: amd64",
	} {
		settings = append(settings, map[string]string{"status": "Package: tool\nStatus: " + rest + "\n"})
	}
	s := scene{image: "lib 1-1\napp 1-1; needs tool\ntool 1-1; source tools\nother 1-1; needs tool | lib"}
	agreeUnder(t, startApt(t), s.world(osdetect.Debian), settings)
}
