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
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/run"
)

func undoCommand() command {
	return command{
		name: "undo", changes: unlessDryRun,
		summary: words.Sprintf("Undo the last run of fix or cluster --remove"),
		about: words.Sprintf("Undoes the last run of `fix` or `cluster --remove`, on every node that the run changed. An interrupted run\n" +
			"can be undone too. Repeat the command to undo the run before.\n" +
			"If a path was changed after the run, undo changes nothing, and shows what it found."),
		examples: []example{
			{words.Sprintf("See what would be restored"), "gapready undo --dry-run"},
			{words.Sprintf("Undo the last run"), "gapready undo"},
			{words.Sprintf("Keep a file that you have edited since, and restore the rest"), "gapready undo --leave /etc/fstab"},
			{words.Sprintf("Restore the nodes after the bundle was moved"), "gapready undo -i config-sample.yaml"},
		},
		define: func(flags *pflag.FlagSet) action {
			var u undoFlags
			flags.StringArrayVar(&u.leave, "leave", nil, words.Sprintf("do not restore `PATH` (repeatable)"))
			defineJournal(flags, &u.journal)
			flags.StringVarP(&u.nodes.Inventory, "inventory", "i", "", words.Sprintf("undo only on the nodes, and reach them with the inventory `FILE`"))
			defineReach(flags, &u.nodes)
			defineTarget(flags, &u.target)
			defineFleetRun(flags, &u.journal)
			return u.run
		},
	}
}

type undoFlags struct {
	leave   []string
	journal run.Journal
	target  cluster.Target
	// nodes has the options of -i.
	nodes run.Options
}

func (u *undoFlags) run(ctx context.Context, env *environment, _ []string) (int, error) {
	// An undo that worked must not end in failure, or a script would go on to undo the run before.
	env.stdout = &orElsewhere{first: env.stdout, second: env.stderr}
	if u.journal.FleetRun != "" {
		return u.forController(ctx, env)
	}
	undo, err := run.FindUndo(u.options(env), u.leave)
	if errors.Is(err, change.ErrBadJournal) {
		return exitUsage, err
	}
	if err != nil {
		return exitRefused, err
	}
	defer undo.Close()
	var done undone
	if undo.Here {
		if code, err := u.here(ctx, env, undo.LeaveHere, &done); err != nil {
			return code, err
		}
	}
	if err := u.onNodes(ctx, env, undo, &done); err != nil {
		return exitRefused, err
	}
	switch {
	case done.found:
		fmt.Fprintln(env.stdout, "\n"+undoClosing(u.journal.DryRun, done.skipped))
	case undo.Here:
		dir, _ := u.journal.Dir() // FindUndo has read it
		fmt.Fprintln(env.stdout, words.Sprintf("Nothing to undo: %s holds no run that is in effect.", words.Printable(dir)))
	default:
		fmt.Fprintln(env.stdout, words.Sprintf("Nothing to undo: no run of fix is in effect on these nodes."))
	}
	for _, line := range done.remarks {
		fmt.Fprintln(env.stdout, words.Printable(line))
	}
	return exitOK, nil
}

// undone is what the closing lines say of an undo that did not fail.
type undone struct {
	found, skipped bool
	// remarks are about what stays in effect.
	remarks []string
}

func (u *undoFlags) here(ctx context.Context, env *environment, leave []string, done *undone) (int, error) {
	dir, err := u.journal.Dir()
	if err != nil {
		return exitUsage, err
	}
	undoing, err := change.Undo(ctx, dir, change.UndoOptions{
		DryRun: u.journal.DryRun, Leave: leave,
		Connect: func(context.Context) (change.Cluster, error) { return cluster.Connect(u.target) },
	})
	if undoing != nil {
		writeUndoing(env.stdout, undoing)
		done.found = true
		done.skipped = slices.ContainsFunc(undoing.Steps, func(step plan.Step) bool { return step.Outcome != plan.Undone })
	}
	conflicts, refused := errors.AsType[change.Conflicts](err)
	switch {
	case refused:
		return exitRefused, u.explain(env, conflicts)
	case errors.Is(err, change.ErrBadJournal), errors.Is(err, change.ErrNotInRun):
		return exitUsage, err
	case err != nil && undoing != nil && len(undoing.Steps) > 0:
		return exitRefused, words.Errorf("%w\nTo go on from there: %s", err, u.again(env))
	}
	return exitRefused, err
}

func undoClosing(dryRun, skipped bool) string {
	switch {
	case dryRun:
		return words.Sprintf("A dry run: nothing was changed.")
	case skipped:
		return words.Sprintf("Undone, except for what was skipped.")
	}
	return words.Sprintf("Undone.")
}

const runTimeLayout = "2006-01-02 15:04"

func writeUndoing(w io.Writer, undoing *change.Undoing) {
	fmt.Fprintln(w, words.Sprintf("Run %d, %s: %s", undoing.Number, undoing.Time.Local().Format(runTimeLayout), words.Printable(undoing.Command)))
	for _, step := range undoing.Steps {
		fmt.Fprintln(w, undoLine(step.Outcome, step.Change.Reversal(), step.Note))
	}
}

func undoLine(outcome plan.Outcome, reversal, note string) string {
	label := report.OutcomeWord(outcome)
	if outcome == plan.Applied {
		label = words.Sprintf("skipped")
	}
	if note != "" {
		reversal += " (" + note + ")"
	}
	return "  " + words.Pad(label, len("skipped")) + "  " + words.Printable(reversal)
}

// explain lists the later edits, and the command that would leave them.
func (u *undoFlags) explain(env *environment, conflicts change.Conflicts) error {
	lines := []string{words.Plural(len(conflicts),
		"cannot undo: %d path changed after the run; nothing was touched",
		"cannot undo: %d paths changed after the run; nothing was touched", len(conflicts))}
	var paths []string
	for _, c := range conflicts {
		lines = append(lines,
			words.Printable(c.Path),
			"  "+words.Sprintf("expected %s", words.Printable(c.Expected)),
			"  "+words.Sprintf("found    %s", words.Printable(c.Found)))
		paths = append(paths, c.Path)
	}
	lines = append(lines, words.Sprintf("To keep those changes and restore the rest:"), "  "+u.again(env, paths...))
	return errors.New(strings.Join(lines, "\n"))
}

// again is this command, leaving more paths.
func (u *undoFlags) again(env *environment, leave ...string) string {
	flags := u.target.Flags()
	if u.journal.DryRun {
		flags = append(flags, "--dry-run")
	}
	for _, path := range slices.Concat(u.leave, leave) {
		flags = append(flags, "--leave", path)
	}
	return u.journal.UndoCommand(env.program, flags...)
}
