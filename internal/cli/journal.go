package cli

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/report"
)

// journalling is the flags of every command that makes or takes back changes.
type journalling struct {
	dryRun   bool
	stateDir string
}

func (j *journalling) define(flags *pflag.FlagSet) {
	flags.BoolVar(&j.dryRun, "dry-run", false, "print the changes; make none")
	flags.StringVar(&j.stateDir, "state-dir", "", "keep the journal in `DIR` (default /var/lib/gapready for root, else $XDG_STATE_HOME/gapready)")
}

// unlessDryRun is the changes of a command that has these flags.
func unlessDryRun(flags *pflag.FlagSet) bool {
	dryRun, _ := flags.GetBool("dry-run")
	return !dryRun
}

func (j *journalling) dir() (string, error) {
	if j.stateDir == "" {
		return change.DefaultStateDir()
	}
	return filepath.Abs(j.stateDir)
}

// open takes the journal's lock.
func (j *journalling) open() (*change.Journal, error) {
	dir, err := j.dir()
	if err != nil {
		return nil, err
	}
	return change.Open(dir)
}

// undoCommand is the shell line that takes back a run, with the flags that it needs.
func (j *journalling) undoCommand(env *environment, flags ...string) string {
	return env.shellLine(slices.Concat([]string{"undo"}, flags, j.flags()))
}

// flags are what another command needs to use the same journal.
func (j *journalling) flags() []string {
	if j.stateDir == "" {
		return nil
	}
	return []string{"--state-dir", j.stateDir}
}

// apply records a plan as this run and makes its changes. A plan that is refused as a whole has failed as a whole.
func (env *environment) apply(ctx context.Context, journal *change.Journal, changes []plan.Change) ([]plan.Step, error) {
	steps, err := journal.Apply(ctx, words.Command(append([]string{"gapready"}, env.args...)...), changes)
	if err != nil && steps == nil {
		steps = stepsOf(changes, plan.Failed)
	}
	return steps, err
}

// stepsOf gives every change of a plan one outcome.
func stepsOf(changes []plan.Change, outcome plan.Outcome) []plan.Step {
	steps := make([]plan.Step, len(changes))
	for i, c := range changes {
		steps[i] = plan.Step{Change: c, Outcome: outcome}
	}
	return steps
}

func reportedChanges(steps []plan.Step) []report.Change {
	changes := make([]report.Change, len(steps))
	for i, step := range steps {
		changes[i] = report.Change{Kind: step.Change.Kind, Path: step.Change.Path, State: step.Outcome, Detail: step.Change.String()}
	}
	return changes
}
