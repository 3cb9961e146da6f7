// Package gather does all the observing. It changes nothing, needs no root, and runs nothing from the bundle.
// What it cannot read becomes a fact of its own, not an error.
package gather

import (
	"context"
	"slices"
	"sync"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer/kubekey"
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
	// Installer reads the installer's own files.
	Installer *kubekey.Reader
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

// Survey looks at everything. It fails only on a bundle that cannot be judged at all, or when ctx ends.
func (s *Surveyor) Survey(ctx context.Context) (facts.Survey, error) {
	look := s.surveyLocal
	if s.Remote != nil {
		look = s.surveyRemote
	}
	survey, err := look(ctx)
	survey.Journal = ownJournal(ctx, s.StateDir)
	if ctx.Err() != nil {
		return facts.Survey{}, ctx.Err()
	}
	return survey, err
}

func (s *Surveyor) surveyRemote(ctx context.Context) (facts.Survey, error) {
	for _, node := range s.Remote {
		node.Remote = true
	}
	slices.SortFunc(s.Remote, func(a, b *facts.Node) int { return facts.CompareNames(a.Name, b.Name) })
	survey := facts.Survey{Nodes: s.Remote, InventoryNotes: s.InventoryNotes, Limited: s.Limited}
	if err := s.inspect(ctx, &survey, func() []*facts.Node { return s.Remote }); err != nil {
		return survey, err
	}
	if s.WholeController || s.ControllerRequired {
		survey.Controller = s.controller(ctx, survey.Bundle)
	}
	return survey, nil
}

func (s *Surveyor) surveyLocal(ctx context.Context) (facts.Survey, error) {
	// The release is known at once, so the bundle is read while rpm is still answering.
	early := identify(s.Root, s.Arch)
	observed := make(chan *facts.Node, 1)
	go func() { observed <- observe(ctx, s.Root, s.Arch, s.Manifest) }()
	whole := sync.OnceValue(func() []*facts.Node { return []*facts.Node{<-observed} })
	survey := facts.Survey{Nodes: []*facts.Node{early}}
	err := s.inspect(ctx, &survey, whole)
	if err == nil {
		survey.Controller = s.controller(ctx, survey.Bundle)
	}
	node := whole()[0]
	survey.Nodes[0] = node
	if s.Probe {
		Probe(ctx, node)
	}
	if err == nil && node.OS != early.OS { // its packages told another arch
		err = s.inspect(ctx, &survey, whole)
	}
	if err == nil && s.Inspector != nil {
		s.Inspector.findMissingFiles(ctx, survey.Bundle, node)
		findRefused(ctx, node, survey.Bundle)
		s.Inspector.findDeniedToApt(survey.Bundle, node)
	}
	return survey, err
}

// inspect needs only the systems of the survey's nodes. whole waits for their packages too, which a large bundle calls for.
func (s *Surveyor) inspect(ctx context.Context, survey *facts.Survey, whole func() []*facts.Node) error {
	seen, err := s.Installer.Observe(ctx, survey.Nodes)
	survey.Install = seen.Install
	if err == nil && s.Inspector != nil {
		survey.Bundle, err = s.Inspector.inspect(ctx, survey.Nodes, whole, seen)
	}
	return err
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
