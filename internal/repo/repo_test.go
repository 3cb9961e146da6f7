package repo_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/metadata"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/osdetect"
)

type files = map[string]string

// packages reads "name version arch" triples.
func packages(text string) []*deps.Package {
	var list []*deps.Package
	for fields := strings.Fields(text); len(fields) > 0; fields = fields[3:] {
		list = append(list, &deps.Package{Name: fields[0], Version: fields[1], Arch: fields[2]})
	}
	return list
}

func yum(text string) files { return metadata.YumRepository(packages(text), nil) }
func apt(text string) files { return metadata.AptRepository(packages(text)) }

func under(dir string, tree files) files {
	moved := files{}
	for name, content := range tree {
		moved[path.Join(dir, name)] = content
	}
	return moved
}

// image lays trees over each other. Empty content takes a file out.
func image(trees ...files) fstest.MapFS {
	fsys := fstest.MapFS{}
	for _, tree := range trees {
		for name, content := range tree {
			if fsys[name] = (&fstest.MapFile{Data: []byte(content)}); content == "" {
				delete(fsys, name)
			}
		}
	}
	return fsys
}

func gz(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

func releaseOf(name, content string) string {
	return fmt.Sprintf("SHA256:\n %x %d %s\n", sha256.Sum256([]byte(content)), len(content), name)
}

func TestLayouts(t *testing.T) {
	rpms, debs := yum("a 1-1 x86_64"), apt("a 1 amd64")
	flat := debs["Packages"]
	const index = "main/binary-amd64/Packages.gz"
	for name, c := range map[string]struct {
		fsys  fstest.MapFS
		want  []facts.RepositorySource
		count int
	}{
		"flat yum":        {image(rpms, under("addons", yum("b 1-1 x86_64")), files{"repodata/repomd.xml.asc": "-"}), []facts.RepositorySource{{Dir: ".", Signed: true}}, 1},
		"DVD":             {image(under("BaseOS", rpms), under("AppStream", yum("b 1-1 x86_64"))), []facts.RepositorySource{{Dir: "AppStream"}, {Dir: "BaseOS"}}, 2},
		"deep":            {image(under("outputs/rpms/local", rpms)), []facts.RepositorySource{{Dir: "outputs/rpms/local"}}, 1},
		"flat apt":        {image(debs, files{"Packages": "", "Packages.gz": gz(flat)}), []facts.RepositorySource{{Dir: ".", Suite: "./"}}, 1},
		"apt in a folder": {image(under("debs", debs)), []facts.RepositorySource{{Dir: "debs", Suite: "./"}}, 1},
		"apt scanned from above": {
			image(under("debs", debs), files{"debs/Packages": strings.ReplaceAll(flat, "./", "debs/")}), []facts.RepositorySource{{Dir: ".", Suite: "debs/"}}, 1,
		},
		"dists": {
			image(debs, files{"Packages": ""}, under("dists/x", files{
				index: gz(flat), "main/binary-arm64/Packages": "not read", "Release": releaseOf(index, gz(flat)) + " 00 1 main/binary-amd64/Packages\n", "Release.gpg": "-",
			})),
			[]facts.RepositorySource{{Dir: ".", Suite: "x", Components: []string{"main"}, Signed: true}}, 1,
		},
	} {
		info, err := repo.Probe(c.fsys)
		rig.Must(t, err)
		read, err := repo.Read(t.Context(), c.fsys, "amd64")
		rig.Must(t, err)
		if diff := cmp.Diff(c.want, info.Sources) + cmp.Diff(info, read.Info); diff != "" || read.Index.Len() != c.count || read.Damaged != nil {
			t.Errorf("%s: %d packages, damaged %v\n%s", name, read.Index.Len(), read.Damaged, diff)
		}
	}
	if _, err := repo.Probe(image(files{"Packages/a.rpm": "-"})); !errors.Is(err, repo.ErrNoRepository) {
		t.Errorf("a folder of packages: %v", err)
	}
}

func TestIdentity(t *testing.T) {
	for want, fsys := range map[string]fstest.MapFS{
		" 7 amd64":                  image(yum("a 1-1.el7_8 x86_64  b 1-1.el7 i686  c 1-1.el7 i686  d 1-1.el6 noarch")),
		"centos 7 amd64":            image(yum("centos-release 7-7.1908.0.el7.centos x86_64")),
		"ol 8 arm64":                image(yum("oraclelinux-release 8-1.el8 aarch64  redhat-release 8-1.module+el8.1 aarch64")),
		"rocky 9 arm64":             image(yum("a 1-1 noarch"), files{".treeinfo": "[general]\nfamily = Rocky Linux\nversion = 9.3\narch = aarch64\n"}),
		" 8 amd64":                  image(yum("a 1-1.el8 x86_64"), files{".treeinfo": "[general]\nfamily = CentOS\nversion = 7\n"}),
		"kylin V10 amd64":           image(yum("a 1-1.p01.ky10 x86_64")),
		"uos 20a amd64":             image(yum("a 1-1.module+uelc20+5 x86_64")),
		"uos 20e amd64":             image(yum("a 1-1.up1.uel20 x86_64")),
		"alinux 3 amd64":            image(yum("a 1-1.0.1.al8 x86_64")),
		"opencloudos 9 amd64":       image(yum("a 1-1.oc9.2 x86_64")),
		"euleros 2.0 SP10 amd64":    image(yum("a 1-1.h5.eulerosv2r10 x86_64")),
		"openEuler 22.03 SP1 amd64": image(yum("a 1-1.oe2203sp1 x86_64")),
		"openEuler  amd64":          image(yum("a 1-1.oe1 x86_64")),
		"  ":                        image(yum("a 1-1.el7 noarch  b 1-1.el8 noarch")),
		"ubuntu 18.04 amd64":        image(apt("libc6 2.27-3ubuntu1.2 amd64")),
		"ubuntu 20.04 amd64":        image(apt("a 1-0ubuntu0.20.04.1 amd64  b 1-1~20.04 amd64  c 1-1ubuntu1~20.04.2 all")),
		"ubuntu  amd64":             image(apt("a 1-1ubuntu1 amd64  b 1-0ubuntu0.18.04.1 amd64")),
		"debian 12 arm64":           image(apt("a 1-1+deb12u1 arm64  b 1-1~deb12u2 all  c 1+deb12u1 all")),
		"debian 11 amd64":           image(apt("a 1 amd64"), files{".disk/info": `Debian GNU/Linux 11.3.0 "Bullseye"`}),
		"  amd64":                   image(apt("a 1-1+deb11u1 amd64  b 1-1 amd64")),
		"  arm64":                   image(apt("libc6 2.28-10+deb10u1 arm64  b 1-1deepin1 arm64")),
	} {
		info, err := repo.Probe(fsys)
		rig.Must(t, err)
		if got := info.Distribution + " " + info.Series + " " + info.Arch; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDamagedMetadata(t *testing.T) {
	rpms, debs := yum("a 1-1 x86_64"), apt("a 1 amd64")
	flat, repomd := debs["Packages"], rpms["repodata/repomd.xml"]
	for want, fsys := range map[string]fstest.MapFS{
		"repodata/primary.xml does not match its checksum":   image(rpms, files{"repodata/primary.xml": "<html>"}),
		"repodata/filelists.xml does not match its checksum": image(rpms, files{"repodata/filelists.xml": "-"}),
		"names repodata/primary.xml, which is missing":       image(rpms, files{"repodata/primary.xml": ""}),
		"names repodata/updateinfo.xml, which is missing":    image(metadata.YumRepository(nil, files{"updateinfo": ""})),
		"cannot read repodata/repomd.xml: XML syntax error":  image(rpms, files{"repodata/repomd.xml": repomd[:len(repomd)-3]}),
		"names no primary index":                             image(rpms, files{"repodata/repomd.xml": "<repomd/>"}),
		`unknown type "crc"`:                                 image(rpms, files{"repodata/repomd.xml": strings.ReplaceAll(repomd, "sha256", "crc")}),
		"cannot read repodata/modules.xml: yaml":             image(metadata.YumRepository(nil, files{"modules": "{"})),
		"cannot read Packages.gz: it is cut short":           image(files{"Packages.gz": gz(flat)[:len(gz(flat))-2]}),
		"its index lists no package":                         image(files{"Packages": "\n"}),
		"provide more than 20000000 names":                   image(files{"Packages.gz": strings.Repeat(gz("Provides: "+strings.Repeat(",", 1<<20)+"\n"+flat), 20)}),
		"has no Filename or no Size":                         image(files{"Packages": strings.Split(flat, "Size")[0]}),
		"Packages does not match its checksum":               image(debs, files{"Release": releaseOf("Packages", "other")}),
		"Packages.xz does not match its checksum":            image(debs, files{"Packages.xz": "-", "Release": releaseOf("Packages", flat) + " 00 1 Packages.xz\n"}),
		"Release does not list Packages":                     image(debs, files{"Release": releaseOf("Sources", flat)}),
	} {
		if _, err := repo.Read(t.Context(), fsys, "amd64"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDamagedPackages(t *testing.T) {
	debs := apt("a 1 all  b 1 all  c 1 all  d 1 all  e 1 all")
	fsys := image(debs, files{"a_1_all.deb": "", "b_1_all.deb": "x", "c_1_all.deb": "PACKAGE", "Packages": strings.Replace(debs["Packages"], "./e_", "../e_", 1)})
	read, err := repo.Read(t.Context(), fsys, "amd64")
	rig.Must(t, err)
	var hashed int64
	wrong, err := repo.Verify(t.Context(), fsys, read, func(bytes int64) { hashed += bytes })
	rig.Must(t, err)
	want := []facts.DamagedFile{
		{Path: "../e_1_all.deb", Problem: "is outside the ISO"}, {Path: "a_1_all.deb", Problem: "is missing"}, {Path: "b_1_all.deb", Problem: "has 1 byte, and the index says 7"},
		{Path: "c_1_all.deb", Problem: "does not match its checksum"},
	}
	if diff := cmp.Diff(want, append(read.Damaged, wrong...)); diff != "" || hashed != 14 || read.Bytes != 14 {
		t.Errorf("hashed %d of %d bytes\n%s", hashed, read.Bytes, diff)
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	_, readErr := repo.Read(stopped, fsys, "amd64")
	if _, err := repo.Verify(stopped, fsys, read, nil); !errors.Is(err, context.Canceled) || !errors.Is(readErr, context.Canceled) {
		t.Errorf("after an interrupt: %v, and %v", readErr, err)
	}
}

func TestFileListsOutliveTheImage(t *testing.T) {
	offered := packages("app 1-1 x86_64  data 2:1-1 noarch")
	offered[0].Requires, offered[1].Files = "/usr/share/data", "/usr/share/data"
	fsys := image(metadata.YumRepository(offered, nil))
	read, err := repo.Read(t.Context(), fsys, "amd64")
	rig.Must(t, err)
	clear(fsys)
	installed, err := deps.NewInstalled(osdetect.RPM, packages("bash 1-1 x86_64"), deps.Settings{})
	rig.Must(t, err)
	result := deps.Resolve(installed, read.Index, deps.Request{Wanted: []string{"app"}})
	if diff := cmp.Diff([]string{"app-1-1.x86_64.rpm", "data-2:1-1.noarch.rpm"}, result.Files); diff != "" {
		t.Error(result, diff)
	}
}

func FuzzRead(f *testing.F) {
	rpms, debs := yum("a 1-1.el7 x86_64"), apt("a 1 amd64")
	f.Add("repodata/repomd.xml", rpms["repodata/repomd.xml"], true)
	f.Add("Packages.gz", gz(debs["Packages"]), false)
	f.Add("Release", releaseOf("Packages", debs["Packages"]), false)
	f.Add("dists/a/main/binary-amd64/Packages", debs["Packages"], false)
	f.Fuzz(func(t *testing.T, name, content string, isRPM bool) {
		tree := maps.Clone(map[bool]files{true: rpms, false: debs}[isRPM])
		tree[path.Clean("/" + name)[1:]] = content
		delete(tree, "")
		_, probeErr := repo.Probe(image(tree))
		read, err := repo.Read(t.Context(), image(tree), "amd64")
		if err == nil {
			if _, err := repo.Verify(t.Context(), image(tree), read, nil); err != nil || probeErr != nil {
				t.Error(err, probeErr)
			}
		}
	})
}
