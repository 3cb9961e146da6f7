package cli_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// folderWorld has a repository folder, whose files a test can damage. It returns socat's.
func folderWorld(t *testing.T) (w *world, socat string) {
	w = rocky93World(t)
	w.image("repo.iso", osdetect.RPM, each("socat ipset", "1-1.el9 x86_64")...)
	w.unpack("repo.iso", "repo")
	for name := range rig.Tree(t, w.bundle) {
		if strings.HasPrefix(filepath.Base(name), "socat-") {
			socat = w.path(name)
		}
	}
	return w, socat
}

func TestBadPackageFileFailsOnlyIfNeeded(t *testing.T) {
	for name, damage := range map[string]func(string) error{"absent": os.Remove, "short": func(file string) error { return os.Truncate(file, 10) }} {
		t.Run(name, func(t *testing.T) {
			w, socat := folderWorld(t)
			rig.Must(t, damage(socat))
			w.check(0, "--package", "ipset").has(report.ImageIntegrity, report.Warn, "needs none")
			w.check(1, "--package", "socat").has(report.ImageIntegrity, report.Fail, filepath.Base(socat)).
				has(report.Packages, report.Fail, "Missing packages: socat 1-1.el9")
		})
	}
}

func TestAWrongHashFails(t *testing.T) {
	w, socat := folderWorld(t)
	w.check(0, "--deep").has(report.ImageIntegrity, report.Pass, "match their checksums")
	data, err := os.ReadFile(socat)
	rig.Must(t, err)
	data[len(data)-1] ^= 1
	rig.Must(t, os.WriteFile(socat, data, 0o644))
	w.check(0, "--deep=false").leaves(report.ImageIntegrity, "")
	w.check(1).has(report.ImageIntegrity, report.Fail, filepath.Base(socat))
}

func TestDamagedIndexIsNoCandidate(t *testing.T) {
	w, _ := folderWorld(t)
	primary, err := filepath.Glob(w.path("repo/repodata/*primary.xml.gz"))
	rig.Must(t, err)
	rig.Must(t, os.Truncate(primary[0], 100))
	w.check(1).has(report.ImageIntegrity, report.Fail, "primary").chose("", "")
}

func TestSumFileBesideTheImage(t *testing.T) {
	right, wrong := "RIGHT", strings.Repeat("0", 64)
	for _, c := range []struct {
		file, text string
		status     report.Status
		exit       int
	}{
		{"dvd.iso.sha256sum.txt", right + "  dvd.iso\n", report.Pass, 0},
		{"dvd.iso.sha256sum.txt", wrong + "  dvd.iso\n", report.Fail, 1},
		{"dvd.iso.sha256", "\ufeff" + wrong + " *./old name.iso\r\n", report.Fail, 1},
		{"dvd.sha256", wrong, report.Fail, 1},
		{"SHA256SUMS", wrong + "  other.iso\n" + right + " *dvd.iso\n", report.Pass, 0},
		{"CHECKSUM", "# dvd.iso\nSHA256 (dvd.iso) = " + wrong + "\n", report.Fail, 1},
		{"dvd.iso.sha256sum", "<html>404</html>", report.Unknown, 3},
	} {
		w := rocky93World(t)
		w.image("dvd.iso", osdetect.RPM, "socat 1-1.el9 x86_64")
		data, err := os.ReadFile(w.path("dvd.iso"))
		rig.Must(t, err)
		w.write(map[string]string{c.file: strings.Replace(c.text, right, fmt.Sprintf("%X", sha256.Sum256(data)), 1)})
		w.check(0, "--deep=false").leaves(report.ImageIntegrity, "")
		w.check(c.exit).has(report.ImageIntegrity, c.status, c.file)
	}
}
