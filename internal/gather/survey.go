// Package gather does all the observing. It changes nothing, needs no root, and runs nothing from the bundle.
// What it cannot read becomes a fact of its own, not an error.
package gather

import (
	"context"
	"slices"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// Surveyor observes the nodes, the bundle and the controller of one run, as often as it is asked.
type Surveyor struct {
	Manifest *manifests.Manifest
	// Root and Arch describe the one local node, unless there are Remote nodes.
	Root   rootfs.Root
	Arch   string
	Remote []*facts.Node
	// Inspector is nil with --node-only.
	Inspector *Inspector
	// StateDir is the folder of the journal, if the user named one.
	StateDir string
	// Installer is asked for its plan once the nodes are known.
	Installer installer.Installer
	// InventoryNotes are what the visit to the Remote nodes showed.
	InventoryNotes []facts.Note
	// Limited is set when they are only some hosts of an inventory.
	Limited bool
	// ControllerRequired is set when this machine must run Ansible.
	ControllerRequired bool
	// WholeController has Ansible tried and the bundle's copies of netaddr read, whatever the installer needs.
	WholeController bool
	// NotController is set when this machine is known to be only a node.
	NotController bool
	// Probe has the local node's internal sources tried.
	Probe bool
}

// Survey looks at everything, and asks the installer what it will do. It fails only on a bundle that cannot be checked at all,
// or when ctx ends.
func (s *Surveyor) Survey(ctx context.Context) (facts.Survey, *installer.Plan, error) {
	look := s.surveyLocal
	if s.Remote != nil {
		look = s.surveyRemote
	}
	var survey facts.Survey
	plan, err := look(ctx, &survey)
	survey.Journal = ownJournal(ctx, s.StateDir)
	if ctx.Err() != nil {
		return facts.Survey{}, nil, ctx.Err()
	}
	return survey, plan, err
}

func (s *Surveyor) surveyRemote(ctx context.Context, survey *facts.Survey) (*installer.Plan, error) {
	for _, node := range s.Remote {
		node.Remote = true
	}
	slices.SortFunc(s.Remote, func(a, b *facts.Node) int { return facts.CompareNames(a.Name, b.Name) })
	*survey = facts.Survey{Nodes: s.Remote, InventoryNotes: s.InventoryNotes, Limited: s.Limited}
	plan, err := s.inspect(ctx, survey)
	if err != nil {
		return nil, err
	}
	if s.WholeController || s.ControllerRequired {
		survey.Controller = s.controller(ctx, survey.Bundle, plan)
	}
	return plan, nil
}

func (s *Surveyor) surveyLocal(ctx context.Context, survey *facts.Survey) (*installer.Plan, error) {
	observed := make(chan *facts.Node, 1)
	go func() { observed <- observe(ctx, s.Root, s.Arch, s.Manifest) }()
	if s.Inspector != nil {
		// The release is known at once, so the ISOs are read while rpm is still answering.
		s.Inspector.readAhead(ctx, identify(s.Root, s.Arch))
	}
	node := <-observed
	survey.Nodes = []*facts.Node{node}
	if s.Probe {
		Probe(ctx, node)
	}
	plan, err := s.inspect(ctx, survey)
	if err != nil {
		return nil, err
	}
	survey.Controller = s.controller(ctx, survey.Bundle, plan)
	if s.Inspector != nil {
		s.Inspector.findMissingFiles(ctx, survey.Bundle, node)
		findRefused(ctx, node, survey.Bundle)
		s.Inspector.findDeniedToApt(survey.Bundle, node)
	}
	return plan, nil
}

// inspect asks the installer for its plan, and then looks at the ISOs that the plan needs.
func (s *Surveyor) inspect(ctx context.Context, survey *facts.Survey) (*installer.Plan, error) {
	plan, err := s.Installer.Plan(ctx, survey.Nodes)
	if err == nil && s.Inspector != nil {
		survey.Bundle, err = s.Inspector.inspect(ctx, survey.Nodes, plan)
	}
	return plan, err
}

// systemsOf returns each known system of the nodes once.
func systemsOf(nodes []*facts.Node) (systems []osdetect.Release) {
	seen := map[osdetect.Release]bool{}
	for _, node := range nodes {
		if node.OS.ID != "" && !seen[node.OS] {
			seen[node.OS] = true
			systems = append(systems, node.OS)
		}
	}
	return systems
}
