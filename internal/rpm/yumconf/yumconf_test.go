package yumconf

import (
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

func read(t *testing.T, manager deps.Manager, system System, files map[string]string) (Conf, error) {
	dir := t.TempDir()
	rig.Write(t, dir, files)
	var failure error
	conf := Read(optional.KeepFirst(rootfs.Root(dir), &failure), manager, system)
	return conf, failure
}

func TestExpand(t *testing.T) {
	vars := Vars{"a": "1", "empty": "", "long": strings.Repeat("x", maxExpansion+1)}
	for text, want := range map[string]string{
		"$a/${a}b/$ab/$": "1/1b/$ab/$", "yum$empty.com": "yum.com", "${a": "${a", "${none}": "${none}", "$long": "$long",
		"${none:-$a}${empty:-2}${a:-3}": "121", "${a:+.${a}}${empty:+z}${none:+z}": ".1",
	} {
		if got := vars.Expand(text); got != want {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
}

func TestReleasever(t *testing.T) {
	kylin := &deps.Package{Name: "kylin-release", Version: "10-24.6.p41.ky10", Provides: "system-release, system-release(releasever) = 10"}
	rhel := &deps.Package{Name: "redhat-release-server", Version: "7.9-3.el7", Provides: "redhat-release = 7.9-3.el7, system-release(releasever) = 7Server"}
	euler := &deps.Package{Name: "openEuler-release", Version: "1:22.03LTS_SP1-55", Provides: "system-release"}
	for _, c := range []struct {
		manager deps.Manager
		release *deps.Package
		files   map[string]string
		want    string
	}{
		{deps.Dnf, kylin, nil, "10 10"},
		{deps.Dnf, euler, nil, "22.03LTS_SP1 22"},
		{deps.Dnf, kylin, map[string]string{"etc/dnf/vars/releasever": "8.6\r\nsecond\n"}, "8.6 8"},
		{deps.Dnf, kylin, map[string]string{"etc/dnf/dnf.conf": "[main]\nvarsdir=/v\n", "etc/dnf/vars/releasever": "8", "v/releasever": "9"}, "9 9"},
		{deps.Dnf, kylin, map[string]string{"usr/bin/dnf5": "", "etc/yum/vars/releasever": "8", "usr/share/dnf5/vars.d/releasever": "9"}, "9 9"},
		{deps.Dnf, &deps.Package{Name: "bash"}, nil, "7 7"},
		{deps.Yum, rhel, nil, "7Server $releasever_major"},
		{deps.Yum, rhel, map[string]string{"etc/yum.conf": "[main]\ndistroverpkg=redhat-release-server\n"}, "7.9 $releasever_major"},
		{deps.Yum, rhel, map[string]string{"etc/yum/vars/releasever": "-> /v", "v": "6"}, "7Server $releasever_major"},
	} {
		conf, err := read(t, c.manager, System{Release: osdetect.Release{Series: "7"}, Packages: []*deps.Package{c.release}}, c.files)
		if got := conf.Vars.Expand("$releasever $releasever_major"); got != c.want || err != nil {
			t.Errorf("%s with %s and %q: %q, %v; want %q", c.manager, c.release.Name, c.files, got, err, c.want)
		}
	}
}

func TestYumFollowsAnInclude(t *testing.T) {
	files := map[string]string{"etc/yum.conf": "[main]\nexclude=a\ninclude=file:///etc/more\n", "etc/more": "exclude=socat\n"}
	if conf, err := read(t, deps.Yum, System{}, files); err != nil || conf.Main.Get("exclude") != "socat" {
		t.Errorf("exclude is %q, %v", conf.Main.Get("exclude"), err)
	}
	delete(files, "etc/more")
	if _, err := read(t, deps.Yum, System{}, files); err == nil {
		t.Error("an include of nothing was passed over")
	}
}

func TestOverridesOfDnf5BeatASourcesOwnOptions(t *testing.T) {
	conf, err := read(t, deps.Dnf, System{}, map[string]string{
		"usr/bin/dnf": "-> dnf5", "etc/dnf/dnf.conf": "[main]\ngpgcheck_policy=full\n",
		"usr/share/dnf5/repos.override.d/1.repo": "[up*]\nenabled=1\nskip_if_unavailable=1\n",
		"etc/dnf/repos.override.d/2.repo":        "[updates]\nenabled=0\n[other]\npkg_gpgcheck=0\n",
	})
	rig.Must(t, err)
	own := Parse(deps.Dnf, []byte("[x]\nenabled=1\ngpgcheck=1\n")).Section("x")
	updates, other := conf.Repository("updates", own), conf.Repository("other", own)
	if updates.Bool("enabled", true) || !updates.Bool("skip_if_unavailable", false) || !updates.Options["enabled"].IsOverride() {
		t.Errorf("updates has %+v", updates.Options)
	}
	if !other.Bool("enabled", false) || other.Bool("gpgcheck", true) || !other.Bool("repo_gpgcheck", false) {
		t.Errorf("other has %+v", other.Options)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("[main]\nexclude=${a:-${b:+c}} $d,\n e\n[x]\ninclude=y\nenabled: 0\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, manager := range []deps.Manager{deps.Yum, deps.Dnf} {
			for _, section := range Parse(manager, []byte(text)).Sections {
				conf := Conf{Manager: manager, Vars: Vars{"d": text}}
				excludes, _ := conf.Filters(conf.Repository(section.Name, section))
				if size := len(strings.Join(excludes, "")); size > 2*(len(text)+maxExpansion) {
					t.Errorf("%d bytes became %d", len(text), size)
				}
			}
		}
	})
}
