package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

// stopPartWay leaves a journal and a folder as a run does that is killed between two renames.
// The tests of package change kill real runs at every write.
func stopPartWay(t testing.TB, state, folder string) {
	journal, err := change.Open(state)
	rig.Must(t, err)
	_, err = journal.Apply(t.Context(), "gapready fix --clean", []plan.Change{plan.Move(folder, folder+".1"), plan.Move(folder+".1", folder+".2")})
	rig.Must(t, err)
	rig.Must(t, journal.Close())
	rig.Must(t, os.Rename(folder+".2", folder+".1"))
	data, err := os.ReadFile(filepath.Join(state, "000001.json"))
	rig.Must(t, err)
	rig.Write(t, state, map[string]string{"000001.json": strings.Replace(string(data), `"done"`, `"open"`, 1)})
}

func TestARunThatStoppedPartWayMustBeUndoneFirst(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso77)
	rig.Write(t, w.dir, map[string]string{"yum.repos.d/own.repo": "[own]"})
	stopPartWay(t, w.state, filepath.Join(w.dir, "yum.repos.d"))

	w.check(1, "--state-dir", w.state).has(report.Journal, report.Fail, "gapready undo --state-dir")
	w.leavesAlone(4).has(report.Journal, report.Fail, "run 1 was interrupted")
	w.fix(0, "--ignore", "journal")
	w.fix(1).has(report.Journal, report.Fail, "run undo 2 times")
	runText(t, 0, "undo", "--state-dir", w.state)
	runText(t, 0, "undo", "--state-dir", w.state)
	w.fix(0)
	if _, err := os.Stat(filepath.Join(w.dir, "yum.repos.d/own.repo")); err != nil {
		t.Error(err)
	}
}

func TestANodeTellsOfItsUnfinishedRun(t *testing.T) {
	n := ubuntuTree(t, map[string]string{"srv/sources/": ""})
	stopPartWay(t, filepath.Join(n.root, change.SystemStateDir), filepath.Join(n.root, "srv/sources"))
	n.check(1).has(report.Journal, report.Fail, "Start the node")
	runText(t, 0, "facts", "--root", n.root, "--name", "worker", "-o", filepath.Join(n.facts, "worker.json"))
	runReport(t, 1, "check", "--node-only", "--facts", n.facts).has(report.Journal, report.Fail, "\ngapready undo")
}

func TestADamagedJournalIsUnknown(t *testing.T) {
	n := ubuntuTree(t, nil)
	rig.Write(t, n.state, map[string]string{"000001.json": `{"schema": 1, "rea`})
	n.check(3, "--state-dir", n.state).has(report.Journal, report.Unknown, "000001.json")
}
