package run

import (
	"context"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/fleet"
)

// fleetRequest is how the options say to reach the nodes.
func (o Options) fleetRequest() fleet.Request {
	request := fleet.Request{Inventory: o.Inventory, Limit: o.Limit, Forks: int(o.Forks), Become: o.Become}
	if o.AcceptNewHosts {
		request.NewHosts = &fleet.NewHosts{}
	}
	return request
}

// metered shows a visit to the nodes under a title.
func metered(request fleet.Request, meter *Stages, title string) fleet.Request {
	request.Progress = func(done, total int) { meter.Show(title, int64(done), int64(total)) }
	return request
}

// openInventory settles how every visit of this run reaches the nodes, and makes the first.
func (s *session) openInventory(ctx context.Context) error {
	s.fleet = s.options.fleetRequest()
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

// visitInventory gathers the facts of the inventory's nodes, and takes the packages that it adds.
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
	s.surveyor.InventoryNotes = nil
	for _, note := range result.Notes {
		s.surveyor.InventoryNotes = append(s.surveyor.InventoryNotes, facts.Note(note))
	}
	s.surveyor.Remote = result.Nodes
	configured := s.surveyor.Installer.Packages()
	s.packages.RPM = slices.Concat(configured.RPM, result.RPMs)
	s.packages.Deb = slices.Concat(configured.Deb, result.Debs)
	return nil
}
