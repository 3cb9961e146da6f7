package run

import (
	"context"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/fleet"
)

// visitInventory gathers the facts of the inventory's nodes, and takes the packages that it adds.
func (s *session) visitInventory(ctx context.Context) error {
	meter := Stages{Meter: s.progress.Items}
	defer meter.Finish()
	request := fleet.Request{
		Inventory: s.options.Inventory,
		Limit:     s.options.Limit,
		Forks:     int(s.options.Forks),
		Become:    s.options.Become,
		Leftovers: s.manifest.Leftovers,
		Probe:     s.options.probes(),
		JumpHost:  s.manifest.Playbooks.JumpHost,
		Progress:  func(done, total int) { meter.Show(words.Sprintf("Reading the nodes"), int64(done), int64(total)) },
	}
	if inspector := s.surveyor.Inspector; inspector != nil {
		top, err := inspector.Top(ctx)
		if err != nil {
			return err
		}
		request.Bundle = top
	}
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
	for _, note := range result.Notes {
		s.surveyor.InventoryNotes = append(s.surveyor.InventoryNotes, facts.Note(note))
	}
	s.surveyor.Remote = result.Nodes
	s.packages.RPM = result.RPMs
	s.packages.Deb = result.Debs
	return nil
}
