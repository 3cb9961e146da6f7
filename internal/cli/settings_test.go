package cli_test

import (
	"crypto/sha256"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/metadata"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/iso"
)

// imageOf makes an image of these files, and a profile for an installer that installs "app" from it alone.
func (w *world) imageOf(name string, files map[string]string) (flags []string) {
	dir := w.TempDir()
	rig.Write(w, dir, files)
	rig.Must(w, iso.Write(w.path(name), dir, ""))
	rig.Write(w, w.dir, map[string]string{"mine.yaml": "schema: 1\nname: mine\ntitle: Mine\nsources: replaced\npackages: {required: {all: [app]}}\n"})
	return []string{"--profile", w.dir + "/mine.yaml"}
}

func TestRecommendedPackageThatRemovesAnother(t *testing.T) {
	n := ubuntuTree(t, map[string]string{"etc/apt/": "", "var/lib/dpkg/status": metadata.DpkgStatus([]*deps.Package{
		{Name: "lib", Version: "1", Arch: "amd64"}, {Name: "mine", Version: "1", Arch: "amd64", Requires: "lib (= 1)"},
	})})
	n.scope = []string{n.bundle}
	profile := n.imageOf("ubuntu-24.04-amd64.iso", metadata.AptRepository([]*deps.Package{
		{Name: "app", Version: "1", Arch: "amd64", Recommends: "lib (>= 2)"}, {Name: "lib", Version: "2", Arch: "amd64"},
	}))
	n.check(0, "--package", "app").has(report.Packages, report.Warn, "silently remove mine")
	failed := n.check(1, profile...).has(report.Packages, report.Pass, "1 to install").has(report.Packages, report.Fail, "silently remove mine")
	for _, finding := range failed.Findings {
		if finding.Subject == "recommended" {
			rig.Output(t, exec.Command("sh", "-c", finding.Next))
		}
	}
	n.check(0, profile...)
}

func TestRecommendedPackageThatIsAbsent(t *testing.T) {
	for _, weak := range []deps.Package{{Name: "docs"}, {Name: "plugin", Supplements: "(app and base)"}, {Name: "unrelated"}} {
		w := newWorld(t)
		w.node("n", rocky("9.3"), "base 1-1 x86_64")
		weak.Version, weak.Arch = "1-1.el9", "x86_64"
		files := metadata.YumRepository([]*deps.Package{{Name: "app", Version: "1-1.el9", Arch: "x86_64", Recommends: "docs"}, &weak}, nil)
		delete(files, weak.Name+"-1-1.el9.x86_64.rpm")
		if profile := w.imageOf("rocky-9.3-amd64.iso", files); weak.Name == "unrelated" {
			w.check(0, profile...).has(report.ImageIntegrity, report.Warn, "needs none of them")
		} else if o := w.check(1, profile...).has(report.Packages, report.Fail, weak.Name+"-1-1.el9.x86_64.rpm, which is missing"); strings.Contains(o.Stdout, "needs none") {
			t.Error(o.Stdout)
		}
	}
}

func TestDefaultReleaseMustBeTheImages(t *testing.T) {
	for release, exit := range map[string]int{"noble": 0, "/^NO/": 0, "24.*": 0, "a=other": 0, "jammy": 1} {
		n := ubuntuTree(t, map[string]string{"etc/apt/apt.conf.d/99release": `APT::Default-Release "` + release + `";`})
		n.scope = []string{n.bundle}
		files := metadata.AptRepository([]*deps.Package{{Name: "app", Version: "1", Arch: "amd64"}})
		files["Release"] = "Codename: noble\nVersion: 24.04\n"
		n.check(exit, n.imageOf("ubuntu-24.04-amd64.iso", files)...)
		n.check(0, "--package", "app") // the node keeps its other sources
	}
}

func TestZstdIndexIsNotForYum3(t *testing.T) {
	for yum, exit := range map[string]int{"3.4.3-1": 3, "4.7-1": 0} {
		w := newWorld(t)
		w.node("n", centOS("7.9"), "yum "+yum+" x86_64")
		files := metadata.YumRepository([]*deps.Package{{Name: "app", Version: "1-1.el7", Arch: "x86_64"}}, nil)
		encoder, err := zstd.NewWriter(nil)
		rig.Must(t, err)
		files["repodata/primary.xml.zst"] = string(encoder.EncodeAll([]byte(files["repodata/primary.xml"]), nil))
		files["repodata/repomd.xml"] = fmt.Sprintf(`<repomd><data type="primary"><checksum type="sha256">%x</checksum><location href="repodata/primary.xml.zst"/></data></repomd>`,
			sha256.Sum256([]byte(files["repodata/primary.xml.zst"])))
		if o := w.check(exit, w.imageOf("centos-7.9-amd64.iso", files)...); exit != 0 {
			o.has(report.Packages, report.Unknown, "gapready pack -o")
		}
	}
}
