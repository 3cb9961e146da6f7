package components

import (
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

// Milliseconds is a setting that holds a time.
type Milliseconds struct {
	Key   string
	Value int
}

// CheckEtcdTiming fails the times with which etcd does not start. A time of 0 is one that the installer does not set.
func CheckEtcdTiming(plan *installer.Plan, heartbeat, election Milliseconds) {
	const maxElection = 50_000
	if election.Value != 0 && (election.Value < 5*heartbeat.Value || election.Value > maxElection) {
		plan.Fail(report.Config, "etcd-timing", words.Sprintf("etcd does not start with %s: %d and %s: %d. The first must be at least 5 times the second, and at most %d.",
			election.Key, election.Value, heartbeat.Key, heartbeat.Value, maxElection))
	}
}
