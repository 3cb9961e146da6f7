package run

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/fleet/shell"
	"github.com/gapready/gapready/internal/report"
)

// Undo is what one `gapready undo` is to undo.
type Undo struct {
	// Here is set when the newest run in this machine's journal is to be undone, except for the paths in LeaveHere.
	Here      bool
	LeaveHere []string
	// Others are the runs on nodes that are in effect, and that this undo is not about.
	Others []*fleet.Run

	options Options
	// runs are the candidates, of which the first with a node within --limit is taken.
	runs  []*fleet.Run
	local *change.Recorded
	// leave are the paths to leave on the nodes.
	leave   []string
	release func()
}

// FindUndo finds the newest run that is in effect, here or on nodes. With -i or --limit, only the nodes count.
// The caller must Close the result.
func FindUndo(options Options, leave []string) (*Undo, error) {
	dir, err := options.Journal.Dir()
	if err != nil {
		return nil, err
	}
	u := &Undo{options: options, leave: leave, release: func() {}}
	if !options.Journal.DryRun {
		if u.release, err = fleet.LockRuns(dir); err != nil {
			return nil, err
		}
	}
	if err := u.find(dir); err != nil {
		u.Close()
		return nil, err
	}
	return u, nil
}

func (u *Undo) find(dir string) error {
	runs, err := fleet.Runs(dir)
	if err != nil {
		return err
	}
	if len(runs) > 0 {
		if u.local, err = change.Newest(dir); err != nil {
			return err
		}
	}
	switch {
	case u.options.Inventory != "":
		u.runs, u.Others = fleet.MadeWith(runs, u.options.Inventory)
	case u.options.Limit != "":
		u.runs = runs
	case len(runs) == 0 || (u.local != nil && runs[0].IsOlderThan(u.local)):
		u.Here, u.LeaveHere = true, u.leave
	case runs[0].InventoryIsGone():
		return u.options.inventoryGone(runs[0])
	default:
		u.runs = runs[:1]
		if u.Here = u.local != nil && runs[0].HasOnController(u.local); u.Here {
			u.LeaveHere = slices.DeleteFunc(slices.Clone(u.leave), func(path string) bool { return !u.local.Changed(path) })
			u.leave = slices.DeleteFunc(slices.Clone(u.leave), u.local.Changed)
		}
	}
	return nil
}

func (o Options) inventoryGone(run *fleet.Run) error {
	return words.Errorf("the newest run changed other nodes, and its inventory %s no longer exists; nothing was touched\n"+
		"Name the inventory at its new path: %s\nTo give the run up on those nodes, delete %s",
		run.Inventory, o.undoNodesCommand()+" -i FILE", run.File())
}

// Close lets other runs use the records.
func (u *Undo) Close() { u.release() }

// OnNodes undoes the run on its nodes, and returns nil if --limit selects none of them. With a run, the error is about the nodes
// on which it may still be in effect. staysHere is set when the run's part on this machine is left.
func (u *Undo) OnNodes(ctx context.Context, progress Progress) (undoing *fleet.Undoing, staysHere bool, err error) {
	show, finish := nodeProgress(progress, words.Sprintf("Undoing on the nodes"))
	defer finish()
	for _, run := range u.runs {
		options := u.options
		options.Inventory = cmp.Or(options.Inventory, run.Inventory)
		request, err := options.fleetRequest("")
		if err == nil {
			undoing, err = fleet.Undo(ctx, request, run, fleet.UndoOptions{DryRun: options.Journal.DryRun, Leave: u.leave, Progress: show})
		}
		switch {
		case err != nil:
			return undoing, false, words.Errorf("the run may still be in effect on its nodes: %s\nTo finish it later: %s",
				describeStop(ctx, err), u.options.undoNodesCommand())
		case len(undoing.Nodes) > 0:
			return undoing, !u.Here && u.local != nil && run.HasOnController(u.local), u.options.undoFailures(undoing, u.leave)
		}
	}
	return nil, false, nil
}

// describeStop is the text of an error, or the word for Ctrl-C.
func describeStop(ctx context.Context, err error) string {
	if ctx.Err() != nil {
		return words.Sprintf("interrupted")
	}
	return err.Error()
}

// undoNodesCommand is this undo again, with more flags.
func (o Options) undoNodesCommand(flags ...string) string {
	return o.Journal.UndoCommand(o.Program, append(o.Args("inventory", "become", "accept-new-hosts"), flags...)...)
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
		if _, unknown := errors.AsType[shell.UnknownKeyError](node.Err); unknown {
			o.AcceptNewHosts = true
		}
		if len(node.Edited) > 0 {
			flags := []string{"--limit", node.Host}
			for _, path := range slices.Concat(leave, node.Edited) {
				flags = append(flags, "--leave", path)
			}
			if o.Journal.DryRun {
				flags = append(flags, "--dry-run")
			}
			keepEdits = append(keepEdits, "  "+o.undoNodesCommand(flags...))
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
		words.Sprintf("To finish it later: %s", o.undoNodesCommand()),
		words.Sprintf("To cancel the undo on those nodes, delete %s", undoing.File))
	return errors.New(strings.Join(lines, "\n"))
}

// UndoForController is the node's side of OnNodes: it undoes the run that the journal's options name.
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
