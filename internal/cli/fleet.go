package cli

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/report"
)

// fleetFlags is -i and what is passed on to Ansible.
type fleetFlags struct {
	inventory, limit string
	forks            uint16
	become           bool
}

func (f *fleetFlags) define(flags *pflag.FlagSet) {
	flags.StringVarP(&f.inventory, "inventory", "i", "", "judge the nodes in `FILE`, an Ansible inventory or a KubeKey config, not this machine")
	flags.StringVar(&f.limit, "limit", "", "with -i, only the hosts and groups in `PATTERN`")
	flags.Uint16Var(&f.forks, "forks", 0, "with -i, read `N` nodes at a time (default: as Ansible is set)")
	flags.BoolVar(&f.become, "become", false, "with -i, become root on the nodes")
}

// gather sets the judge's remote nodes, and the packages that the inventory adds. It does nothing without -i.
func (f *fleetFlags) gather(ctx context.Context, env *environment, j *judge) error {
	if f.inventory == "" {
		if *f != (fleetFlags{}) {
			return errors.New("--limit, --forks and --become are passed on to Ansible, so they need -i")
		}
		return nil
	}
	var add func(int64)
	finish := func() {}
	request := fleet.Request{
		Inventory: f.inventory, Limit: f.limit, Forks: int(f.forks), Become: f.become, Leftovers: j.input.Manifest.Leftovers,
		Progress: func(done, total int) {
			if done == 0 {
				add, finish = env.meter("Reading the nodes", int64(total))
			} else if add != nil {
				add(1)
			}
		},
	}
	if inspector := j.surveyor.Inspector; inspector != nil {
		request.Bundle = inspector.Top()
	}
	result, err := fleet.Gather(ctx, request)
	finish()
	j.surveyor.Remote, j.input.Packages.RPM, j.input.Packages.Deb = result.Nodes, result.RPMs, result.Debs
	for _, note := range result.Notes {
		j.input.Remarks = append(j.input.Remarks, report.Finding{ID: report.NodeReachable, Status: report.Warn, Subject: note.File, Summary: note.Text})
	}
	return err
}
