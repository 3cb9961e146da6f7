package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Cost is what runs of a command took.
type Cost struct {
	times []time.Duration
	// PeakMiB is the largest resident size of any one process.
	PeakMiB float64
}

// Measure runs the command once more and adds its cost.
// GNU time starts it, because a child of this process would inherit this process's peak size.
func (c *Cost) Measure(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	log := filepath.Join(t.TempDir(), "peak")
	timed := exec.Command("/usr/bin/time", append([]string{"-q", "-f", "%M", "-o", log, cmd.Path}, cmd.Args[1:]...)...)
	timed.Dir, timed.Env = cmd.Dir, cmd.Env
	start := time.Now()
	result := Try(t, timed)
	c.times = append(c.times, time.Since(start))
	text, err := os.ReadFile(log)
	Must(t, err)
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	Must(t, err)
	c.PeakMiB = max(c.PeakMiB, kib/1024)
	return result
}

// Seconds is the median wall time.
func (c *Cost) Seconds() float64 {
	return slices.Sorted(slices.Values(c.times))[len(c.times)/2].Seconds()
}

// Compare reports our cost beside the peer's.
func Compare(b *testing.B, ours, peer *Cost) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peer.Seconds()/ours.Seconds(), "times-faster")
	b.ReportMetric(ours.Seconds(), "s")
	b.ReportMetric(ours.PeakMiB, "MiB")
	b.ReportMetric(peer.Seconds(), "peer-s")
	b.ReportMetric(peer.PeakMiB, "peer-MiB")
}
