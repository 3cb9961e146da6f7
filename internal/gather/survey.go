// Package gather does all the observing. It changes nothing, needs no root, and runs nothing from the bundle.
// What it cannot read becomes a fact of its own, not an error.
package gather

import (
	"context"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/facts"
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
	// AskController is set when the user said that this machine must run Ansible.
	AskController bool
	// Serve is set when an image is to become a package source of the local node, and Extract when by a copy.
	Serve, Extract bool
}

// Survey looks at everything. It fails only on a bundle that cannot be judged at all, or when ctx ends.
func (s *Surveyor) Survey(ctx context.Context) (facts.Survey, error) {
	survey := facts.Survey{Nodes: s.Remote}
	local := make(chan *facts.Node, 1)
	if s.Remote == nil {
		// The release is known at once, so the bundle is read while rpm is still answering.
		survey.Nodes = []*facts.Node{identify(s.Root, s.Arch)}
		go func() { local <- observe(ctx, s.Root, s.Arch, s.Manifest) }()
	}
	err := s.inspect(ctx, &survey)
	if err == nil && (s.Remote == nil || s.AskController) {
		survey.Controller = Controller(ctx, ControllerRequest{s.Root, s.Manifest, survey.Bundle, s.AskController})
	}
	if s.Remote == nil {
		early := survey.Nodes[0]
		survey.Nodes[0] = <-local
		if err == nil && survey.Nodes[0].OS != early.OS {
			err = s.inspect(ctx, &survey)
		}
		if err == nil && s.Inspector != nil {
			s.Inspector.findMissingFiles(ctx, survey.Bundle, survey.Nodes[0])
		}
		if err == nil && s.Serve && survey.Nodes[0].System.Manager != "" {
			s.Inspector.readServing(ctx, survey.Bundle, survey.Nodes[0], s.Extract)
		}
	}
	if ctx.Err() != nil {
		return facts.Survey{}, ctx.Err()
	}
	return survey, err
}

func (s *Surveyor) inspect(ctx context.Context, survey *facts.Survey) (err error) {
	if s.Inspector == nil {
		return nil
	}
	var systems []osdetect.Release
	seen := map[osdetect.Release]bool{}
	for _, node := range survey.Nodes {
		if node.OS.ID != "" && !seen[node.OS] {
			seen[node.OS], systems = true, append(systems, node.OS)
		}
	}
	survey.Bundle, err = s.Inspector.inspect(ctx, systems)
	return err
}
