package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/run"
)

func checkCommand() command {
	return command{
		name: "check", args: "[BUNDLE]", maxArgs: 1,
		summary: words.Sprintf("Report whether the install will get through; changes nothing"),
		about: words.Sprintf("Reports whether the install will get through on this node, why not, and what to run next.\n" +
			"It changes nothing and needs no root. BUNDLE is the unpacked offline package or its repository\n" +
			"folder; the default is the current folder."),
		examples: []example{
			{words.Sprintf("This node"), "gapready check /data/kubesphere-all-offline-v2.1.1"},
			{words.Sprintf("Every node, in a page to hand on"), "gapready check /data/bundle -i conf/hosts.ini -o report.html"},
			{words.Sprintf("Will these packages install from that ISO?"), "gapready check /data/isos --package docker-ce --package socat"},
			{words.Sprintf("A worker that does not have the bundle"), "gapready check --node-only --profile kubekey-3"},
		},
		define: func(flags *pflag.FlagSet) action {
			var s scope
			s.define(flags)
			flags.StringVar(&s.options.Journal.StateDir, "state-dir", "", words.Sprintf("look for an unfinished fix in the journal in `DIR`, if fix was given one"))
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
