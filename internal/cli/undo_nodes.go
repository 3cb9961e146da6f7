package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/run"
)

// onNodes is undo with -i.
func (u *undoFlags) onNodes(ctx context.Context, env *environment) (int, error) {
	undoing, err := run.UndoNodes(ctx, u.options(env), u.leave, env.progress())
	switch {
	case undoing == nil && errors.Is(err, change.ErrLocked):
		return exitRefused, err
	case undoing == nil && err != nil:
		return exitUsage, err
	case undoing == nil:
		fmt.Fprintln(env.stdout, words.Sprintf("Nothing to undo: no run of fix is in effect on these nodes of %s.", words.Printable(u.nodes.Inventory)))
		u.pointToNodeRuns(env)
		return exitOK, nil
	}
	skipped := writeNodesUndoing(env.stdout, undoing)
	if err != nil {
		return exitRefused, err
	}
	fmt.Fprintln(env.stdout, "\n"+undoClosing(u.journal.DryRun, skipped))
	if len(undoing.Left) > 0 {
		const most = 10
		fmt.Fprintln(env.stdout, words.Sprintf("The run is still in effect on %s, which --limit left out.", words.Printable(words.List(undoing.Left, most))))
	}
	return exitOK, nil
}

func (u *undoFlags) options(env *environment) run.Options {
	options := u.nodes
	options.Program = env.program
	options.Journal = u.journal
	return options
}

// pointToNodeRuns follows "Nothing to undo", which is not true of the nodes of every inventory.
func (u *undoFlags) pointToNodeRuns(env *environment) {
	dir, err := u.journal.Dir()
	if err != nil {
		return
	}
	options := u.options(env)
	for _, options.Inventory = range fleet.Inventories(dir) {
		fmt.Fprintln(env.stdout, words.Sprintf("A run is in effect on other machines, which this takes back: %s", options.UndoNodesCommand()))
	}
}

// writeNodesUndoing lists the steps of the nodes, grouped, and reports whether any was skipped.
func writeNodesUndoing(w io.Writer, undoing *fleet.Undoing) (skipped bool) {
	fmt.Fprintln(w, words.Sprintf("Run of %s: %s", undoing.Time.Local().Format(runTimeLayout), words.Printable(undoing.Command)))
	var each []report.NodeLines
	for _, node := range undoing.Nodes {
		var lines []string
		for _, step := range node.Steps {
			lines = append(lines, undoLine(step.State, step.Detail, step.Note))
			skipped = skipped || step.State == plan.Applied
		}
		if len(lines) == 0 && node.Err == nil {
			lines = []string{"  " + words.Sprintf("Nothing of the run is in effect.")}
		}
		each = append(each, report.NodeLines{Nodes: node.Host, Lines: lines})
	}
	for _, group := range report.GroupAlike(each) {
		fmt.Fprintln(w, words.Sprintf("On %s:", words.Printable(group.Nodes)))
		for _, line := range group.Lines {
			fmt.Fprintln(w, line)
		}
	}
	return skipped
}

// forController is undo on a node, as undo -i starts it.
func (u *undoFlags) forController(ctx context.Context, env *environment) (int, error) {
	answer, err := run.UndoForController(ctx, u.journal, u.leave)
	if err := errors.Join(err, report.WriteJSON(env.stdout, answer)); err != nil {
		return exitRefused, err
	}
	return exitOK, nil
}
