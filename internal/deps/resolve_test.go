package deps_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

func centOS(t *testing.T, release string) []*deps.Package {
	text, err := os.ReadFile(rig.Corpus(t, "installed", "centos-"+release+".tsv"))
	rig.Must(t, err)
	var packages []*deps.Package
	for line := range strings.Lines(string(text)) {
		columns := strings.Fields(line)
		version := strings.TrimPrefix(columns[1]+":"+columns[2]+"-"+columns[3], "0:")
		packages = append(packages, &deps.Package{Name: columns[0], Version: version, Arch: columns[4]})
	}
	return packages
}

func TestCentOS78WithThe77Image(t *testing.T) {
	named := func(name string) func(*deps.Package) bool {
		return func(p *deps.Package) bool { return p.Name == name }
	}
	node := centOS(t, "7.8.2003")
	node[slices.IndexFunc(node, named("policycoreutils-python"))].Requires = "policycoreutils = 2.5-34.el7"
	image := append(slices.DeleteFunc(centOS(t, "7.7.1908"), named("policycoreutils-python")), parsePackages(osdetect.RPM, `
		policycoreutils-python 2.5-33.el7; needs policycoreutils = 2.5-33.el7
		container-selinux 2:2.107-3.el7; needs policycoreutils-python
		docker-ce 3:18.09.7-3.el7; needs container-selinux >= 2.9`)...)
	w := world{family: osdetect.RPM, installed: node, image: image, wanted: [][]string{{"docker-ce", "curl", "nss", "libselinux-python"}}}
	const plan = "\ninstall container-selinux 2:2.107-3.el7\ninstall docker-ce 3:18.09.7-3.el7\n"
	expect(t, w.resolve(t, deps.Settings{}, deps.Modules{}, deps.Request{}), "installable"+plan)

	w.installed = slices.DeleteFunc(node, named("policycoreutils-python"))
	expect(t, w.resolve(t, deps.Settings{}, deps.Modules{}, deps.Request{}), "destructive"+plan+`install policycoreutils-python 2.5-33.el7
		downgrade policycoreutils 2.5-33.el7 from 2.5-34.el7
		bring policycoreutils-python 2.5-34.el7
		docker-ce needs container-selinux, which needs policycoreutils-python 2.5-33.el7, which needs policycoreutils = 2.5-33.el7; this node has 2.5-34.el7`)
}

func TestRequestsAndSettings(t *testing.T) {
	w := scene{node: "curl 1-1\njq 1-1", image: "curl 2-1\ncurl 3-1\nsshpass 1-1\napp 1-1; needs lib\nlib 1-1\nlib 2-1; needs gone"}.world(osdetect.RPM)
	curl := []string{"curl"}
	for name, c := range map[string]struct {
		request  deps.Request
		settings deps.Settings
		want     string
	}{
		"optional":       {request: deps.Request{Optional: []string{"sshpass", "jq", "ceph"}}, want: "installable\ninstall sshpass 1-1\nabsent ceph"},
		"skip installed": {request: deps.Request{Wanted: []string{"curl", "sshpass"}, SkipInstalled: true}, want: "installable\ninstall sshpass 1-1"},
		"yum does not go back to an older version": {
			request: deps.Request{Manager: deps.Yum, Wanted: []string{"app"}},
			want:    "blocked\nbring gone\napp needs lib 2-1, which needs gone, which is neither in the ISO nor on this node",
		},
		"exclude": {
			request: deps.Request{Wanted: []string{"sshpass"}}, settings: deps.Settings{Excludes: []string{"ssh*"}},
			want: "blocked\nsshpass is wanted; the ISO's sshpass 1-1 is excluded in the node's dnf.conf",
		},
		"versionlock":   {deps.Request{Wanted: curl}, deps.Settings{Locks: map[string][]string{"curl": {"2-*"}}}, "installable\nupgrade curl 2-1 from 1-1"},
		"install-only":  {deps.Request{Wanted: curl}, deps.Settings{InstallOnly: curl}, "installable\ninstall curl 3-1"},
		"wrong manager": {request: deps.Request{Manager: deps.Apt}, want: "unknown apt does not install rpm packages"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, w.resolve(t, c.settings, deps.Modules{}, c.request), c.want) })
	}
}

