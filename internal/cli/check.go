package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/run"
)

func checkCommand() command {
	return command{
		name: "check", args: "[BUNDLE]", maxArgs: 1,
		summary: words.Sprintf("Check whether the install will succeed; changes nothing"),
		about: words.Sprintf("Checks every node, file, container image and server that the install needs, and says what to run next.\n" +
			"It verifies checksums and tests the site's servers by default. It changes nothing.\n" +
			"BUNDLE is the unpacked offline package; the default is the current folder. The bundle's own config or\n" +
			"inventory names the nodes, and this machine is the controller."),
		examples: []example{
			{words.Sprintf("Check everything, from the bundle's folder"), "gapready check"},
			{words.Sprintf("Also write the report as an HTML page"), "gapready check /data/bundle -o report.html"},
			{words.Sprintf("Check only this node"), "gapready check /data/bundle --node-only"},
			{words.Sprintf("Check whether packages install from an ISO"), "gapready check /data/isos --package docker-ce --package socat"},
		},
		define: func(flags *pflag.FlagSet) action {
			var s scope
			s.define(flags, report.Check)
			return s.check
		},
	}
}

func (s *scope) check(ctx context.Context, env *environment, args []string) (int, error) {
	options, err := s.complete(env, args)
	if err != nil {
		return exitUsage, err
	}
	r, err := run.Check(ctx, options, env.progress())
	if err != nil {
		return exitUsage, err
	}
	return s.output.finish(env, r)
}
