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
		summary: words.Sprintf("Make the links, and the repairs that flags ask for; then check again"),
		about: words.Sprintf("Makes the ISO links that the installer needs, then looks again and reports what is now true.\n" +
			"Without a repair flag it touches only the bundle and its own journal. `gapready undo` takes a run back."),
		examples: []example{
			{words.Sprintf("Make the link"), "gapready fix /data/kubesphere-all-offline-v2.1.1"},
			{words.Sprintf("See what would change"), "gapready fix /data/bundle --mount --disable-online --dry-run"},
			{words.Sprintf("Use an ISO that `pack` made"), "gapready fix /data/bundle --iso /data/new.iso"},
			{words.Sprintf("Clear up after an interrupted KubeKey run"), "gapready fix --node-only --clean"},
			{words.Sprintf("The same on every node, from the controller"), "gapready fix --node-only -i config-sample.yaml --clean"},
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
