package cli

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/run"
)

func fixCommand() command {
	return command{
		name: "fix", args: "[BUNDLE]", maxArgs: 1, changes: unlessDryRun,
		summary: words.Sprintf("Make the ISO links and the repairs that you name, then check again"),
		about: words.Sprintf("Makes the ISO links that the installer needs, then checks again.\n" +
			"With --iso, it also puts in place the packages, files and container images that `gapready fetch` downloaded.\n" +
			"Without a repair flag it changes only the bundle and its own journal. `gapready undo` undoes a run."),
		examples: []example{
			{words.Sprintf("Make the links, from the bundle's folder"), "gapready fix"},
			{words.Sprintf("See what would change"), "gapready fix /data/bundle --mount --disable-online --dry-run"},
			{words.Sprintf("Put in place what `fetch` downloaded"), "gapready fix --iso extra.iso"},
			{words.Sprintf("Clean up after an interrupted KubeKey install"), "gapready fix --node-only --clean"},
			{words.Sprintf("Clean up every node, from the controller"), "gapready fix --node-only -i config-sample.yaml --clean"},
		},
		define: func(flags *pflag.FlagSet) action {
			var s scope
			s.define(flags, report.Fix)
			defineDryRun(flags, &s.options.Journal)
			defineFleetRun(flags, &s.options.Journal)
			return s.fix
		},
	}
}

func (s *scope) fix(ctx context.Context, env *environment, args []string) (int, error) {
	options, err := s.complete(env, args)
	if err != nil {
		return exitUsage, err
	}
	r, err := run.Fix(ctx, options, env.progress())
	if _, changed := errors.AsType[*run.Stopped](err); changed {
		return exitRefused, err
	}
	if r == nil {
		return exitUsage, err
	}
	return s.output.finishChanging(env, r, errors.Join(err, r.Refusals()))
}
