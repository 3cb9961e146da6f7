//go:build real

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// BenchmarkRealManyISOs sets a bundle of fifty ISOs of one series, with about 20,000 packages each, beside a bundle of one.
func BenchmarkRealManyISOs(b *testing.B) {
	packages := make([]string, 19_900) // the writer holds a file open for each, and a limit of 20,000 is common
	for i := range packages {
		packages[i] = fmt.Sprintf("package%05d 1-1.el7 x86_64 package%05d", i, i/2)
	}
	one := centOS78World(b)
	one.el7Image(iso77, packages...)
	fifty := centOS78World(b)
	for i := range 50 {
		// A hard link is a file of its own to gapready.
		rig.Must(b, os.MkdirAll(fifty.path("Repos"), 0o755))
		rig.Must(b, os.Link(one.path(iso77), fifty.path(fmt.Sprintf("Repos/centos-7.%d-amd64.iso", 10+i))))
	}
	var costOfOne, costOfFifty rig.Cost
	check := func(cost *rig.Cost, w *world) {
		if result := cost.Measure(b, exec.Command(rig.Binary(b), "fix", "--dry-run", w.bundle, "--facts", w.facts)); !strings.Contains(result.Stdout, "planned") {
			b.Fatal(result)
		}
	}
	for b.Loop() {
		check(&costOfOne, one)
		check(&costOfFifty, fifty)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(costOfOne.PeakMiB, "MiB/one")
	b.ReportMetric(costOfFifty.PeakMiB, "MiB/fifty")
	b.ReportMetric(costOfFifty.Seconds(), "s/fifty")
}

// BenchmarkRealFormats reports on 10,000 nodes in each form.
func BenchmarkRealFormats(b *testing.B) {
	w := centOS78World(b)
	w.el7Image(iso77)
	node, err := os.ReadFile(filepath.Join(w.facts, "master3.json"))
	rig.Must(b, err)
	for i := range 9999 {
		name := fmt.Sprintf("node%04d", i)
		rig.Write(b, w.facts, map[string]string{name + ".json": strings.Replace(string(node), "master3", name, 1)})
	}
	costs := map[string]*rig.Cost{"text": {}, "json": {}, "yaml": {}, "html": {}}
	for b.Loop() {
		for format, cost := range costs {
			if result := cost.Measure(b, exec.Command(rig.Binary(b), "check", w.bundle, "--facts", w.facts, "--format", format)); result.Exit != 1 {
				b.Fatal(result.Stderr)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for format, cost := range costs {
		b.ReportMetric(cost.PeakMiB, "MiB/"+format)
	}
}
