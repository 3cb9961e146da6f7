package run

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/change/plan"
)

// Journal is the options of every command that makes or undoes changes.
type Journal struct {
	DryRun   bool
	StateDir string
	// Command is the shell line that the journal records for the run.
	Command string
	// FleetRun is set on a node: it is the ID of the controller's run of which this one is a part.
	FleetRun string
}

// Dir is the journal's folder.
func (j Journal) Dir() (string, error) { return change.StateDir(j.StateDir) }

// Flags are what another command needs to use the same journal.
func (j Journal) Flags() []string {
	options := Options{Journal: j}
	return options.Args("state-dir")
}

// UndoCommand is the shell line that undoes a run, with more flags.
func (j Journal) UndoCommand(program string, flags ...string) string {
	return words.Command(slices.Concat([]string{program, "undo"}, flags, j.Flags())...)
}

// open takes the journal's lock.
func (j Journal) open() (*change.Journal, error) {
	dir, err := j.Dir()
	if err != nil {
		return nil, err
	}
	return change.Open(dir)
}

// holdForController marks a node's part of a fleet's run as under way, from before it first looks until it ends.
// Otherwise, after a lost connection, an undo could find no run, and the run could then begin.
func (j Journal) holdForController() (release func(), err error) {
	if j.FleetRun == "" || j.DryRun {
		return func() {}, nil
	}
	dir, err := j.Dir()
	if err != nil {
		return nil, err
	}
	lock, err := change.Open(filepath.Join(dir, "controller"))
	if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// apply records the changes as this run, and makes them. A plan that is refused as a whole has failed as a whole.
func (j Journal) apply(ctx context.Context, journal *change.Journal, changes []plan.Change, progress Progress) ([]plan.Step, error) {
	bars := Stages{Meter: progress.Bytes}
	defer bars.Finish()
	journal.Tag = j.FleetRun
	journal.Progress = func(image string, done, total int64) {
		bars.Show(words.Sprintf("copying %s", filepath.Base(image)), done, total)
	}
	steps, err := journal.Apply(ctx, j.Command, changes)
	if err != nil && steps == nil {
		steps = plan.Steps(changes, plan.Failed)
	}
	return steps, err
}
