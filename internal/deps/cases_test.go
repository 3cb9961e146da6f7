package deps_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// scene is one kind of case. The tests against real tools put each to the real package manager too.
type scene struct {
	name string
	// node and image hold a package a line, as spellAll writes them.
	node, image string
	wanted      string
	pins        []deps.Pin
	weak        bool
	// want is the result, a line for each thing in it.
	want string
}

func parsePackages(family osdetect.Family, text string) []*deps.Package {
	var packages []*deps.Package
	for line := range strings.Lines(strings.TrimSpace(text)) {
		parts := strings.Split(strings.TrimSpace(line), "; ")
		head := append(strings.Fields(parts[0]), map[osdetect.Family]string{osdetect.RPM: "x86_64", osdetect.Debian: "amd64"}[family])
		p := &deps.Package{Name: head[0], Version: head[1], Arch: head[2], Path: head[0] + "-" + head[1]}
		for _, part := range parts[1:] {
			switch key, value, _ := strings.Cut(part, " "); key {
			case "held":
				p.Held = true
			case "essential":
				p.Essential = true
			case "multiarch":
				p.MultiArch = deps.MultiArch(slices.Index([]string{"", "same", "foreign", "allowed"}, value))
			default:
				*map[string]*string{
					"provides": &p.Provides, "needs": &p.Requires, "conflicts": &p.Conflicts, "breaks": &p.Breaks,
					"replaces": &p.Replaces, "files": &p.Files, "source": &p.Source, "recommends": &p.Recommends, "supplements": &p.Supplements,
				}[key] = value
			}
		}
		packages = append(packages, p)
	}
	return packages
}

func (s scene) world(family osdetect.Family) world {
	return world{
		family: family, installed: parsePackages(family, "base 1-1\n"+strings.TrimSpace(s.node)), image: parsePackages(family, s.image),
		wanted: [][]string{strings.Fields(s.wanted)}, pins: s.pins, weak: s.weak,
	}
}

func (w world) resolve(t testing.TB, settings deps.Settings, modules deps.Modules, request deps.Request) deps.Result {
	t.Helper()
	settings.Pins, request.Weak = w.pins, w.weak
	installed, err := deps.NewInstalled(w.family, w.installed, settings)
	rig.Must(t, err)
	if request.Wanted == nil {
		request.Wanted = w.wanted[0]
	}
	return deps.Resolve(installed, deps.NewIndex(w.family, w.image, modules, nil), request)
}

func expect(t *testing.T, result deps.Result, want string) {
	t.Helper()
	got := []string{strings.TrimSpace(string(result.Verdict) + map[bool]string{true: " silently"}[result.Silent] + " " + result.Reason)}
	for i, steps := range [][]deps.Step{result.Install, result.Upgrade, result.Downgrade, result.Remove, result.Replace, result.Missing} {
		for _, step := range steps {
			verb := []string{"install", "upgrade", "downgrade", "remove", "replace", "bring"}[i]
			if step.From != "" {
				step.From = "from " + step.From
			}
			if step.Arch == "x86_64" || step.Arch == "amd64" {
				step.Arch = ""
			}
			got = append(got, strings.Join(strings.Fields(fmt.Sprintln(verb, step.Name, step.Version, step.Arch, step.From)), " "))
		}
	}
	for _, name := range result.AbsentOptional {
		got = append(got, "absent "+name)
	}
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(want)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	if diff := cmp.Diff(lines, append(got, result.Problems...)); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestScenes(t *testing.T) {
	for family, scenes := range map[osdetect.Family][]scene{osdetect.RPM: dnfScenes, osdetect.Debian: aptScenes} {
		for _, s := range scenes {
			t.Run(string(family)+"/"+s.name, func(t *testing.T) {
				expect(t, s.world(family).resolve(t, deps.Settings{}, deps.Modules{}, deps.Request{}), s.want)
			})
		}
	}
}
