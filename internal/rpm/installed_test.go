package rpm

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

const queryOutput = "Nbash\t1\t4.2\t34.el7\tx86_64\tbash-4.2-34.el7.src.rpm\nPsh\t8\t0:4.2\nRrpmlib(X)\t16777226\t1\nRglibc\t16396\t2.17\nR/bin/sh\t512\t\nCold\t2\t1\n/bin/bash\n" +
	"Ngpg-pubkey\t0\tf4a80eb5\t53a7ff4b\t\t\nPgpg(key)\t8\t4\n"

func TestParseQuery(t *testing.T) {
	got, err := parseQuery(strings.NewReader(queryOutput))
	rig.Must(t, err)
	want := []*deps.Package{{
		Name: "bash", Version: "1:4.2-34.el7", Arch: "x86_64", Provides: "sh = 4.2", Requires: "glibc >= 2.17, /bin/sh", Conflicts: "old < 1", Files: "/bin/bash",
		Source: "bash-4.2-34.el7.src.rpm",
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatCannotBeListedIsAnError(t *testing.T) {
	for script, want := range map[string]string{
		"":       "there is no rpm program",
		"exit 0": "rpm lists no package",
		"exit 3": "rpm failed: exit status 3",
		`printf 'Nbash\t0\t1\t1\tnoarch\t\n'; echo 'error: rpmdbNextIterator: skipping h# 7' >&2`: "skipping h# 7",
	} {
		dir := t.TempDir()
		rig.Write(t, dir, map[string]string{"root/var/lib/rpm/Packages": "data"})
		if t.Setenv("PATH", dir); script != "" {
			rig.Must(t, os.WriteFile(filepath.Join(dir, "rpm"), []byte("#!/bin/sh\n"+script), 0o755))
		}
		if _, err := ReadInstalled(t.Context(), rootfs.Root(filepath.Join(dir, "root"))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := ReadInstalled(t.Context(), rootfs.Root(t.TempDir())); err == nil || !strings.Contains(err.Error(), "no rpm database") {
		t.Errorf("without a database: %v", err)
	}
}

func TestSettingsInEveryForm(t *testing.T) {
	files := map[string]string{
		"etc/os-release":                    "ID=centos\nPLATFORM_ID=\"platform:el8\"\n",
		"etc/dnf/dnf.conf":                  "[main]\n# exclude=bash\nexclude = kube*,\n  docker-ce\ninstallonlypkgs=vm\ninstall_weak_deps=False\n[extra]\nexclude=curl\n",
		"etc/yum.conf":                      "[main]\nexclude=stale\n",
		"etc/dnf/modules.d/perl.module":     "[perl]\nname=perl\nstream=5.30\nstate=enabled\n",
		"etc/dnf/modules.d/php.module":      "[php]\nstream=\nstate=disabled\n[reset]\nstream=\nstate=\n",
		"etc/dnf/plugins/versionlock.conf":  "[main]\nenabled = 1\nlocklist = /etc/dnf/plugins/versionlock.list\n",
		"etc/dnf/plugins/versionlock.list":  "# Added lock\ncontainerd.io-0:1.6-3.el8.*\n3:docker-ce-cli-19.03-3.el7.*\n!curl-0:7-1.*\n",
		"var/lib/dnf/modulefailsafe/a.yaml": "document: modulemd\ndata: {name: perl, stream: 5.30}\n",
	}
	want := deps.Settings{
		Platform: "el8", InstallOnly: []string{"vm"}, Excludes: []string{"kube*", "docker-ce"}, Bans: []string{"curl-7-1"}, NoRecommends: true,
		Streams: map[string]string{"perl": "5.30", "php": ""}, FailSafe: []deps.ModuleBuild{{Name: "perl", Stream: "5.30"}},
		Locks: map[string][]string{"containerd.io": {"1.6-3.el8"}, "docker-ce-cli": {"19.03-3.el7"}},
	}
	for form := range rig.Forms("") {
		dir := t.TempDir()
		for name, text := range files {
			if !strings.HasSuffix(name, ".yaml") { // dnf alone writes that one
				text = rig.Forms(text)[form]
			}
			rig.Write(t, dir, map[string]string{name: text})
		}
		got, err := readSettings(rootfs.Root(dir), deps.Dnf, nil)
		rig.Must(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", form, diff)
		}
	}
}

func TestExcludesAreReadAsEachManagerDoes(t *testing.T) {
	for _, c := range []struct {
		manager deps.Manager
		conf    string
		want    []string
	}{
		{deps.Yum, "exclude: socat", []string{"socat"}},
		{deps.Yum, "exclude=socat ; and curl", []string{"socat"}},
		{deps.Yum, "Exclude=socat", []string{"socat"}},
		{deps.Yum, "exclude=a\n\n socat", []string{"a", "socat"}},
		{deps.Dnf, "Exclude=socat", nil},
		{deps.Dnf, "color=never\n exclude=socat", nil},
	} {
		text := "[main]\n" + c.conf + "\n"
		got, err := readSettings(fstest.MapFS{"etc/yum.conf": {Data: []byte(text)}, "etc/dnf/dnf.conf": {Data: []byte(text)}}, c.manager, nil)
		rig.Must(t, err)
		if diff := cmp.Diff(c.want, got.Excludes); diff != "" {
			t.Errorf("%s with %q: %s", c.manager, c.conf, diff)
		}
	}
}

func TestYumSettingsInEveryForm(t *testing.T) {
	files := map[string]string{
		"etc/yum.conf":                      "[main]\nmultilib_policy=all\nprotected_packages=sudo\n",
		"etc/yum/protected.d/site.conf":     "# ours\nagent\nbash, ntp\n",
		"etc/yum/protected.d/site.conf.old": "stale\n",
	}
	want := deps.Settings{AllArches: true, Protected: []string{"sudo", "agent", "bash", "ntp"}, Streams: map[string]string{}}
	for form := range rig.Forms("") {
		dir := t.TempDir()
		for name, text := range files {
			rig.Write(t, dir, map[string]string{name: rig.Forms(text)[form]})
		}
		got, err := readSettings(rootfs.Root(dir), deps.Yum, nil)
		rig.Must(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", form, diff)
		}
	}
}

func dnfSettings(t *testing.T, files map[string]string) (deps.Settings, error) {
	dir := t.TempDir()
	rig.Write(t, dir, files)
	return readSettings(rootfs.Root(dir), deps.Dnf, nil)
}

// takes says whether the manager would install socat 1.7-3 under these settings.
func takes(t *testing.T, settings deps.Settings) bool {
	installed, err := deps.NewInstalled(osdetect.RPM, []*deps.Package{{Name: "bash", Version: "5-1", Arch: "x86_64"}}, settings)
	rig.Must(t, err)
	index := deps.NewIndex(osdetect.RPM, []*deps.Package{{Name: "socat", Version: "1.7-3", Arch: "x86_64"}}, deps.Modules{}, nil)
	return deps.Resolve(installed, index, deps.Request{Wanted: []string{"socat"}}).Verdict == deps.Installable
}

func TestVersionlockPlugin(t *testing.T) {
	const plugin = "[main]\nenabled=1\nlocklist=/etc/list\n"
	for lock, want := range map[string]bool{
		"socat-0:1.7-3.*": true, "socat-0:1.6-3.*": false, "0:socat-1.7-3.x86_64": true, "socat-1.7-2.i686": false, "socat-1.7*": true, "socat-1.6*": false,
		"so*-1.6*": false, "so*-1.7*": true, "!socat": false, "!socat-1.7*": false, "!socat-1.6*": true, "socat": true, "# socat-1.6-1": true, "socat-extra-1.6*": true,
	} {
		settings, err := dnfSettings(t, map[string]string{"etc/dnf/plugins/versionlock.conf": plugin, "etc/list": lock + "\n"})
		rig.Must(t, err)
		if takes(t, settings) != want {
			t.Errorf("with %q, socat is taken: %t; settings %+v", lock, !want, settings)
		}
	}
	off, err := dnfSettings(t, map[string]string{"etc/dnf/dnf.conf": "[main]\nplugins=0\n", "etc/dnf/plugins/versionlock.conf": plugin, "etc/list": "!socat\n"})
	if err != nil || !takes(t, off) {
		t.Errorf("with plugins=0: %+v, %v", off, err)
	}
	if _, err := dnfSettings(t, map[string]string{"etc/dnf/plugins/versionlock.conf": plugin}); err == nil {
		t.Error("a list that is absent stops dnf, and was passed over")
	}
}

func TestSettingsOfDnf5(t *testing.T) {
	lock := func(conditions ...string) string {
		text := "version = \"1.0\"\n\n[[packages]]\nname = \"soc*\"\n"
		for _, condition := range conditions {
			parts := strings.Fields(condition)
			text += fmt.Sprintf("[[packages.conditions]]\nkey = %q\ncomparator = %q\nvalue = %q\n", parts[0], parts[1], parts[2])
		}
		return text
	}
	const toml, dropIn = "etc/dnf/versionlock.toml", "etc/dnf/libdnf5.conf.d/10.conf"
	for _, c := range []struct {
		files map[string]string
		takes bool
	}{
		{map[string]string{toml: lock("evr = 1.7-3")}, true},
		{map[string]string{toml: lock("evr = 1.6-1")}, false},
		{map[string]string{toml: lock("evr >= 1", "evr < 1.7")}, false},
		{map[string]string{toml: lock("evr != 1.7-3")}, false},
		{map[string]string{toml: lock("epoch = 0", "arch = x86_64", "colour = red")}, true},
		{map[string]string{toml: strings.Replace(lock("evr = 1.6-1"), "1.0", "9", 1)}, true},
		{map[string]string{dropIn: "[main]\nexcludepkgs=socat\n", "etc/dnf/dnf.conf": "[main]\nexcludepkgs=other\n"}, false},
		{map[string]string{dropIn: "[main]\nexcludepkgs=socat\n", "etc/dnf/dnf.conf": "[main]\nexcludepkgs=\n"}, true},
		{map[string]string{dropIn: "[main]\n", "usr/share/dnf5/libdnf.conf.d/10.conf": "[main]\nexclude=socat\n"}, true},
		{map[string]string{"etc/dnf/dnf.conf": "[main]\nexclude=socat\ndisable_excludes=*\n"}, true},
		{map[string]string{"etc/dnf/repos.override.d/9.repo": "[*]\nexclude=socat\n"}, false},
	} {
		for form := range rig.Forms("") {
			files := map[string]string{"usr/bin/dnf": "-> dnf5", "usr/bin/dnf5": ""}
			for name, text := range c.files {
				if files[name] = text; name == toml {
					files[name] = rig.Forms(text)[form]
				}
			}
			settings, err := dnfSettings(t, files)
			if err != nil || takes(t, settings) != c.takes {
				t.Errorf("%s of %q: settings %+v, %v", form, c.files, settings, err)
			}
		}
		if settings, _ := dnfSettings(t, c.files); c.files[toml] != "" && !takes(t, settings) {
			t.Errorf("dnf 4 does not read %q", c.files)
		}
	}
	if _, err := dnfSettings(t, map[string]string{"usr/bin/dnf5": "", toml: "version = "}); err == nil {
		t.Error("a malformed versionlock.toml was passed over")
	}
}
