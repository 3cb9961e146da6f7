package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/check"
	"github.com/gapready/gapready/internal/report"
)

// maxRounds is one to clear up after an installer, and one for the repairs that had to wait for that.
const maxRounds = 2

func fixCommand() command {
	return command{
		name: "fix", args: "[BUNDLE]", maxArgs: 1, changes: unlessDryRun,
		summary: "Make the links, and the repairs that flags ask for; then check again",
		about: "Makes the image links that the installer needs, then looks again and reports what is now true.\n" +
			"Without a repair flag it touches only the bundle and its own journal. `gapready undo` takes a run back.",
		examples: []example{
			{"Make the link", "gapready fix /data/kubesphere-all-offline-v2.1.1"},
			{"See what would change", "gapready fix /data/bundle --mount --disable-online --dry-run"},
			{"Use an image that `pack` made", "gapready fix /data/bundle --iso /data/new.iso"},
			{"Clear up after an interrupted KubeKey run", "gapready fix --node-only --clean"},
		},
		define: func(flags *pflag.FlagSet) action {
			var f fixFlags
			flags.BoolVar(&f.repairs.Mount, "mount", false, "mount the image under /mnt/gapready, and add its fstab line and package source")
			flags.BoolVar(&f.repairs.Extract, "extract", false, "like --mount, but copy the files out: for containers, and kernels without iso9660")
			flags.BoolVar(&f.repairs.Netaddr, "netaddr", false, "unpack the bundle's netaddr into the Python that Ansible runs on")
			flags.BoolVar(&f.repairs.DisableOnline, "disable-online", false, "turn off the public package sources")
			flags.BoolVar(&f.repairs.Clean, "clean", false, "unmount what an earlier install left, and restore the package sources that it moved")
			f.journal.define(flags)
			f.scope.define(flags)
			return f.run
		},
	}
}

type fixFlags struct {
	scope   scope
	journal journalling
	repairs check.Repairs
}

func (f *fixFlags) validate() error {
	r := f.repairs
	switch {
	case r.Mount && r.Extract:
		return errors.New("--mount and --extract are two ways to one repository; give one")
	case f.scope.nodeOnly && (r.Mount || r.Extract || r.Netaddr):
		return errors.New("--mount, --extract and --netaddr take from the bundle, so they cannot go with --node-only")
	case f.scope.remote() && r != check.Repairs{}:
		return errors.New("with --facts or -i, fix changes only the bundle; run the other repairs on the node itself")
	}
	return nil
}

func (f *fixFlags) run(ctx context.Context, env *environment, args []string) (int, error) {
	if err := f.validate(); err != nil {
		return exitUsage, err
	}
	judge, err := f.scope.newJudge(ctx, env, args, f.repairs)
	if err != nil {
		return exitUsage, err
	}
	defer judge.close()
	r, err := judge.look(ctx)
	if err != nil {
		return exitUsage, err
	}
	var steps []plan.Step
	if len(r.Plan()) > 0 && f.journal.dryRun {
		steps, err = preview(r.Plan())
	} else if len(r.Plan()) > 0 {
		r, steps, err = f.repair(ctx, env, judge, r)
	}
	if r == nil {
		return exitRefused, fmt.Errorf("stopped before it could look again (%w); `%s` takes back what was changed", err, f.journal.undoCommand(env))
	}
	r.Changes, r.Undo = reportedChanges(steps), f.journal.undoCommand(env)
	code, writeErr := f.scope.output.finish(env, r)
	if err = errors.Join(err, r.Refusals()); err != nil {
		code = exitRefused
	}
	return code, errors.Join(err, writeErr)
}

func preview(changes []plan.Change) ([]plan.Step, error) {
	prepared, err := change.Prepare(changes)
	if err != nil {
		return stepsOf(changes, plan.Failed), err
	}
	return stepsOf(prepared, plan.Planned), nil
}

// repair applies the report's plan and looks again. The report that it returns is what it then saw, or nil.
func (f *fixFlags) repair(ctx context.Context, env *environment, judge *judge, r *report.Report) (*report.Report, []plan.Step, error) {
	journal, err := f.journal.open()
	if err != nil {
		return r, stepsOf(r.Plan(), plan.Failed), err
	}
	defer journal.Close()
	bars := stageBars{env: env}
	journal.Progress = func(image string, done, total int64) { bars.show("copying "+filepath.Base(image), done, total) }
	var steps []plan.Step
	for round := 0; round < maxRounds && len(r.Plan()) > 0; round++ {
		made, err := env.apply(ctx, journal, r.Plan())
		bars.finish()
		steps = append(steps, made...)
		if err != nil {
			return r, steps, err
		}
		if r, err = judge.look(ctx); err != nil {
			return nil, steps, err
		}
	}
	return r, steps, nil
}
