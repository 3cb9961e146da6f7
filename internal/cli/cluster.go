package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/cluster"
	"github.com/gapready/gapready/internal/run"
)

func clusterCommand() command {
	return command{
		name:    "cluster",
		changes: func(flags *pflag.FlagSet) bool { return flags.Changed("remove") && unlessDryRun(flags) },
		summary: words.Sprintf("Find leftovers in a cluster that will break an install"),
		about: words.Sprintf("Finds dead webhooks, broken policies and APIs, stuck namespaces, CRDs and releases, and what Helm will refuse.\n" +
			"Without --remove it changes nothing. `gapready undo` restores what --remove deleted."),
		examples: []example{
			{words.Sprintf("Check the cluster that kubectl uses"), "gapready cluster"},
			{words.Sprintf("Delete a leftover webhook"), "gapready cluster --remove users.iam.kubesphere.io"},
			{words.Sprintf("Check whether a chart will install"), "helm template web ./chart -n shop --include-crds | gapready cluster --manifest - --helm-release web -n shop"},
		},
		define: func(flags *pflag.FlagSet) action {
			var c clusterFlags
			flags.StringArrayVar(&c.options.Remove, "remove", nil, words.Sprintf("delete the webhook configuration `NAME`, if all its webhooks are leftovers (repeatable)"))
			flags.StringVar(&c.manifest, "manifest", "", words.Sprintf("check the objects in `FILE`, the output of helm template; - is standard input"))
			flags.StringVar(&c.options.Release.Name, "helm-release", "", words.Sprintf("the release `NAME` that is to be installed; a conflict with it is a failure"))
			flags.StringVarP(&c.options.Release.Namespace, "namespace", "n", "", words.Sprintf("install the release into the namespace `NS` (default: that of the known release, or of the context)"))
			flags.BoolVar(&c.options.Strict, "strict", true, words.Sprintf("exit with 3 when something was not checked (default); --strict=false exits with 0 if nothing failed"))
			defineTarget(flags, &c.options.Target)
			defineJournal(flags, &c.options.Journal)
			c.output.define(flags)
			return c.run
		},
	}
}

func defineTarget(flags *pflag.FlagSet, target *cluster.Target) {
	flags.StringVar(&target.Kubeconfig, "kubeconfig", "", words.Sprintf("the kubeconfig `FILE` (default $KUBECONFIG, else ~/.kube/config)"))
	flags.StringVar(&target.Context, "context", "", words.Sprintf("use the kubeconfig's context `NAME`"))
}

type clusterFlags struct {
	options  run.ClusterOptions
	manifest string
	output   output
}

func (c *clusterFlags) run(ctx context.Context, env *environment, _ []string) (int, error) {
	if err := c.output.validate(env); err != nil {
		return exitUsage, err
	}
	if err := c.readRelease(ctx, env.stdin); err != nil {
		return exitUsage, err
	}
	c.options.Program = env.program
	c.options.Journal.Command = env.commandForJournal()
	r, err := run.Cluster(ctx, c.options)
	if r == nil {
		return exitUsage, err
	}
	return c.output.finishChanging(env, r, err)
}

func (c *clusterFlags) readRelease(ctx context.Context, stdin io.Reader) error {
	if c.options.Release.Name == "" && (c.manifest != "" || c.options.Release.Namespace != "") {
		return words.Errorf("--manifest and --namespace describe a release; name it with --helm-release")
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
	name := words.Sprintf("the manifest on standard input")
	if c.manifest != "-" {
		file, err := os.Open(c.manifest)
		if err != nil {
			return words.Errorf("cannot open %s: %w", c.manifest, words.Cause(err))
		}
		defer file.Close()
		name = c.manifest
		source = file
	}
	if c.options.Release.Objects, err = cluster.ReadChart(source); err != nil {
		return words.Errorf("cannot read %s: %w", name, words.Cause(err))
	}
	return nil
}
