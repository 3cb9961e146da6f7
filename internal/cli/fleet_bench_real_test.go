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

// BenchmarkRealFleet judges copies of the facts of a real EL9 node, in 20 states that differ in their installed sets.
func BenchmarkRealFleet(b *testing.B) {
	rig.Corpus(b)
	dir := b.TempDir()
	rig.Run(b, rig.Source("testdata", "rigs", "realcase.py"), "build", "el9-drift", dir)
	root := filepath.Join(dir, "root")
	rpm := func(args ...string) string {
		return rig.Run(b, "rpm", append([]string{"--root", root, "--dbpath", "/var/lib/rpm"}, args...)...)
	}
	var states []string
	installed := strings.Fields(rpm("-qa", "--qf", "%{NAME} "))
	for _, name := range installed[:20] {
		rpm("-e", "--justdb", "--nodeps", name)
		states = append(states, runText(b, 0, "facts", "--root", root, "--name", "NODE").Stdout)
	}
	folders := map[int]string{100: b.TempDir(), 1000: b.TempDir()}
	for count, folder := range folders {
		for i := range count {
			name := fmt.Sprintf("node%04d", i)
			rig.Must(b, os.WriteFile(filepath.Join(folder, name+".json"), []byte(strings.Replace(states[i%len(states)], "NODE", name, 1)), 0o644))
		}
	}
	costs := map[int]*rig.Cost{100: {}, 1000: {}}
	for b.Loop() {
		for count, folder := range folders {
			result := costs[count].Measure(b, exec.Command(rig.Binary(b), "check", filepath.Join(dir, "bundle"), "--facts", folder, "--profile", "kubespray"))
			if !strings.Contains(result.Stdout, fmt.Sprint(", ", count, " nodes,")) {
				b.Fatal(result)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(installed)), "packages")
	b.ReportMetric(float64(len(states[0]))/1024, "KiB/file")
	b.ReportMetric(costs[100].Seconds(), "s/100-nodes")
	b.ReportMetric(costs[1000].Seconds(), "s/1000-nodes")
	b.ReportMetric(costs[1000].PeakMiB, "MiB/1000-nodes")
}
