//go:build real

package pack

import (
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// rpmbuild builds a spec file's packages, and its source package, into dir.
func rpmbuild(t testing.TB, dir, spec string, macros ...string) {
	t.Helper()
	top := t.TempDir()
	rig.Write(t, top, map[string]string{"package.spec": spec})
	args := []string{"-ba", "--quiet", "--nodeps", "--dbpath", top, filepath.Join(top, "package.spec")}
	for _, macro := range append(macros, "_topdir "+top, "_tmppath "+top, "_rpmdir "+dir, "_srcrpmdir "+dir, "__os_install_post %{nil}", "_buildshell /bin/bash",
		"_changelog_trimtime 0", "_changelog_trimage 0", "_build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm") {
		args = append(args, "--define", macro)
	}
	rig.Run(t, "rpmbuild", args...)
}

type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []element  `xml:",any"`
}

func (e element) String() string {
	text := fmt.Sprintln(e.XMLName, e.Attributes)
	for _, child := range e.Children {
		text += child.String()
	}
	if len(e.Children) == 0 {
		text += e.Text + "\n"
	}
	return text
}

// indexOf returns every element, attribute and text of one index, with the packages in a fixed order.
func indexOf(t *testing.T, fsys fs.FS, kind string) []string {
	t.Helper()
	text, err := decompress.ReadAll(strings.NewReader(readFile(t, fsys, glob(t, fsys, "repodata/*"+kind+".xml*")[0])), 1<<30)
	rig.Must(t, err)
	var root element
	rig.Must(t, xml.Unmarshal(text, &root))
	parts := []string{fmt.Sprint(root.XMLName, root.Attributes)}
	for _, child := range root.Children {
		parts = append(parts, child.String())
	}
	slices.Sort(parts)
	return strings.Split(strings.Join(parts, "\n"), "\n")
}

func TestRealYumIndexAgreesWithCreaterepo(t *testing.T) {
	dir, spec := t.TempDir(), readFile(t, os.DirFS("testdata"), "kinds.spec")
	for i, payload := range []string{"w9.gzdio", "w2.xzdio", "w3.zstdio"} {
		rpmbuild(t, dir, strings.Replace(spec, "Release: 4", fmt.Sprint("Release: ", i), 1), "_binary_payload "+payload)
	}
	rpmbuild(t, dir, "Name: latin1\nVersion: 1\nRelease: 1\nLicense: MIT\nSummary: caf\xe9\n%description\nna\xefve\n%files\n", "_invalid_encoding_terminates_build 0")
	sampleIn(t, dir, osdetect.RPM, SamplePackage{Name: "sample", Version: "1-1", Arch: "noarch", Requires: []string{"kinds"}})

	path := filepath.Join(t.TempDir(), "new.iso")
	result, image := mustPack(t, path, dir)
	if result.Packages != 8 || len(result.Notes) != 1 || !strings.HasPrefix(result.Notes[0], "Skipped 4 source RPMs") {
		t.Errorf("got %+v", result)
	}
	rig.Run(t, "createrepo_c", "--no-database", "--excludes", "*.src.rpm", dir)
	for _, kind := range []string{"primary", "filelists", "other"} {
		same(t, indexOf(t, os.DirFS(dir), kind), indexOf(t, image, kind))
	}
	othersReadItIntact(t, path, dir, "*.rpm", 8)
}

// othersReadItIntact unpacks an image with xorriso and with bsdtar, and compares every file with ours, and each package with its source.
func othersReadItIntact(t *testing.T, path, sourceDir, pattern string, packages int) {
	t.Helper()
	sources := map[string]bool{}
	for _, name := range glob(t, os.DirFS(sourceDir), pattern) {
		sources[readFile(t, os.DirFS(sourceDir), name)] = true
	}
	byXorriso, byBsdtar := t.TempDir(), t.TempDir()
	rig.Run(t, "xorriso", "-abort_on", "WARNING", "-return_with", "WARNING", "32", "-osirrox", "on", "-indev", path, "-extract", "/", byXorriso)
	rig.Run(t, "bsdtar", "-xf", path, "-C", byBsdtar)
	image := openImage(t, path)
	for _, dir := range []string{byXorriso, byBsdtar} {
		same(t, filesOf(t, image), filesOf(t, os.DirFS(dir)))
		names := glob(t, os.DirFS(dir), pattern)
		same(t, packages, len(names))
		for _, name := range names {
			if !sources[readFile(t, os.DirFS(dir), name)] {
				t.Errorf("%s is not as its source", name)
			}
		}
	}
	check := exec.Command("sha256sum", "--strict", "-c", ChecksumFile(path))
	check.Dir = filepath.Dir(path)
	rig.Output(t, check)
}

