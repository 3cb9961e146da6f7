package rpm

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
)

const primary = `<?xml version="1.0"?>
<!-- made by hand > by a tool -->
<metadata xmlns="http://linux.duke.edu/metadata/common" packages="1">
<package type="rpm">
  <name>a&amp;b</name><arch>noarch</arch>
  <version rel='3.el9' ver='1.2' epoch='4'/>
  <checksum pkgid="YES" type="sha256">abc</checksum>
  <description><![CDATA[<name>not this</name>]]></description>
  <size installed="9" package="7"/>
  <location href="Packages/a b.rpm"/>
  <format>
    <rpm:provides/>
    <rpm:recommends><rpm:entry name="weak"/></rpm:recommends>
    <rpm:requires>
      <rpm:entry name="rpmlib(X)" flags="LE" epoch="0" ver="1"/>
      <rpm:entry name="/bin/sh" pre="1"/>
      <rpm:entry name="lib" flags="GE" epoch="0" ver="2" />
      <rpm:entry name="(x &gt;= 1 if y)"/>
      <rpm:entry name="(x > 1 or y)"/>
      <rpm:entry flags="EQ" name="pin" epoch="1" ver="2" rel="3"></rpm:entry>
    </rpm:requires>
    <rpm:obsoletes><rpm:entry name="old" flags="LT" epoch="0" ver="1" rel="1"/></rpm:obsoletes>
    <file>/usr/bin/a</file><file type="dir">/etc/a</file>
  </format>
</package>
</metadata>`

func readAll(r io.Reader) ([]deps.Package, error) {
	var packages []deps.Package
	err := ReadPrimary(r, func(p *deps.Package) error {
		packages = append(packages, *p)
		return nil
	})
	return packages, err
}

func TestPrimary(t *testing.T) {
	want := []deps.Package{{
		Name: "a&b", Version: "4:1.2-3.el9", Arch: "noarch", Checksum: "sha256:abc", Size: 7, Path: "Packages/a b.rpm",
		Requires: "/bin/sh, lib >= 2, (x >= 1 if y), (x > 1 or y), pin = 1:2-3", Replaces: "old < 1-1", Recommends: "weak", Files: "/usr/bin/a\n/etc/a",
	}}
	// Padding moves every byte of the document across the end of the buffer.
	for padding := bufferSize - len(primary); padding <= bufferSize; padding++ {
		got, err := readAll(io.MultiReader(strings.NewReader(strings.Repeat(" ", padding)), iotest.OneByteReader(strings.NewReader(primary))))
		rig.Must(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("padding %d: %s", padding, diff)
		}
	}
}

func TestBadPrimary(t *testing.T) {
	for cut := range len(primary) {
		if _, err := readAll(strings.NewReader(primary[:cut])); err == nil {
			t.Fatalf("an index cut at byte %d was accepted", cut)
		}
	}
	for text, want := range map[string]string{
		strings.Replace(primary, `packages="1"`, `packages="2"`, 1): "declares 2 packages and holds 1",
		strings.Replace(primary, "<location", "<place", 1):          "has no name, version, architecture or location",
		"<html><body>404</body></html>":                             "not a list of packages",
		"<metadata>" + strings.Repeat("x", MaxElementSize):          "longer than 4 MiB",
	} {
		if _, err := readAll(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

const modulesYAML = `---
document: modulemd-defaults
data: {module: perl, stream: 5.30}
---
document: modulemd
data:
  name: dbi
  stream: 1.10
  version: 8010020190322130042
  dependencies:
  - buildrequires: {platform: [el8.1.0]}
    requires: {perl: [5.30], platform: []}
  artifacts: {rpms: ["dbi-0:1-1.x86_64"]}
...
`

func TestModulesKeepStreamsAsWritten(t *testing.T) {
	got, err := ReadModules(strings.NewReader(modulesYAML))
	rig.Must(t, err)
	want := deps.Modules{Defaults: map[string]string{"perl": "5.30"}, Builds: []deps.ModuleBuild{{
		Name: "dbi", Stream: "1.10", Version: 8010020190322130042, Artifacts: []string{"dbi-0:1-1.x86_64"},
		Requires: []map[string][]string{{"perl": {"5.30"}, "platform": {}}},
	}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzMetadata(f *testing.F) {
	for _, seed := range []string{
		primary, modulesYAML, queryOutput, `<metadata packages="0"/>`, "[main]\nexclude=a\n b\n",
		`<repomd><data type="primary"><checksum type="sha">1</checksum><location href="p"/></data></repomd>`,
		`<filelists><package name="a" arch="noarch"><version ver="1"/><file>/a</file></package></filelists>`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		packages, _ := readAll(strings.NewReader(text))
		for _, p := range packages {
			if p.Name == "" || p.Version == "" || p.Path == "" {
				t.Errorf("accepted %+v", p)
			}
		}
		_ = FindOwners(strings.NewReader(text), []string{"/a"}, func(string, deps.Package) {})
		_, _ = ParseRepomd([]byte(text))
		_, _ = ReadModules(strings.NewReader(text))
		_, _ = parseQuery(strings.NewReader(text))
		ParseTreeInfo(text)
	})
}
