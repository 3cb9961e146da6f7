package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/cluster"
	"github.com/gapready/gapready/internal/report"
)

func clusterCommand() command {
	return command{
		name:    "cluster",
		changes: func(flags *pflag.FlagSet) bool { return flags.Changed("remove") && unlessDryRun(flags) },
		summary: "Find leftovers in a cluster that will break an install",
		about: "Finds dead webhooks, unavailable APIs, stuck namespaces and objects that Helm will refuse to take over.\n" +
			"Without --remove it only reads. `gapready undo` brings back what --remove deleted.",
		examples: []example{
			{"The cluster that kubectl would reach", "gapready cluster"},
			{"Delete a webhook that it found to be a leftover", "gapready cluster --remove users.iam.kubesphere.io"},
			{"Will this chart install?", "helm template web ./chart -n shop | gapready cluster --manifest - --helm-release web -n shop"},
		},
		define: func(flags *pflag.FlagSet) action {
			var c clusterFlags
			flags.StringArrayVar(&c.remove, "remove", nil, "delete the webhook configuration `NAME`, if all its webhooks are leftovers (repeatable)")
			flags.StringVar(&c.manifest, "manifest", "", "check the objects in `FILE`, the output of helm template; - is standard input")
			flags.StringVar(&c.release.Name, "helm-release", "", "the release `NAME` that is to be installed; a conflict with it is a failure")
			flags.StringVarP(&c.release.Namespace, "namespace", "n", "", "the release goes into `NS` (default: that of the known release, or of the context)")
			defineTarget(flags, &c.target)
			c.journal.define(flags)
			c.output.define(flags)
			return c.run
		},
	}
}

func defineTarget(flags *pflag.FlagSet, target *cluster.Target) {
	flags.StringVar(&target.Kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` (default $KUBECONFIG, else ~/.kube/config)")
	flags.StringVar(&target.Context, "context", "", "use the kubeconfig's context `NAME`")
}

type clusterFlags struct {
	remove   []string
	manifest string
	release  cluster.Release
	target   cluster.Target
	journal  journalling
	output   output
}

func (c *clusterFlags) run(ctx context.Context, env *environment, _ []string) (int, error) {
	if err := c.output.validate(env); err != nil {
		return exitUsage, err
	}
	if err := c.readRelease(ctx, env.stdin); err != nil {
		return exitUsage, err
	}
	client, err := cluster.Connect(c.target)
	if err != nil {
		return exitUsage, err
	}
	releases, err := cluster.Releases(c.release, client.Namespace)
	if err != nil {
		return exitUsage, err
	}
	state := client.Observe(ctx, releases)
	if ctx.Err() != nil {
		return exitUnknown, ctx.Err()
	}
	steps, refusal := c.removeLeftovers(ctx, env, client, state)
	if len(steps) > 0 && !c.journal.dryRun {
		state = client.Observe(ctx, releases)
		if refusal == nil {
			refusal = ctx.Err()
		}
	}
	code, writeErr := c.output.finish(env, &report.Report{
		Cluster:  &report.Cluster{Context: client.Context, Server: client.Server(), Version: state.Version},
		Findings: cluster.Judge(state, c.target, env.program, c.journal.flags()...),
		Changes:  reportedChanges(steps),
		Undo:     c.journal.undoCommand(env, c.target.Flags()...),
	})
	if refusal != nil {
		code = exitRefused
	}
	return code, errors.Join(refusal, writeErr)
}

func (c *clusterFlags) readRelease(ctx context.Context, stdin io.Reader) error {
	if c.release.Name == "" && (c.manifest != "" || c.release.Namespace != "") {
		return errors.New("--manifest and --namespace describe a release; name it with --helm-release")
	}
	if c.manifest == "" {
		return nil
	}
	// Standard input may be a terminal or a stalled pipe, which must not outlast Ctrl-C.
	done := make(chan error, 1)
	go func() { done <- c.readManifest(stdin) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *clusterFlags) readManifest(source io.Reader) (err error) {
	name := "the manifest on standard input"
	if c.manifest != "-" {
		file, err := os.Open(c.manifest)
		if err != nil {
			return fmt.Errorf("cannot open %s: %w", c.manifest, words.Cause(err))
		}
		defer file.Close()
		name, source = c.manifest, file
	}
	if c.release.Objects, err = cluster.ReadChart(source); err != nil {
		return fmt.Errorf("cannot read %s: %w", name, words.Cause(err))
	}
	return nil
}

// removeLeftovers deletes all that --remove names, or nothing.
func (c *clusterFlags) removeLeftovers(ctx context.Context, env *environment, client *cluster.Client, state *cluster.State) ([]plan.Step, error) {
	changes, err := cluster.PlanRemoval(state, c.remove)
	if len(changes) == 0 || c.journal.dryRun {
		return stepsOf(changes, plan.Planned), err
	}
	journal, err := c.journal.open()
	if err != nil {
		return stepsOf(changes, plan.Failed), err
	}
	defer journal.Close()
	journal.Connect = func(context.Context) (change.Cluster, error) { return client, nil }
	return env.apply(ctx, journal, changes)
}
