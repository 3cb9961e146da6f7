//go:build real

package pack

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gapready/gapready/internal/rig"
)

// BenchmarkRealPack packs 1,000 RPMs of 1 MB and 50 files each. The peer only indexes and copies them. The thorough
// peer also does the rest of our work but for reading back: it checks the packages, hashes the image and waits for the disk.
func BenchmarkRealPack(b *testing.B) {
	const packages = 1000
	spec := "Name: all\nVersion: 1\nRelease: 1\nLicense: MIT\nSummary: x\nBuildArch: noarch\nAutoReqProv: no\n%description\n"
	for i := range packages {
		spec += fmt.Sprintf("%%package p%d\nSummary: x\nAutoReqProv: no\nRequires: all-p%d >= 1, /bin/sh\n%%description p%[1]d\nText.\n%%files p%[1]d\n/opt/p%[1]d\n", i, i/2)
	}
	spec += fmt.Sprintf("%%install\nfor i in {0..%d}; do mkdir -p %%{buildroot}/opt/p$i; cd %%{buildroot}/opt/p$i; touch {1..49}; head -c 1000000 /dev/urandom >data; done\n", packages-1)
	dir, out := b.TempDir(), b.TempDir()
	rpmbuild(b, dir, spec, "_binary_payload w1.zstdio", "_build_id_links none", "__check_files %{nil}")

	var ours, peer, thorough rig.Cost
	measure := func(cost *rig.Cost, cmd *exec.Cmd) {
		if result := cost.Measure(b, cmd); result.Exit != 0 {
			b.Fatalf("%s: %+v", cmd, result)
		}
		for _, made := range []string{out + "/new.iso", out + "/new.iso" + checksumSuffix, dir + "/repodata"} {
			rig.Must(b, os.RemoveAll(made))
		}
	}
	binary, image := rig.Binary(b), filepath.Join(out, "new.iso")
	rig.Run(b, "sync", "-f", dir)
	const build = `createrepo_c -q "$1" && genisoimage -quiet -r -o "$2" "$1"`
	for b.Loop() {
		measure(&ours, exec.Command(binary, "pack", "-o", image, dir))
		measure(&peer, exec.Command("sh", "-c", build, "sh", dir, image))
		measure(&thorough, exec.Command("sh", "-c", `rpm --dbpath "$3" -K --quiet --nosignature "$1"/*.noarch.rpm && `+build+` && sha256sum "$2" && sync "$2"`, "sh", dir, image, b.TempDir()))
	}
	rig.Compare(b, &ours, &peer)
	b.ReportMetric(thorough.Seconds(), "thorough-peer-s")
}
