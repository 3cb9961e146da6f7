package deps_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// recordedCase is a node and an ISO, with what CentOS's yum 3.4.3-150 did on rpm 4.11.3 for some lists of packages.
type recordedCase[P any] struct {
	ID               string
	Installed, Image []P
	Questions        []recordedQuestion
}

type recordedQuestion struct {
	Wanted []string
	Yum    recordedAnswer
	// Upstream is the answer of yum's last upstream commit, where that differs.
	Upstream *recordedAnswer
}

type recordedAnswer struct {
	Verdict, Result string
	Add, Errors     []string
}

type recordedPackage struct {
	Name, EVR, Arch, Source                         string
	Provides, Requires, Conflicts, Obsoletes, Files []string
}

func readCompressed(t testing.TB, path string) []byte {
	t.Helper()
	file, err := os.Open(path)
	rig.Must(t, err)
	defer file.Close()
	data, err := decompress.ReadAll(file, 1<<30)
	rig.Must(t, err)
	return data
}

func readRecords[T any](t testing.TB, path string) []T {
	t.Helper()
	var records []T
	for line := range bytes.Lines(readCompressed(t, path)) {
		var record T
		rig.Must(t, json.Unmarshal(line, &record))
		records = append(records, record)
	}
	return records
}

// toPackage puts the relations in the order that they had in the recorded RPM files.
func (r recordedPackage) toPackage() *deps.Package {
	list := func(entries []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(entries))), deps.ListSeparator)
	}
	source := r.Source
	if source == "" {
		source = r.Name + "-" + r.EVR[strings.Index(r.EVR, ":")+1:] + ".src.rpm"
	}
	return &deps.Package{
		Name: r.Name, Version: r.EVR, Arch: r.Arch, Source: source, Path: r.Name + "-" + r.EVR + "." + r.Arch,
		Provides: list(r.Provides), Requires: list(r.Requires), Conflicts: list(r.Conflicts), Replaces: list(r.Obsoletes),
		Files: strings.Join(r.Files, "\n"),
	}
}

func toPackages(records []recordedPackage) []*deps.Package {
	var packages []*deps.Package
	for _, r := range records {
		packages = append(packages, r.toPackage())
	}
	return packages
}

func rpmNode(t testing.TB, packages []*deps.Package) *deps.Installed {
	t.Helper()
	installed, err := deps.NewInstalled(osdetect.RPM, packages, deps.Settings{})
	rig.Must(t, err)
	return installed
}

// rpmIndex leaves to the file lists the paths that a real index does.
func rpmIndex(packages []*deps.Package) *deps.Index {
	var listed []*deps.Package
	for _, p := range packages {
		short := *p
		short.Files = strings.Join(slices.DeleteFunc(strings.Fields(p.Files), func(path string) bool { return !deps.InPrimary(path) }), "\n")
		listed = append(listed, &short)
	}
	return deps.NewIndex(osdetect.RPM, listed, deps.Modules{}, func(paths []string, found func(string, deps.Package)) error {
		for _, p := range packages {
			for path := range strings.FieldsSeq(p.Files) {
				if slices.Contains(paths, path) {
					found(path, *p)
				}
			}
		}
		return nil
	})
}

// replay counts how often we agree with the recorded answers.
type replay struct {
	asked, sameVerdict, falselyInstallable int
	// installs are the questions on which all say installable, and the two yums take the same packages.
	installs, samePackages int
}

func (r *replay) ask(t *testing.T, id string, installed *deps.Installed, index *deps.Index, questions []recordedQuestion) {
	t.Helper()
	for _, q := range questions {
		if q.Upstream != nil && q.Upstream.Verdict != q.Yum.Verdict {
			continue
		}
		ours := deps.Resolve(installed, index, deps.Request{Manager: deps.Yum, Arch: "amd64", Wanted: q.Wanted})
		r.asked++
		installable := ours.Verdict == deps.Installable
		if !installable && len(ours.Problems) == 0 || installable != (q.Yum.Verdict == "installable") {
			t.Logf("%s %v: yum says %+v, and we say %+v", id, q.Wanted, q.Yum, ours)
			if installable {
				r.falselyInstallable++
			}
			continue
		}
		r.sameVerdict++
		if !installable || q.Upstream != nil {
			continue
		}
		r.installs++
		if slices.Equal(ours.Files, q.Yum.Add) {
			r.samePackages++
		} else {
			t.Logf("%s %v: yum takes %v, and we expect %v", id, q.Wanted, q.Yum.Add, ours.Files)
		}
	}
}

