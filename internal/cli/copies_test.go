package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/metadata"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// findFile returns the path of the one file under dir whose name has the text in it.
func findFile(t *testing.T, dir, text string) string {
	t.Helper()
	for name, description := range rig.Tree(t, dir) {
		if description[0] == '-' && strings.Contains(filepath.Base(name), text) {
			return dir + name
		}
	}
	t.Fatalf("no %s in %s", text, dir)
	return ""
}

// spoil changes a file's last byte, and returns what it held.
func spoil(t *testing.T, name string) []byte {
	data, err := os.ReadFile(name)
	rig.Must(t, err)
	last := len(data) - 1
	rig.Must(t, os.WriteFile(name, append(data[:last:last], ^data[last]), 0o644))
	return data
}

func (n *nodeTree) checkFacts(exit int, flags ...string) *outcome {
	n.Helper()
	rig.Write(n, n.facts, map[string]string{"n.json": runText(n, 0, "facts", "--root", n.root, "--arch", "amd64").Stdout})
	return n.world.check(exit, flags...)
}

func TestACopyOfAnImageThatWasCompletedSince(t *testing.T) {
	n := ubuntuTree(t, nil).withImage(nobleISO, "socat 1 amd64", "ipset 1 amd64")
	n.unpack(nobleISO, "ubuntu-24.04-amd64")
	socat := findFile(t, n.bundle, "socat")
	rig.Must(t, os.Rename(socat, n.dir+"/away"))
	n.repairs("--extract") // it lacks only what the image lacks
	n.fix(0, "--extract")
	n.checkFacts(0)

	rig.Must(t, os.Rename(n.dir+"/away", socat))
	n.check(1).has(report.Mount, report.Fail, "are missing or damaged").has(report.Mount, report.Fail, "--extract")
	n.checkFacts(1).has(report.Mount, report.Fail, "socat")
	if _, files := n.repairs("--extract"); files[nobleCopy[1:]+strings.TrimPrefix(socat, n.path("ubuntu-24.04-amd64"))] == "" {
		t.Error("the new copy lacks socat")
	}
}

func TestACopyOfAnImageThatWasMendedSince(t *testing.T) {
	n := ubuntuTree(t, nil).withImage(nobleISO, "socat 1 amd64")
	n.unpack(nobleISO, "ubuntu-24.04-amd64")
	socat := findFile(t, n.bundle, "socat")
	good := spoil(t, socat)
	n.repairs("--extract", "--deep=false")
	n.fix(0, "--extract", "--deep=false")

	rig.Must(t, os.WriteFile(socat, good, 0o644))
	n.check(1, "--deep").has(report.Mount, report.Fail, "are missing or damaged")
	n.fix(0, "--extract")
	n.check(0, "--deep")
}

func TestAPartialCopyOfOnesOwn(t *testing.T) {
	n := ubuntuTree(t, map[string]string{"etc/apt/sources.list": "deb [trusted=yes] file:/srv/repo ./\n"}).withOwnCopy(nobleISO, "socat 1 amd64", "ipset 1 amd64")
	rig.Must(t, os.Remove(findFile(t, n.root+"/srv", "socat")))
	n.check(0, "--package", "ipset").has(report.Mount, report.Warn, "socat")
	n.changesNothing(1, "--package", "socat").has(report.Mount, report.Fail, "files that the install needs")
	n.checkFacts(1, "--package", "socat").has(report.Mount, report.Fail, "files that the install needs")
	n.repairs("--package", "socat", "--extract")

	n = newNodeTree(t, rocky("9.3"), map[string]string{"etc/yum.repos.d/a.repo": "[a]\nbaseurl=file:///srv/repo\n"}).withOwnCopy("rocky-9.3-amd64.iso", "socat 1-1.el9 x86_64")
	n.check(0).has(report.Mount, report.Pass, "own sources serve")
	rig.Must(t, os.Remove(findFile(t, n.root+"/srv", "primary.xml")))
	n.check(1).has(report.Mount, report.Fail, "an incomplete copy of the index")
}