func TestModules(t *testing.T) {
	w := scene{image: `perl 5.26-1.module_el8+1
		perl 5.30-1.module_el8+2
		perl 9-1
		dbi 1-1.module_el8+1
		dbi 1-2.module_el8+2
		node 18-1.module_el8+3
		orphan 1-1.module+el8+4`}.world(osdetect.RPM)
	modules := deps.Modules{Defaults: map[string]string{"perl": "5.26", "dbi": "1"}, Builds: []deps.ModuleBuild{
		{Name: "perl", Stream: "5.26", Artifacts: []string{"perl-0:5.26-1.module_el8+1.x86_64"}},
		{Name: "perl", Stream: "5.30", Artifacts: []string{"perl-0:5.30-1.module_el8+2.x86_64"}},
		{Name: "dbi", Stream: "1", Requires: []map[string][]string{{"perl": {"5.26"}, "platform": {"el8"}}}, Artifacts: []string{"dbi-0:1-1.module_el8+1.x86_64"}},
		{Name: "dbi", Stream: "1", Requires: []map[string][]string{{"perl": {"-5.26"}}}, Artifacts: []string{"dbi-0:1-2.module_el8+2.x86_64"}},
		{Name: "node", Stream: "18", Artifacts: []string{"node-0:18-1.module_el8+3.x86_64"}},
	}}
	for _, c := range []struct {
		wanted  string
		streams map[string]string
		want    string
	}{
		{"perl dbi", nil, "installable\ninstall dbi 1-1.module_el8+1\ninstall perl 5.26-1.module_el8+1"},
		{"perl dbi", map[string]string{"perl": "5.30"}, "installable\ninstall dbi 1-2.module_el8+2\ninstall perl 5.30-1.module_el8+2"},
		{"perl", map[string]string{"perl": ""}, "installable\ninstall perl 9-1"},
		{"node", nil, "blocked\nnode is wanted; the ISO's node 18-1.module_el8+3 is in the module stream node:18, which is not enabled"},
		{"orphan", nil, "blocked\norphan 1-1.module+el8+4 is a modular package, and dnf refuses it because the ISO has no module metadata for it"},
	} {
		expect(t, w.resolve(t, deps.Settings{Platform: "el8", Streams: c.streams}, modules, deps.Request{Wanted: strings.Fields(c.wanted)}), c.want)
	}
	// The node remembers its enabled stream when the image has no module metadata.
	remembered := deps.Settings{Streams: map[string]string{"perl": "5.30"}, FailSafe: modules.Builds[1:2]}
	w.image = w.image[2:3]
	expect(t, w.resolve(t, remembered, deps.Modules{}, deps.Request{Wanted: []string{"perl"}}),
		"blocked\nperl is wanted; the ISO's perl 9-1 is hidden by the module stream perl:5.30")
}

func TestFileListsAreReadOnlyWhenNeeded(t *testing.T) {
	w := scene{image: "app 1-1; needs /usr/lib/data\ndata 1-1\nsocat 1-1"}.world(osdetect.RPM)
	installed, err := deps.NewInstalled(osdetect.RPM, w.installed, deps.Settings{})
	rig.Must(t, err)
	reads, failure := 0, errors.New("cut short")
	index := deps.NewIndex(osdetect.RPM, w.image, deps.Modules{}, func(paths []string, found func(string, deps.Package)) error {
		reads++
		found(paths[0], *w.image[1])
		return failure
	})
	resolve := func(name string, wantReads int, want string) {
		t.Helper()
		if expect(t, deps.Resolve(installed, index, deps.Request{Wanted: []string{name}}), want); reads != wantReads {
			t.Errorf("%s: %d reads, want %d", name, reads, wantReads)
		}
	}
	resolve("socat", 0, "installable\ninstall socat 1-1")
	resolve("app", 1, "unknown cut short")
	failure = nil
	resolve("app", 2, "installable\ninstall app 1-1\ninstall data 1-1")
	resolve("app", 2, "installable\ninstall app 1-1\ninstall data 1-1")
}

