package deb

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/deb/deb822"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

const status = `Package: bash
Essential: yes
Status: hold ok installed
Priority: required
Architecture: amd64
Multi-Arch: foreign
Source: bash (5.2-2)
Version: 5.2-2+b7
Depends: base-files (>= 2.1.12)
Pre-Depends: libc6 (>= 2.36)
Conffiles:
 /etc/bash.bashrc 89269e1298235f1b12b4c16e4065ad0d
Description: the shell
 Depends: this is no field
 .

Package: ntp
Status: deinstall ok config-files
Architecture: amd64
Version: 1

Package: gone
Status: purge ok not-installed

package: man-db
status: install ok triggers-pending
architecture: all
version: 2
`

func readStatus(t *testing.T, text string) (*deps.Installed, error) {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{StatusFile: text})
	if HasDatabase(rootfs.Root(dir)) != (text != "") {
		t.Error("only a status file with something in it is a database")
	}
	return ReadInstalled(t.Context(), rootfs.Root(dir))
}

func TestStatusInEveryForm(t *testing.T) {
	want := []*deps.Package{
		{
			Name: "bash", Version: "5.2-2+b7", Arch: "amd64", Source: "bash (5.2-2)", Requires: "libc6 (>= 2.36), base-files (>= 2.1.12)",
			MultiArch: deps.MultiArchForeign, Priority: deps.PriorityRequired, Essential: true, Held: true,
		},
		{Name: "man-db", Version: "2", Arch: "all"},
	}
	for form, text := range rig.Forms(status) {
		installed, err := readStatus(t, text)
		rig.Must(t, err)
		if diff := cmp.Diff(want, installed.Packages(), cmpopts.IgnoreFields(deps.Package{}, "Mentions")); diff != "" {
			t.Errorf("%s: %s", form, diff)
		}
	}
}

func TestBadStatus(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "no package is installed",
		"<html>":                         `"<html>" is not a field`,
		"Package: a\nStatus: install ok": "has no valid Status",
		"Package: a\nStatus: install ok installed\n":            "has no Version",
		strings.Replace(status, ".\n\n", ".\n", 1):              "run together",
		"Package: " + strings.Repeat("a", deb822.MaxStanzaSize): "longer than 8 MiB",
	} {
		if _, err := readStatus(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

const index = "Package: a\nVersion: 1\nArchitecture: all\nDepends: b,\n c\nSuggests: d\nFilename: ./a.deb\nSize: 3\nSHA256: 12\nSHA512: 1234\nMD5sum: 1\n"

func TestPackages(t *testing.T) {
	var got []deps.Package
	rig.Must(t, ReadPackages(strings.NewReader("\n"+index+"\n\n"+index), func(p *deps.Package) error {
		got = append(got, *p)
		return nil
	}))
	want := deps.Package{Name: "a", Version: "1", Arch: "all", Requires: "b,\n c", Mentions: "a, b,\n c, d, ", Path: "./a.deb", Size: 3, Checksum: "sha256:12"}
	if diff := cmp.Diff([]deps.Package{want, want}, got); diff != "" {
		t.Error(diff)
	}
}

const release = "Suite: stable\nMD5Sum:\n 11 5 main/Packages\n 22 5 ./Packages.gz\nSHA256:\n 33 5 main/Packages\n"

func TestRelease(t *testing.T) {
	signed := "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n" + release
	for _, text := range []string{release, signed + "-----BEGIN PGP SIGNATURE-----\n\nxyz\n"} {
		got, err := ParseRelease(text)
		rig.Must(t, err)
		if diff := cmp.Diff(Release{Checksums: map[string]string{"main/Packages": "sha256:33", "Packages.gz": "md5:22"}, Names: []string{"stable"}}, got); diff != "" {
			t.Error(diff)
		}
	}
	for _, cut := range []string{signed, release[:len(release)-16]} {
		if _, err := ParseRelease(cut); err == nil {
			t.Errorf("%q was accepted", cut)
		}
	}
}

const pinsText = `# kept back
Package: docker-ce docker-ce-cli
Pin: version 5:19.03.*
Pin-Priority: 1001

Package: *
Pin: release a=unstable
Pin-Priority: 50

Package: snapd
Pin: origin *
Pin-Priority: -1
`

func TestPreferencesInEveryForm(t *testing.T) {
	want := []deps.Pin{{Packages: []string{"docker-ce", "docker-ce-cli"}, Version: "5:19.03.*", Priority: 1001}, {Packages: []string{"snapd"}, Version: "*", Priority: -1}}
	for form, text := range rig.Forms(pinsText) {
		dir := t.TempDir()
		rig.Write(t, dir, map[string]string{preferences + ".d/docker": text, preferences + ".d/docker.bak": text})
		got, err := readSettings(rootfs.Root(dir))
		rig.Must(t, err)
		if diff := cmp.Diff(want, got.Pins); diff != "" {
			t.Errorf("%s: %s", form, diff)
		}
	}
}

func TestAptConfInEveryFormThatAptReads(t *testing.T) {
	for conf, want := range map[string]deps.Settings{
		"APT::Default-Release \"/^book/\"; // why\napt::install-recommends 0;\n":                                       {DefaultRelease: "/^book/", NoRecommends: true},
		"APT\n{\n Get { Assume-Yes \"true\"; };\n List { \"a\"; \"b\"; };\n Default-Release \"stable\";\n};\n":         {DefaultRelease: "stable"},
		"# APT::Default-Release \"a\";\n/* x\nAPT::Install-Recommends \"no\"; */\nOther { Default-Release \"b\"; };\n": {},
		"APT::Default-Release \"a\";\n#clear APT::Default-Release;\n":                                                  {},
	} {
		for form, text := range rig.Forms(conf) {
			if form == "bom" || form == "utf-16" || form == "cr" {
				continue
			}
			dir := t.TempDir()
			rig.Write(t, dir, map[string]string{"etc/apt/apt.conf.d/50mine": text, "etc/apt/apt.conf.d/60old.bak": `APT::Default-Release "old";`})
			got, err := readSettings(rootfs.Root(dir))
			rig.Must(t, err)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%q, %s: %s", conf, form, diff)
			}
		}
	}
}

func FuzzMetadata(f *testing.F) {
	for _, seed := range []string{status, index, release, pinsText} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseRelease(text)
		pins, _ := appendPins(nil, text)
		_ = ReadPackages(strings.NewReader(text), func(p *deps.Package) error {
			if p.Name == "" || p.Version == "" || p.Path == "" || p.Size <= 0 {
				t.Errorf("accepted %+v", p)
			}
			return nil
		})
		if installed, err := parseStatus(strings.NewReader(text), deps.Settings{Pins: pins}); err == nil {
			request := deps.Request{Wanted: []string{installed.Packages()[0].Name}}
			deps.Resolve(installed, deps.NewIndex(osdetect.Debian, nil, deps.Modules{}, nil), request)
		}
	})
}
