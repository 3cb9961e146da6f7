package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/cluster"
)

func undoCommand() command {
	return command{
		name: "undo", changes: unlessDryRun,
		summary: "Take back the newest run that is not yet undone",
		about: "Takes back the newest run of `fix` or `cluster --remove`, also one that was killed part-way. Repeat it for the run before.\n" +
			"It looks at every path first. If one was changed since the run, it touches none, and shows what it found.",
		examples: []example{
			{"See what would be restored", "gapready undo --dry-run"},
			{"Restore it", "gapready undo"},
			{"Keep a file that you have edited since, and restore the rest", "gapready undo --leave /etc/fstab"},
		},
		define: func(flags *pflag.FlagSet) action {
			var u undoFlags
			flags.StringArrayVar(&u.leave, "leave", nil, "do not restore `PATH` (repeatable)")
			u.journal.define(flags)
			defineTarget(flags, &u.target)
			return u.run
		},
	}
}

type undoFlags struct {
	leave   []string
	journal journalling
	target  cluster.Target
}

func (u *undoFlags) run(ctx context.Context, env *environment, _ []string) (int, error) {
	dir, err := u.journal.dir()
	if err != nil {
		return exitUsage, err
	}
	run, err := change.Undo(ctx, dir, change.UndoOptions{
		DryRun: u.journal.dryRun, Leave: u.leave,
		Connect: func(context.Context) (change.Cluster, error) { return cluster.Connect(u.target) },
	})
	if run != nil {
		writeUndoing(env.stdout, run)
	}
	conflicts, refused := errors.AsType[change.Conflicts](err)
	switch {
	case refused:
		return exitRefused, u.explain(env, conflicts)
	case errors.Is(err, change.ErrBadJournal), errors.Is(err, change.ErrNotInRun):
		return exitUsage, err
	case err != nil && run != nil && len(run.Steps) > 0:
		return exitRefused, fmt.Errorf("%w\nTo go on from there: %s", err, u.again(env))
	case err != nil:
		return exitRefused, err
	case run == nil:
		fmt.Fprintf(env.stdout, "Nothing to undo: %s holds no run that is in effect.\n", words.Printable(dir))
	case u.journal.dryRun:
		fmt.Fprintln(env.stdout, "\nA dry run: nothing was changed.")
	case slices.ContainsFunc(run.Steps, func(step plan.Step) bool { return step.Outcome != plan.Undone }):
		fmt.Fprintln(env.stdout, "\nUndone, except for what was skipped.")
	default:
		fmt.Fprintln(env.stdout, "\nUndone.")
	}
	return exitOK, nil
}

func writeUndoing(w io.Writer, run *change.Undoing) {
	fmt.Fprintf(w, "Run %d, %s: %s\n", run.Number, run.Time.Local().Format("2006-01-02 15:04"), words.Printable(run.Command))
	for _, step := range run.Steps {
		label, text := string(step.Outcome), step.Change.Reversal()
		if step.Outcome == plan.Applied {
			label = "skipped"
		}
		if step.Note != "" {
			text += " (" + step.Note + ")"
		}
		fmt.Fprintf(w, "  %-7s  %s\n", label, words.Printable(text))
	}
}

// explain lists the later edits, and the command that would leave them.
func (u *undoFlags) explain(env *environment, conflicts change.Conflicts) error {
	lines := []string{"cannot undo: " + words.Count(len(conflicts), "path") + " changed after the run; nothing was touched"}
	var paths []string
	for _, c := range conflicts {
		lines = append(lines, words.Printable(c.Path), "  expected "+words.Printable(c.Expected), "  found    "+words.Printable(c.Found))
		paths = append(paths, c.Path)
	}
	return errors.New(strings.Join(append(lines, "To keep that as it is and restore the rest:", "  "+u.again(env, paths...)), "\n"))
}

// again is this command, leaving more paths.
func (u *undoFlags) again(env *environment, leave ...string) string {
	flags := u.target.Flags()
	if u.journal.dryRun {
		flags = append(flags, "--dry-run")
	}
	for _, path := range slices.Concat(u.leave, leave) {
		flags = append(flags, "--leave", path)
	}
	return u.journal.undoCommand(env, flags...)
}