func TestExtractRefusesLinksThatWouldDangle(t *testing.T) {
	for _, c := range []struct {
		file, to string
		absolute bool
		exit     int
	}{
		{"socat", "ubuntu-24.04/kept", false, 0},
		{"socat", "ubuntu-24.04/kept", true, 4},
		{"socat", "download", false, 4},
		{"Packages.gz", "download", false, 0}, // Release vouches for the other form too
		{"Release", "download", false, 4},
	} {
		t.Run(c.file+" "+c.to, func(t *testing.T) {
			n := ubuntuTree(t, nil).withImage(nobleISO, "socat 1 amd64")
			n.unpack(nobleISO, "ubuntu-24.04")
			n.write(map[string]string{"ubuntu-24.04/README": "-> ../README", "README": "x"})
			file, target := findFile(t, n.bundle, c.file), n.path(c.to)
			rig.Must(t, os.Rename(file, target))
			if !c.absolute {
				target, _ = filepath.Rel(filepath.Dir(file), target)
			}
			rig.Must(t, os.Symlink(target, file))
			if c.exit == 0 {
				n.repairs("--extract")
				return
			}
			for _, finding := range n.changesNothing(c.exit, "--extract").says("a link to outside the folder").Findings {
				if finding.Subject == "--extract" {
					rig.Run(t, "sh", "-c", finding.Next+" --strict=false")
				}
			}
			n.check(0, "--package", "socat").has(report.Mount, report.Pass, "serves")
		})
	}
}

func TestTheImageThatIsServedStaysChosen(t *testing.T) {
	const other = "ubuntu-24.04-amd64_2.iso"
	n := ubuntuTree(t, nil).withImage(nobleISO, "socat 1 amd64", "ipset 1 amd64").withImage(other, "socat 2 amd64")
	n.check(0, "--package", "socat").has(report.ImageName, report.Pass, nobleISO)
	n.fix(0, "--iso", n.path(other), "--extract")
	n.changesNothing(0, "--package", "socat", "--extract").has(report.ImageName, report.Pass, other)
	n.check(1, "--package", "ipset").has(report.Mount, report.Fail, "no longer matches "+nobleISO)

	n = newNodeTree(t, rocky("9.3"), nil).withImage("rocky-9.3-amd64.iso", "socat 1-1.el9 x86_64")
	n.image("almalinux-9.3-amd64.iso", osdetect.RPM, "socat 2-1.el9 x86_64")
	n.fix(0, "--iso", n.path("almalinux-9.3-amd64.iso"), "--extract")
	n.check(0).has(report.ImageName, report.Warn, "another distribution")
}

func TestACopyThatLacksARecommendedPackage(t *testing.T) {
	n := ubuntuTree(t, map[string]string{"etc/apt/sources.list": "deb [trusted=yes] file:/srv/repo ./\n"})
	n.scope = []string{n.bundle}
	files := metadata.AptRepository([]*deps.Package{{Name: "app", Version: "1", Arch: "amd64", Recommends: "docs"}, {Name: "docs", Version: "1", Arch: "amd64"}})
	profile := n.imageOf(nobleISO, files)
	rig.Write(t, n.dir, map[string]string{"mine.yaml": "schema: 1\nname: mine\ntitle: Mine\nsources: used\npackages: {required: {all: [app]}}\n"})
	rig.Write(t, n.root+"/srv/repo", files)
	n.check(0, profile...)

	rig.Must(t, os.Remove(findFile(t, n.root+"/srv", "docs")))
	n.check(1, profile...).has(report.Mount, report.Fail, "files that the install needs")
	n.check(0, "--package", "app").has(report.Mount, report.Warn, "docs")
	rig.Write(t, n.root, map[string]string{"etc/apt/apt.conf": "APT::Install-Recommends \"false\";\n"})
	n.check(0, profile...).has(report.Mount, report.Warn, "docs")
}

func TestAnAbsentFileHidesNoUnreadOne(t *testing.T) {
	n := ubuntuTree(t, map[string]string{"etc/apt/sources.list": "deb [trusted=yes] file:/srv/repo ./\n"}).withOwnCopy(nobleISO, "socat 1 amd64", "ipset 1 amd64")
	rig.Must(t, os.Remove(findFile(t, n.root+"/srv", "socat")))
	// Nothing is closed to root, so the facts are given what another user would have seen.
	seen := runText(t, 0, "facts", "--root", n.root, "--arch", "amd64").Stdout
	rig.Write(t, n.facts, map[string]string{"n.json": strings.Replace(seen, `"lacks":`, `"unchecked": "ipset cannot be read", "lacks":`, 1)})
	n.world.check(3, "--package", "ipset").has(report.Mount, report.Unknown, "ipset cannot be read")
}
