package run

import (
	"context"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/installer/known"
)

// fleetRequest is how the options say to reach the nodes.
func (o Options) fleetRequest(profile string) (fleet.Request, error) {
	logins, err := known.ReadInventory(o.Inventory, profile)
	request := fleet.Request{Inventory: o.Inventory, Logins: logins, Limit: o.Limit, Forks: int(o.Forks), Become: o.Become}
	if o.AcceptNewHosts {
		request.NewHosts = &fleet.NewHosts{}
	}
	return request, err
}

// metered shows a visit to the nodes under a title.
func metered(request fleet.Request, meter *Stages, title string) fleet.Request {
	request.Progress = func(done, total int) { meter.Show(title, int64(done), int64(total)) }
	return request
}

// openInventory settles how every visit of this run reaches the nodes, and makes the first.
func (s *session) openInventory(ctx context.Context) error {
	var err error
	if s.fleet, err = s.options.fleetRequest(s.manifest.Name); err != nil {
		return err
	}
	s.fleet.Leftovers = s.manifest.Leftovers
	s.fleet.Probe = s.options.probes()
	s.fleet.JumpHost = s.manifest.Playbooks.JumpHost
	if inspector := s.surveyor.Inspector; inspector != nil {
		top, err := inspector.Top(ctx)
		if err != nil {
			return err
		}
		s.fleet.Bundle = top
	}
	return s.visitInventory(ctx)
}

// visitInventory gathers the facts of the inventory's nodes.
func (s *session) visitInventory(ctx context.Context) error {
	meter := Stages{Meter: s.progress.Items}
	defer meter.Finish()
	request := metered(s.fleet, &meter, words.Sprintf("Reading the nodes"))
	var hosts map[string]*facts.Host
	if s.manifest.Playbooks.Format != "" {
		request.TakeHosts = func(listed map[string]*facts.Host) { hosts = listed }
	}
	result, err := fleet.Gather(ctx, request)
	if err != nil {
		return err
	}
	for _, node := range result.Nodes {
		node.FromInventory = true
		node.Host = hosts[node.Name]
	}
	s.surveyor.InventoryNotes = result.Notes
	s.surveyor.Remote = result.Nodes
	return nil
}
