package run

import (
	"cmp"
	"context"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/cluster"
	"github.com/gapready/gapready/internal/report"
)

// ClusterOptions are what the user asked of the cluster command.
type ClusterOptions struct {
	Program string
	Target  cluster.Target
	Release cluster.Release
	// Remove names webhook configurations.
	Remove  []string
	Journal Journal
	Strict  bool
}

// Cluster looks at a cluster, deletes what it is asked to, and looks again. With a report, the error is that of a deletion.
func Cluster(ctx context.Context, options ClusterOptions) (*report.Report, error) {
	client, err := cluster.Connect(options.Target)
	if err != nil {
		return nil, err
	}
	releases, err := cluster.Releases(options.Release, client.Namespace)
	if err != nil {
		return nil, err
	}
	state := client.Observe(ctx, releases)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	steps, refusal := removeLeftovers(ctx, options, client, state)
	if len(steps) > 0 && !options.Journal.DryRun {
		state = client.Observe(ctx, releases)
		refusal = cmp.Or(refusal, ctx.Err())
	}
	r := &report.Report{
		Cluster:  &report.Cluster{Context: client.Context, Server: client.Server(), Version: state.Version},
		Findings: cluster.Judge(state, options.Target, options.Journal.Flags()...),
		Undo:     options.Journal.UndoCommand(options.Program, options.Target.Flags()...),
		Strict:   options.Strict,
		Spell: func(command report.Command, _ report.Machine) string {
			return words.Command(append([]string{options.Program}, command.Args...)...)
		},
	}
	r.LeaveOut()
	for i, finding := range r.Findings {
		if finding.NotMade && finding.Subject != "" && finding.Next == "" && !finding.Remedy.Any() {
			flag := words.Command("--ignore", string(finding.ID)+":"+finding.Subject)
			r.Findings[i].Evidence = append(r.Findings[i].Evidence, words.Sprintf("To accept this without a check, add %s.", flag))
		}
	}
	r.SetChanges(steps)
	return r, refusal
}

// removeLeftovers deletes all that is named, or nothing.
func removeLeftovers(ctx context.Context, options ClusterOptions, client *cluster.Client, state *cluster.State) ([]plan.Step, error) {
	changes, err := cluster.PlanRemoval(state, options.Remove)
	if len(changes) == 0 || options.Journal.DryRun {
		return plan.Steps(changes, plan.Planned), err
	}
	journal, err := options.Journal.open()
	if err != nil {
		return plan.Steps(changes, plan.Failed), err
	}
	defer journal.Close()
	journal.Connect = func(context.Context) (change.Cluster, error) { return client, nil }
	return options.Journal.apply(ctx, journal, changes, Progress{})
}
