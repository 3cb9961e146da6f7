//go:build real

package pack

import (
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// BenchmarkRealPack packs 1,000 RPMs of 1 MB. The peer's time depends on their headers, so there are two kinds.
// A usual package has the 74 relations of an average one in EL9's BaseOS, and the 180 files of one on a Debian 12 machine.
func BenchmarkRealPack(b *testing.B) {
	b.Run("usual", func(b *testing.B) { comparePack(b, benchmarkRPMs(b, 74, 180)) })
	b.Run("bare", func(b *testing.B) { comparePack(b, benchmarkRPMs(b, 2, 1)) })
}

func benchmarkRPMs(b *testing.B, relations, files int) string {
	const packages = 1000
	name := func(i, j int) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(fmt.Append(nil, i, j))) }
	spec := []byte("Name: all\nVersion: 1\nRelease: 1\nLicense: MIT\nSummary: x\nBuildArch: noarch\nAutoReqProv: no\n%description\n")
	for i := range packages {
		spec = fmt.Appendf(spec, "%%package p%d\nSummary: x\nAutoReqProv: no\n", i)
		for j := range relations / 2 {
			spec = fmt.Appendf(spec, "Provides: lib%s.so.1()(64bit)\nRequires: lib%s.so.1()(64bit)\n", name(i, j), name(i/2, j))
		}
		spec = fmt.Appendf(spec, "%%description p%d\nText.\n%%files p%[1]d\n/opt/p%[1]d\n", i)
		for j := range files - 1 {
			spec = fmt.Appendf(spec, "%%ghost /usr/share/p%d/%s/%s\n", i, name(i, j/20), name(i, j))
		}
	}
	spec = fmt.Appendf(spec, "%%install\nfor i in {0..%d}; do head -c 1000000 /dev/urandom | install -D /dev/stdin %%{buildroot}/opt/p$i; done\n", packages-1)
	dir := b.TempDir()
	rpmbuild(b, dir, string(spec), "_binary_payload w1.zstdio", "_build_id_links none", "__check_files %{nil}")
	return dir
}

// comparePack's peer does the same work, but for reading back and waiting for the disk: it checks, indexes, copies and hashes.
func comparePack(b *testing.B, dir string) {
	out := b.TempDir()
	var ours, peer rig.Cost
	measure := func(cost *rig.Cost, cmd *exec.Cmd) {
		if result := cost.Measure(b, cmd); result.Exit != 0 {
			b.Fatalf("%s: %+v", cmd, result)
		}
		for _, made := range []string{out + "/new.iso", ChecksumFile(out + "/new.iso"), dir + "/repodata"} {
			rig.Must(b, os.RemoveAll(made))
		}
	}
	binary, image := rig.Binary(b), filepath.Join(out, "new.iso")
	rig.Run(b, "sync", "-f", dir)
	const build = `rpm --dbpath "$3" -K --quiet --nosignature "$1"/*.noarch.rpm &&
		createrepo_c -q "$1" && genisoimage -quiet -r -o "$2" "$1" && sha256sum "$2"`
	for b.Loop() {
		measure(&ours, exec.Command(binary, "pack", "-o", image, dir))
		measure(&peer, exec.Command("sh", "-c", build, "sh", dir, image, b.TempDir()))
	}
	rig.Compare(b, &ours, &peer)
}
