package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/run"
)

// onNodes undoes the nodes' part of a run, if it has one.
func (u *undoFlags) onNodes(ctx context.Context, env *environment, undo *run.Undo, done *undone) error {
	undoing, staysHere, err := undo.OnNodes(ctx, env.progress())
	plainUndo := u.journal.UndoCommand(env.program)
	if undoing == nil || len(undoing.Nodes) == 0 {
		for _, other := range undo.Others {
			done.remarks = lists.AppendNew(done.remarks, words.Sprintf("A run is in effect on the nodes of %s. To undo the newest run: %s", other.Inventory, plainUndo))
		}
		return err
	}
	done.found = true
	done.skipped = writeNodesUndoing(env.stdout, undoing) || done.skipped
	if len(undoing.Left) > 0 {
		done.remarks = append(done.remarks, words.Sprintf("The run is still in effect on %s, which --limit left out.", words.List(undoing.Left, len(undoing.Left))))
	}
	if staysHere {
		done.remarks = append(done.remarks, words.Sprintf("The run also changed the bundle on this machine. To undo that too: %s", plainUndo))
	}
	return err
}

func (u *undoFlags) options(env *environment) run.Options {
	options := u.nodes
	options.Program = env.program
	options.Journal = u.journal
	return options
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
			lines = []string{"  " + words.Sprintf("The run has no changes left to undo.")}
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
