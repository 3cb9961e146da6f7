//go:build real

package cli_test

import (
	"archive/tar"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

// largeInstall has 2 GB of layers, which like real ones do not compress. It returns their paths in the work folder.
func largeInstall(b *testing.B) (in *install, layers []string) {
	const count, size = 32, 62_500_000
	in = version3(b)
	in.describe()
	files := in.contents()
	random := rand.NewChaCha8([32]byte{})
	layer := make([]byte, size)
	for i := range count {
		_, _ = random.Read(layer) // it never fails
		text := string(layer)
		manifest, _ := containerImage("amd64", text)
		entry := descriptor("manifest.v1+json", manifest, fmt.Sprintf(`,"annotations":{"org.opencontainers.image.ref.name":"docker.io/large/n%d:1-amd64"}`, i))
		files["images/index.json"] = strings.Replace(files["images/index.json"], "[", "["+entry+",", 1)
		files[in.blob(manifest)] = manifest
		layers = append(layers, in.blob(text))
		rig.Write(b, in.path("kubekey"), map[string]string{layers[i]: text})
	}
	rig.Write(b, in.path("kubekey"), files)
	return in, layers
}

func compareWith(b *testing.B, in *install, flags []string, peer func() *exec.Cmd) {
	binary := rig.Binary(b)
	var ours, theirs rig.Cost
	for b.Loop() {
		result := ours.Measure(b, exec.Command(binary, append([]string{"check", in.bundle, "--facts", in.facts}, flags...)...))
		if other := theirs.Measure(b, peer()); result.Exit != 0 || other.Exit != 0 {
			b.Fatalf("%+v\n%+v", result, other)
		}
	}
	rig.Compare(b, &ours, &theirs)
}

func BenchmarkRealArtifactUnpacked(b *testing.B) {
	in, layers := largeInstall(b)
	// The artifact itself is left out, so that only the hashing of the work folder is timed.
	compareWith(b, in, []string{"--ignore", "artifact"}, func() *exec.Cmd {
		peer := exec.Command("openssl", append([]string{"dgst", "-sha256"}, layers...)...)
		peer.Dir = in.path("kubekey")
		return peer
	})
}

func BenchmarkRealArtifactPacked(b *testing.B) {
	in, _ := largeInstall(b)
	file, err := os.Create(in.path("artifact.tar.gz"))
	rig.Must(b, err)
	zipped := gzip.NewWriter(file)
	archive := tar.NewWriter(zipped)
	rig.Must(b, archive.AddFS(os.DirFS(in.path("kubekey"))))
	for _, layer := range []io.Closer{archive, zipped, file} {
		rig.Must(b, layer.Close())
	}
	rig.Must(b, os.RemoveAll(filepath.Join(in.bundle, "kubekey")))
	compareWith(b, in, nil, func() *exec.Cmd { return exec.Command("tar", "-tzf", file.Name()) })
}

func TestRealCleanMakesTheFolderOfRPMSources(t *testing.T) {
	in := onRocky(t).unpacked()
	delete(in.system, "etc/yum.repos.d/")
	n := &nodeTree{in.world, realRoot(t, in.system, "el9", "x86_64"), []string{in.bundle}}
	n.check(1).has(report.Prerequisites, report.Fail, "/etc/yum.repos.d does not exist")
	n.repairs("--clean")
	n.fix(0, "--clean")
	if info, err := os.Stat(n.root + "/etc/yum.repos.d"); err != nil || !info.IsDir() {
		t.Errorf("no folder was made: %v", err)
	}
}
