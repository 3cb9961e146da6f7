package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/check"
)

func checkCommand() command {
	return command{
		name: "check", args: "[BUNDLE]", maxArgs: 1,
		summary: "Report whether the install will get through; changes nothing",
		about: "Reports whether the install will get through on this node, why not, and what to run next.\n" +
			"It changes nothing and needs no root. BUNDLE is the unpacked offline package or its repository\n" +
			"folder; the default is the current folder.",
		examples: []example{
			{"This node", "gapready check /data/kubesphere-all-offline-v2.1.1"},
			{"Every node, in a page to hand on", "gapready check /data/bundle -i conf/hosts.ini -o report.html"},
			{"Will these packages install from that image?", "gapready check /data/isos --package docker-ce --package socat"},
			{"A worker that does not have the bundle", "gapready check --node-only --profile kubekey-3"},
		},
		define: func(flags *pflag.FlagSet) action {
			var s scope
			s.define(flags)
			return s.check
		},
	}
}

func (s *scope) check(ctx context.Context, env *environment, args []string) (int, error) {
	judge, err := s.newJudge(ctx, env, args, check.Repairs{})
	if err != nil {
		return exitUsage, err
	}
	defer judge.close()
	r, err := judge.look(ctx)
	if err != nil {
		return exitUsage, err
	}
	r.Changes = reportedChanges(stepsOf(r.Plan(), plan.Planned))
	return s.output.finish(env, r)
}