// Fourteen pigeons do not fit thirteen holes, and no search of this kind can show it quickly.
func TestEffortIsBounded(t *testing.T) {
	var image, wanted string
	for pigeon := range 14 {
		wanted += fmt.Sprintf("pigeon%d ", pigeon)
		for hole := range 13 {
			image += fmt.Sprintf("p%d-h%d 1-1; provides pigeon%[1]d, hole%[2]d; conflicts hole%[2]d\n", pigeon, hole)
		}
	}
	expect(t, scene{image: image, wanted: wanted}.world(osdetect.RPM).resolve(t, deps.Settings{}, deps.Modules{}, deps.Request{}),
		"unknown the dependencies are too complex for gapready to resolve")
}

func TestCrowdedNamesAreRefused(t *testing.T) {
	for _, manager := range managers {
		for _, line := range []string{"lib %d-1\n", "lib%d 1-1; provides lib\n"} {
			var image strings.Builder
			for i := range deps.MaxProviders + 1 {
				fmt.Fprintf(&image, line, i)
			}
			w := scene{node: "lib 1-0", image: image.String() + "app 1-1; needs lib", wanted: "app"}.world(manager.family)
			if result := w.resolve(t, deps.Settings{}, deps.Modules{}, deps.Request{Manager: manager.name}); result.Verdict != deps.Unknown {
				t.Errorf("%s, %q: %s", manager.name, line, result.Verdict)
			}
		}
	}
}

// managers pairs each with its family.
var managers = []struct {
	name   deps.Manager
	family osdetect.Family
}{{deps.Yum, osdetect.RPM}, {deps.Dnf, osdetect.RPM}, {deps.Apt, osdetect.Debian}}

func TestResultsAreConsistent(t *testing.T) {
	checkSeeded(t, 150, func(r *rapid.T) {
		manager := rapid.SampledFrom(managers).Draw(r, "manager")
		w := worlds(manager.family).Draw(r, "world")
		for _, wanted := range w.wanted {
			request := deps.Request{Manager: manager.name, Wanted: wanted}
			result := w.resolve(t, deps.Settings{}, deps.Modules{}, request)
			again := w.resolve(t, deps.Settings{}, deps.Modules{}, request)
			harm := len(result.Downgrade)+len(result.Remove) > 0
			explained := len(result.Problems)+len(result.Reason) > 0
			inImage := func(step deps.Step) bool {
				return slices.ContainsFunc(w.image, func(p *deps.Package) bool { return p.Name == step.Name && p.Version == step.Version })
			}
			switch {
			case harm != (result.Verdict == deps.Destructive), explained == (result.Verdict == deps.Installable):
				r.Fatalf("%v: the verdict does not fit the rest of %+v", wanted, result)
			case len(result.Files) != len(result.Install)+len(result.Upgrade)+len(result.Downgrade):
				r.Fatalf("%v: the files do not fit the plan in %+v", wanted, result)
			case slices.ContainsFunc(result.Missing, inImage):
				r.Fatalf("%v: the ISO has what is said to be missing in %+v", wanted, result)
			case manager.name == deps.Yum && result.Verdict == deps.Unknown:
				r.Fatalf("%v: %+v", wanted, result)
			case fmt.Sprint(result) != fmt.Sprint(again):
				r.Fatalf("%v: %+v, and then %+v", wanted, result, again)
			}
		}
	})
}

func FuzzRelations(f *testing.F) {
	for _, seed := range []string{
		"(aa if (bb or cc) else perl(X) >= 1:2-3)", "((aa and bb) or (aa with bb) or (cc without aa))", "(aa unless bb else cc)",
		"aa:any (>= 1) | bb (<< 2), cc", "(((", "(aa or)", "aa >=", strings.Repeat("(", 100),
	} {
		f.Add(seed, seed, seed)
	}
	f.Fuzz(func(t *testing.T, requires, conflicts, provides string) {
		for _, manager := range managers {
			w := scene{node: "aa 1-1", image: "app 1-1\naa 2-1\nbb 1-1\ncc 1-1", wanted: "app"}.world(manager.family)
			w.image[0].Requires, w.image[0].Conflicts, w.image[2].Provides, w.image[2].Replaces = requires, conflicts, provides, provides
			result := w.resolve(t, deps.Settings{}, deps.Modules{}, deps.Request{Manager: manager.name})
			if result.Verdict != deps.Installable && len(result.Problems) == 0 && result.Reason == "" {
				t.Errorf("no explanation in %+v", result)
			}
		}
	})
}
