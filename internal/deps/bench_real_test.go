//go:build real

package deps_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/metadata"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// kubeKeyPackages are what KubeKey installs.
var kubeKeyPackages = []string{"socat", "ipset", "ebtables", "chrony", "ipvsadm"}

// measureCheck runs the whole program on the case in a folder, which must come out ready.
func measureCheck(b *testing.B, cost *rig.Cost, dir string, wanted []string, flags ...string) {
	args := append([]string{"check", filepath.Join(dir, "bundle"), "--root", filepath.Join(dir, "root"), "--format", "json"}, flags...)
	for _, name := range wanted {
		args = append(args, "--package", name)
	}
	if result := cost.Measure(b, exec.Command(rig.Binary(b), args...)); result.Exit != 0 || !strings.Contains(result.Stdout, `"installable"`) {
		b.Fatalf("%+v", result)
	}
}

func BenchmarkRealCheckAgainstDnf(b *testing.B) {
	dir := buildCase(b, "el9-full")
	rig.Write(b, dir, map[string]string{".rpmmacros": "%_dbpath /var/lib/rpm\n"})
	var ours, peer rig.Cost
	for b.Loop() {
		measureCheck(b, &ours, dir, kubeKeyPackages)
		// dnf writes its cache and its logs into the root, so it gets a fresh copy each time.
		root := b.TempDir()
		rig.Must(b, os.CopyFS(root, os.DirFS(filepath.Join(dir, "root"))))
		dnf := exec.Command("dnf", append([]string{
			"--installroot", root, "--releasever", "9", "--noplugins", "--nogpgcheck", "--repofrompath", "iso," + filepath.Join(dir, "repo"), "--repo", "iso",
			"--setopt", "install_weak_deps=0", "--best", "--assumeno", "install",
		}, kubeKeyPackages...)...)
		dnf.Env = append(os.Environ(), "HOME="+dir, "LC_ALL=C.UTF-8")
		if result := peer.Measure(b, dnf); !strings.Contains(result.Stdout, "Transaction Summary") {
			b.Fatalf("%+v", result)
		}
	}
	rig.Compare(b, &ours, &peer)
}

func BenchmarkRealCheckAgainstApt(b *testing.B) {
	dir := buildCase(b, "debian-drift")
	var ours, peer rig.Cost
	for b.Loop() {
		measureCheck(b, &ours, dir, kubeKeyPackages)
		apt := exec.Command("sh", "-c", "apt-get update && apt-get -s install "+strings.Join(kubeKeyPackages, " "))
		apt.Env = aptIn(b, dir)().Env
		if result := peer.Measure(b, apt); result.Exit != 0 {
			b.Fatalf("%+v", result)
		}
	}
	rig.Compare(b, &ours, &peer)
}

// writeDebianCase makes a node and an image of the files, and returns their folder and the image's path.
func writeDebianCase(b *testing.B, files func(repo string)) (dir, image string) {
	dir = b.TempDir()
	rig.Write(b, dir, map[string]string{
		"root/etc/os-release": "ID=debian\nVERSION_ID=12\n", "root/var/lib/dpkg/status": metadata.DpkgStatus(parsePackages(osdetect.Debian, "base 1")), "bundle/": "",
	})
	files(filepath.Join(dir, "repo"))
	image = filepath.Join(dir, "bundle", "debian-12-amd64.iso")
	rig.Run(b, "xorriso", "-as", "mkisofs", "-r", "-o", image, filepath.Join(dir, "repo"))
	rig.Must(b, os.RemoveAll(filepath.Join(dir, "repo")))
	return dir, image
}

func BenchmarkRealDeepAgainstOpenSSL(b *testing.B) {
	dir, image := writeDebianCase(b, func(repo string) {
		random, index := rand.NewChaCha8([32]byte{}), ""
		for i, total := 0, 0; total < 1e9; i++ {
			content := make([]byte, 16<<10<<(i%11)) // from 16 KiB to 16 MiB
			_, _ = random.Read(content)             // never fails
			total += len(content)
			rig.Write(b, repo, map[string]string{fmt.Sprintf("p%d.deb", i): string(content)})
			index += fmt.Sprintf("Package: p%d\nVersion: 1\nArchitecture: amd64\nFilename: p%[1]d.deb\nSize: %d\nSHA256: %x\n\n", i, len(content), sha256.Sum256(content))
		}
		rig.Write(b, repo, map[string]string{"Packages": index})
	})
	rig.Run(b, "sync", image)
	var ours, peer rig.Cost
	for b.Loop() {
		measureCheck(b, &ours, dir, []string{"p0"}, "--deep")
		if result := peer.Measure(b, exec.Command("openssl", "dgst", "-sha256", image)); result.Exit != 0 {
			b.Fatalf("%+v", result)
		}
	}
	rig.Compare(b, &ours, &peer)
}

// inFolders spreads packages over folders by the start of their names. xorriso takes many minutes over one huge folder.
func inFolders(files map[string]string) map[string]string {
	spread := map[string]string{"Packages": regexp.MustCompile(`\./(....)`).ReplaceAllString(files["Packages"], "$1/$1")}
	for name, content := range files {
		if name != "Packages" {
			spread[name[:4]+"/"+name] = content
		}
	}
	return spread
}

// A full DVD has under 10,000 packages. The plan grows with the image: it takes a tenth of them.
func BenchmarkRealCheckGrowth(b *testing.B) {
	for _, count := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			packages := make([]*deps.Package, count)
			for i := range packages {
				packages[i] = &deps.Package{Name: fmt.Sprint("p", i), Version: "1", Arch: "amd64", Provides: fmt.Sprint("v", i), Requires: "base"}
				if i < count/20 {
					packages[i].Requires = fmt.Sprintf("base, p%d (= 1), v%d", 2*i+1, 2*i+2)
				}
			}
			dir, _ := writeDebianCase(b, func(repo string) { rig.Write(b, repo, inFolders(metadata.AptRepository(packages))) })
			var cost rig.Cost
			for b.Loop() {
				measureCheck(b, &cost, dir, []string{"p0"})
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(cost.Seconds(), "s")
			b.ReportMetric(cost.PeakMiB, "MiB")
		})
	}
}
