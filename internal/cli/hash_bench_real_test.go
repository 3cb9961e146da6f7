//go:build real

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// BenchmarkRealDefaultCheck sets a check of a bundle of 2 GB, with every package hashed, beside openssl on the same bytes, and fix beside check.
func BenchmarkRealDefaultCheck(b *testing.B) {
	w := centOS78World(b)
	w.el7Image(iso77)
	folder := b.TempDir()
	rig.Run(b, "bsdtar", "-xf", w.path(iso77), "-C", folder, "--exclude", "repodata")
	rig.Run(b, "bash", "-ec", `cd "$0"; chmod -R u+w .; head -c 20M /dev/urandom >noise
		{ printf 'Name: big\nVersion: 1\nRelease: 1.el7\nSummary: -\nLicense: MIT\n%%description\n'
		  for i in $(seq 96); do printf '%%package %s\nSummary: -\n%%description %s\n%%files %s\n/noise\n' $i $i $i; done
		  printf '%%install\ncp %s/noise %%{buildroot}\n' "$PWD"; } >big.spec
		rpmbuild --quiet -bb -D "_topdir $PWD/top" -D "_rpmdir $PWD" -D '_binary_payload w.ufdio' -D '__os_install_post %nil' big.spec
		rm -r noise big.spec top`, folder)
	rig.Must(b, os.Remove(w.path(iso77)))
	invoke(b, 0, "pack", "-o", w.path(iso77), folder)
	rig.Must(b, os.RemoveAll(folder))
	rig.Must(b, os.Remove(w.path(iso77)+".sha256sum.txt")) // a vendor's bundle has none

	var check, fix, openssl rig.Cost
	gapready := func(cost *rig.Cost, verb string, exit int) {
		cmd := exec.Command(rig.Binary(b), verb, w.bundle, "--facts", w.facts, "--state-dir", w.state, "--strict=false")
		if result := cost.Measure(b, cmd); result.Exit != exit {
			b.Fatal(fmt.Sprint(result))
		}
	}
	for b.Loop() {
		gapready(&check, "check", 1)
		gapready(&fix, "fix", 0)
		invoke(b, 0, "undo", "--state-dir", w.state)
		openssl.Measure(b, exec.Command("openssl", "dgst", "-sha256", w.path(iso77)))
	}
	info, err := os.Stat(w.path(iso77))
	rig.Must(b, err)
	rig.Compare(b, &check, &openssl)
	b.ReportMetric(float64(info.Size())/1e9, "GB")
	b.ReportMetric(fix.Seconds()/check.Seconds(), "fix/check")
}