// require takes the least shares, in percent.
func (r *replay) require(t *testing.T, verdicts, packages float64) {
	t.Helper()
	t.Logf("%+v", *r)
	if r.installs == 0 || r.installs == r.asked || r.falselyInstallable > 0 {
		t.Error("want both verdicts, and none falsely installable")
	}
	if 100*float64(r.sameVerdict) < verdicts*float64(r.asked) || 100*float64(r.samePackages) < packages*float64(r.installs) {
		t.Errorf("want the same verdict on %.1f%%, and the same packages on %.1f%%", verdicts, packages)
	}
}

func replaySmallCases(t *testing.T, path string) *replay {
	var r replay
	for _, c := range readRecords[recordedCase[recordedPackage]](t, path) {
		r.ask(t, c.ID, rpmNode(t, toPackages(c.Installed)), rpmIndex(toPackages(c.Image)), c.Questions)
	}
	return &r
}

func TestYumAgreesOnEachRule(t *testing.T) {
	replaySmallCases(t, "testdata/yum3.jsonl").require(t, 100, 100)
}

var yumScenes = []scene{
	{
		name: "a pin on an older library stops yum", node: "lib 1-2", image: "lib 1-1\nlib-python 1-1; needs lib = 1-1\napp 1-1; needs lib-python", wanted: "app",
		want: `destructive
			install app 1-1
			install lib-python 1-1
			downgrade lib 1-1 from 1-2
			bring lib-python 1-2
			app needs lib-python 1-1, which needs lib = 1-1; this node has 1-2`,
	},
	{
		name: "what pins the missing package must come too", node: "lib 1-2", wanted: "app",
		image: "devel 1-1; needs lib = 1-1\nstatic 1-1; needs devel = 1-1\napp 1-1; needs static",
		want:  "blocked\nbring devel 1-2\nbring static 1-2\napp needs static, which needs devel 1-1, which needs lib = 1-1; this node has 1-2",
	},
	{
		name: "a build that the ISO has is not asked for, but what it needs is", wanted: "lib app",
		image: "lib 1-1\nlib 2-1\ngl 1-1; needs lib = 1-1; provides api\ngl 2-1; needs lib = 2-1, glvnd\napp 1-1; needs api",
		want:  "blocked\nbring glvnd\napp needs gl 1-1, which needs lib = 1-1; yum takes lib 2-1 instead",
	},
	{
		name: "a stranded sibling is named, not the conflict", node: "aa 1-1\nsib 1-1; needs aa = 1-1", image: "aa 2-1\ntop 1-1; conflicts aa < 2", wanted: "top",
		want: `destructive
			install top 1-1
			upgrade aa 2-1 from 1-1
			remove sib 1-1
			bring sib 2-1
			top needs aa 2-1, which replaces aa 1-1; this node's sib 1-1 needs aa = 1-1, and the ISO has no sib to match`,
	},
	{
		name: "32-bit packages are not followed", node: "gmp 2-1", wanted: "top",
		image: "gmp 1-1 i686; needs libc.so.6\ntop 1-1; needs gmp = 1-1",
		want:  "blocked\nbring top 2-1\ntop 1-1 needs gmp = 1-1; this node has 2-1",
	},
	{
		name: "a wanted name leaves its twin behind", node: "lib 1-1\nlib 1-1 i686", image: "lib 2-1\nlib 2-1 i686", wanted: "lib",
		want: `blocked
			lib 2-1 must have the same version as the package of that name for i686, this node's lib 1-1; yum does not update the other architecture's package even if the ISO has it, so update both first (yum update lib.x86_64 lib.i686)`,
	},
	{
		name: "an obsoleted provider is passed over", image: "app 1-1; needs old\nold 1-1\nnew 1-1; replaces old", wanted: "app",
		want: "blocked\napp 1-1 needs old; old 1-1 provides that, but new 1-1 obsoletes it",
	},
	{
		name: "a protected package stays", node: "systemd 1-1", image: "init 1-1; replaces systemd", wanted: "init",
		want: "blocked\ninit 1-1 obsoletes this node's systemd 1-1, which yum protects from removal",
	},
	{
		name: "rpm minds what was broken", node: "aa 1-1\nbb 1-1; needs aa > 3", image: "aa 2-1", wanted: "aa",
		want: "blocked\nrpm will not replace the package that provides aa, since this node's bb 1-1 is already missing its dependency aa > 3",
	},
	{name: "kernels stand side by side", node: "kernel 1-1", image: "kernel 2-1", wanted: "kernel", want: "installable\ninstall kernel 2-1"},
	{
		name: "the ISO's copy of an installed kernel replaces no older one", wanted: "kernel", image: "kernel 2-1",
		node: "kernel 1-1\nkernel 2-1\nkmod 1-1; needs kernel = 1-1", want: "installable",
	},
	{
		// Python 2 yields these keys as three, two, one.
		name: "of several installed providers the first out of a dictionary is upgraded", node: "one 1-1\ntwo 1-1\nthree 1-1", wanted: "app",
		image: "app 1-1; needs api\none 2-1; provides api\ntwo 2-1; provides api\nthree 2-1; provides api",
		want:  "installable\ninstall app 1-1\nupgrade three 2-1 from 1-1",
	},
}

