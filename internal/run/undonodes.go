package run

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/report"
)

// UndoNodes takes back the newest run of fix on the inventory's nodes, or returns nil if there is none.
// With a run, the error is about the nodes on which it may still be in effect.
func UndoNodes(ctx context.Context, options Options, leave []string, progress Progress) (*fleet.Undoing, error) {
	dir, err := options.Journal.Dir()
	if err != nil {
		return nil, err
	}
	meter := Stages{Meter: progress.Items}
	defer meter.Finish()
	request, err := options.fleetRequest("")
	if err != nil {
		return nil, err
	}
	request = metered(request, &meter, words.Sprintf("Undoing on the nodes"))
	undoing, err := fleet.Undo(ctx, request, fleet.UndoOptions{StateDir: dir, DryRun: options.Journal.DryRun, Leave: leave})
	if undoing == nil || err != nil {
		return undoing, err
	}
	return undoing, options.undoFailures(undoing, leave)
}

// UndoNodesCommand is the shell line that takes back a run on the inventory's nodes, with more flags.
func (o Options) UndoNodesCommand(flags ...string) string {
	var line commandLine
	line.value("inventory", o.Inventory)
	line.toggle("accept-new-hosts", o.AcceptNewHosts)
	return o.Journal.UndoCommand(o.Program, append(line, flags...)...)
}

// undoFailures names the nodes that are not done, and how to go on, or is nil.
func (o Options) undoFailures(undoing *fleet.Undoing, leave []string) error {
	var failed []report.NodeLines
	var keepEdits []string
	for _, node := range undoing.Nodes {
		if node.Err == nil {
			continue
		}
		failed = append(failed, report.NodeLines{Nodes: node.Host, Lines: []string{node.Err.Error()}})
		if len(node.Edited) > 0 {
			var flags commandLine
			flags.value("limit", node.Host)
			flags.value("leave", leave...)
			flags.value("leave", node.Edited...)
			flags.toggle("dry-run", o.Journal.DryRun)
			keepEdits = append(keepEdits, "  "+o.UndoNodesCommand(flags...))
		}
	}
	if len(failed) == 0 {
		return nil
	}
	lines := []string{words.Plural(len(failed), "cannot undo the run on %d node:", "cannot undo the run on %d nodes:", len(failed))}
	lines = append(lines, causeLines(failed)...)
	if len(keepEdits) > 0 {
		lines = append(lines, words.Sprintf("To keep what was changed after the run, and restore the rest:"))
		lines = append(lines, keepEdits...)
	}
	lines = append(lines,
		words.Sprintf("To finish it later: %s", o.UndoNodesCommand()),
		words.Sprintf("To give it up on those nodes, delete %s", undoing.File))
	return errors.New(strings.Join(lines, "\n"))
}

// UndoForController is the node's side of UndoNodes: it takes back the run that the journal's options name.
func UndoForController(ctx context.Context, journal Journal, leave []string) (fleet.NodeUndoing, error) {
	dir, err := journal.Dir()
	if err != nil {
		return fleet.NodeUndoing{}, err
	}
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return fleet.NodeUndoing{}, nil // no run has begun here, and undo makes no journal
	}
	release, err := journal.holdForController()
	if err != nil {
		return fleet.NodeUndoing{}, err
	}
	defer release()
	undoing, err := change.UndoTagged(ctx, dir, journal.FleetRun, change.UndoOptions{DryRun: journal.DryRun, Leave: leave})
	if undoing == nil {
		return fleet.NodeUndoing{}, err
	}
	answer := fleet.NodeUndoing{Recorded: true}
	for _, step := range undoing.Steps {
		answer.Steps = append(answer.Steps, fleet.UndoStep{State: step.Outcome, Detail: step.Change.Reversal(), Note: step.Note})
	}
	conflicts, _ := errors.AsType[change.Conflicts](err)
	for _, conflict := range conflicts {
		answer.Edited = append(answer.Edited, conflict.Path)
	}
	return answer, err
}