func filesOf(t *testing.T, fsys fs.FS) map[string]string {
	t.Helper()
	files := map[string]string{}
	rig.Must(t, fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(readFile(t, fsys, name))))
		}
		return err
	}))
	return files
}

func TestRealSourceRPMIsToldByItsHeader(t *testing.T) {
	dir := t.TempDir()
	rpmbuild(t, dir, "Name: a\nVersion: 1\nRelease: 1\nLicense: MIT\nSummary: a\n%description\n%files\n")
	rig.Must(t, os.Rename(filepath.Join(dir, "a-1-1.src.rpm"), filepath.Join(dir, "renamed.rpm")))
	result, _ := mustPack(t, filepath.Join(t.TempDir(), "new.iso"), dir)
	same(t, []string{"Skipped 1 source RPM: " + dir + "/renamed.rpm."}, result.Notes)
}

// moduleImage makes an image as a vendor would, with one group and one module of one package.
func moduleImage(t *testing.T, name string) (path, dir string) {
	t.Helper()
	dir, path = t.TempDir(), filepath.Join(t.TempDir(), name+".iso")
	rpmbuild(t, dir, "Name: "+name+"\nVersion: 1\nRelease: 1\nLicense: MIT\nSummary: x\nBuildArch: noarch\nModularityLabel: "+name+":1:1:c\n%description\n%files\n")
	meta := t.TempDir()
	rig.Write(t, meta, map[string]string{
		"comps.xml": strings.ReplaceAll(`<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE comps PUBLIC "-//Red Hat, Inc.//DTD Comps info//EN" "comps.dtd">
<comps><group><id>NAME-tools</id><name>NAME</name><name xml:lang="zh_CN">工具</name><description/>
<packagelist><packagereq type="mandatory">NAME</packagereq></packagelist></group><langpacks><match name="NAME" install="NAME-%s"/></langpacks></comps>`, "NAME", name),
		"modules.yaml": strings.ReplaceAll(`document: modulemd
version: 2
data:
  name: NAME
  stream: "1"
  version: 1
  context: c
  arch: noarch
  summary: x
  description: x
  license: {module: [MIT]}
  artifacts: {rpms: ["NAME-0:1-1.noarch"]}
---
document: modulemd-defaults
version: 1
data: {module: NAME, stream: "1"}`, "NAME", name),
	})
	rig.Run(t, "createrepo_c", "--excludes", "*.src.rpm", "-g", filepath.Join(meta, "comps.xml"), dir)
	rig.Run(t, "modifyrepo_c", "--compress-type=xz", "--mdtype=modules", filepath.Join(meta, "modules.yaml"), filepath.Join(dir, "repodata"))
	rig.Run(t, "genisoimage", "-quiet", "-r", "-m", "*.src.rpm", "-o", path, dir)
	return path, dir
}

func TestRealDnfUsesTheGroupsAndModulesOfEverySource(t *testing.T) {
	one, oneDir := moduleImage(t, "one")
	two, _ := moduleImage(t, "two")
	out := t.TempDir()
	result, _ := mustPack(t, out+"/both.iso", one, two, one)
	same(t, nil, result.Notes)
	result, _ = mustPack(t, out+"/bare.iso", oneDir+"/one-1-1.noarch.rpm")
	if len(result.Notes) != 1 || !strings.HasPrefix(result.Notes[0], "dnf will refuse 1 modular package") {
		t.Errorf("notes: %q", result.Notes)
	}
	output := rig.Kernel(t, `
		cd `+out+`; mkdir both bare
		mount -o loop,ro both.iso both; mount -o loop,ro bare.iso bare
		from() { dnf -y --installroot=/srv/$1 --releasever=9 --setopt=module_platform_id=platform:el9 --nogpgcheck --repofrompath=r,$PWD/$1 install "${@:2}"; }
		from both @one-tools @two-tools
		from bare one || echo "refused as noted"`)
	for _, want := range []string{"Installing       : one-1-1", "Installing       : two-1-1", "No available modular metadata", "\nrefused as noted"} {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in:\n%s", want, output)
		}
	}
}