func TestYumScenes(t *testing.T) {
	for _, s := range yumScenes {
		t.Run(s.name, func(t *testing.T) {
			expect(t, s.world(osdetect.RPM).resolve(t, deps.Settings{}, deps.Modules{}, deps.Request{Manager: deps.Yum}), s.want)
		})
	}
}

func TestYumSettings(t *testing.T) {
	w := scene{node: "agent 1-1\nkernel 1-1", image: "lib 1-1\nlib 1-1 i686\nnew 1-1; replaces agent\nkernel 2-1"}.world(osdetect.RPM)
	for _, c := range []struct {
		wanted   string
		settings deps.Settings
		want     string
	}{
		{"lib", deps.Settings{}, "installable\ninstall lib 1-1"},
		{"lib", deps.Settings{AllArches: true}, "installable\ninstall lib 1-1 i686\ninstall lib 1-1"},
		{"new", deps.Settings{}, "installable\ninstall new 1-1\nreplace new 1-1 from agent"},
		{"new", deps.Settings{Protected: []string{"agent"}}, "blocked\nnew 1-1 obsoletes this node's agent 1-1, which yum protects from removal"},
		{"kernel", deps.Settings{InstallOnly: []string{"vm"}}, "installable\nupgrade kernel 2-1 from 1-1"},
		{"kernel", deps.Settings{Excludes: []string{"kernel*"}}, "installable"},
	} {
		expect(t, w.resolve(t, c.settings, deps.Modules{}, deps.Request{Manager: deps.Yum, Wanted: []string{c.wanted}}), c.want)
	}
}

// On ARM there is no multilib check to stop it.
func TestYumDowngradesAcrossArchitectures(t *testing.T) {
	w := scene{node: "aa 2-1 noarch", image: "aa 1-1 aarch64", wanted: "aa"}.world(osdetect.RPM)
	expect(t, w.resolve(t, deps.Settings{}, deps.Modules{}, deps.Request{Manager: deps.Yum, Arch: "arm64"}),
		"destructive silently\ndowngrade aa 1-1 aarch64 from 2-1\nyum would put aa 1-1 for aarch64 in the place of this node's 2-1")
}
