package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

// nestedImage has its repository in a folder, as a vendor's DVD has, or an image made of the folder above.
func (w *world) nestedImage(name, folder string, family osdetect.Family, packages ...string) {
	w.image("flat.iso", family, packages...)
	w.unpack("flat.iso", filepath.Join("tree", folder))
	rig.Must(w, iso.Write(w.path(name), w.path("tree"), "CDROM"))
	rig.Must(w, os.RemoveAll(w.path("tree")))
}

func TestRepositoryBelowTheTopIsNeverReadyForAnInstallerThatExpectsItFlat(t *testing.T) {
	w := rocky93World(t)
	w.nestedImage("rocky-9.3-dvd.iso", "BaseOS", osdetect.RPM, each(kubeKeyPackages, "1-1.el9 x86_64")...)
	w.check(0, "--package", "socat")
	w.fix(3, "--profile", "kubekey-3").has(report.Packages, report.Unknown, "has its repository in BaseOS").says("gapready pack -o")

	// A flat image wins over a nearer release.
	runText(t, 0, "undo", "--state-dir", w.state)
	runText(t, 0, "pack", "-o", w.path("rocky-9.0.iso"), w.path("rocky-9.3-dvd.iso"))
	w.fix(0, "--profile", "kubekey-3").chose("kubekey/repository/amd64/rocky/9.3/rocky-9.3-amd64.iso", "rocky-9.0.iso")
}

func TestFlatteningWorksAsPrinted(t *testing.T) {
	w := newWorld(t)
	w.bundle = filepath.Join(t.TempDir(), "bundle")
	w.node("n", ubuntu("18.04.2"), "bash 4.4-1 amd64")
	w.companions()
	w.nestedImage("Repos/ubuntu-18.04.2-server-amd64.iso", "debs", osdetect.Debian, each(kubeSphereDebs, "1-1 amd64")...)
	for _, finding := range w.check(3).Findings {
		if finding.ID == report.Packages {
			pack, fix, _ := strings.Cut(finding.Next, " && ")
			runText(t, 0, strings.Fields(pack)[1:]...)
			w.fix(0, "--iso", fix[strings.LastIndexByte(fix, ' ')+1:])
		}
	}
	w.check(0)
}
