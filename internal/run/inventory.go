package run

import (
	"context"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/installer/known"
)

// fleetRequest is how the options say to reach the nodes.
func (o Options) fleetRequest(profile string) (fleet.Request, error) {
	logins, err := known.ReadInventory(o.Inventory, profile)
	if err != nil {
		return fleet.Request{}, err
	}
	stateDir, err := o.Journal.Dir()
	return fleet.Request{
		Inventory: o.Inventory, Logins: logins, Limit: o.Limit, Forks: int(o.Forks), Become: o.Become, AcceptNewHosts: o.AcceptNewHosts,
		StateDir: stateDir, ExtraVars: o.ExtraVars, VaultPasswordFile: o.VaultPasswordFile,
	}, err
}

// nodeProgress shows a visit to the nodes under a title.
func nodeProgress(progress Progress, title string) (show fleet.Progress, finish func()) {
	meter := &Stages{Meter: progress.Items}
	return func(done, total int) { meter.Show(title, int64(done), int64(total)) }, meter.Finish
}

// openInventory settles how every visit of this run reaches the nodes, and makes the first.
func (s *session) openInventory(ctx context.Context) error {
	request, err := s.options.fleetRequest(s.manifest.Name)
	if err != nil {
		return err
	}
	request.Leftovers = s.manifest.Leftovers
	request.Probe = s.options.probes()
	request.JumpHost = known.JumpHost(s.manifest.Name)
	if inspector := s.surveyor.Inspector; inspector != nil {
		if request.Bundle, err = inspector.Top(ctx); err != nil {
			return err
		}
	}
	if s.fleet, err = fleet.Open(ctx, request); err != nil {
		return err
	}
	if err = s.visitInventory(ctx); err != nil {
		s.fleet.Close()
		s.fleet = nil
	}
	return err
}

// visitInventory gathers the facts of the inventory's nodes.
func (s *session) visitInventory(ctx context.Context) error {
	show, finish := nodeProgress(s.progress, words.Sprintf("Reading the nodes"))
	defer finish()
	result, err := s.fleet.Gather(ctx, show)
	if err != nil {
		return err
	}
	s.surveyor.InventoryNotes = result.Notes
	s.surveyor.Remote = result.Nodes
	return nil
}
