//go:build real

package repo_test

import (
	"io"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/iso"
)

// BenchmarkRealReadDebianIndex reads all of Debian 12 from an ISO as check does: it verifies and parses the index,
// and looks up every package file. The peer only decompresses the index into a pipe.
func BenchmarkRealReadDebianIndex(b *testing.B) {
	dir := b.TempDir()
	rig.Run(b, rig.Source("testdata", "rigs", "realcase.py"), "build", "debian-drift", dir)
	var ours, peer time.Duration
	for b.Loop() {
		start := time.Now()
		image, err := iso.Open(filepath.Join(dir, "bundle", "debian-12-amd64.iso"))
		rig.Must(b, err)
		_, err = repo.Read(b.Context(), image, "amd64")
		rig.Must(b, err)
		image.Close()
		ours += time.Since(start)

		start = time.Now()
		gzip := exec.Command("gzip", "-dc", filepath.Join(dir, "repo", "Packages.gz"))
		gzip.Stdout = io.Discard
		rig.Must(b, gzip.Run())
		peer += time.Since(start)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "s")
	b.ReportMetric(ours.Seconds()/peer.Seconds(), "times-gzip")
}
