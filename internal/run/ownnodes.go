package run

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// This file is about a run whose nodes come from the bundle's own config or inventory. They are read, and never repaired.

// namesNodes reports whether a flag says which nodes the run is about.
func (o Options) namesNodes() bool { return o.remote() || o.aboutNodesOnly() || o.Arch != "" }

// openWithNodes opens the installer. Unless a flag names the nodes, it returns options that have the bundle's own inventory.
func openWithNodes(ctx context.Context, options Options, manifest *manifests.Manifest, progress Progress) (installer.Installer, Options, error) {
	opened, err := openInstaller(ctx, options, manifest, progress)
	if err != nil || !options.findsNodes || options.namesNodes() {
		return opened, options, err
	}
	candidates, err := opened.Inventories(ctx)
	if err == nil && len(candidates) == 0 && options.Limit == "" {
		return opened, options, nil
	}
	opened.Close()
	switch {
	case err != nil:
		return nil, options, err
	case len(candidates) == 0:
		return nil, options, words.Errorf("--limit selects hosts, but the bundle lists none; name the inventory with -i")
	case len(candidates) > 1:
		for i, path := range candidates {
			candidates[i] = words.Command("-i", options.shortPath(path))
		}
		return nil, options, words.Errorf("the bundle has several inventories; choose one with:\n%s", strings.Join(candidates, "\n"))
	}
	options.Inventory = candidates[0]
	options.ownInventory = true
	opened, err = openInstaller(ctx, options, manifest, progress)
	return opened, options, err
}

// shortPath names a file of the bundle in the way that the user named the bundle.
func (o Options) shortPath(path string) string {
	inside, err := filepath.Rel(o.Bundle, path)
	switch {
	case err != nil:
		return path
	case o.inBundle:
		return inside
	}
	return filepath.Join(o.asTyped(o.Bundle), inside)
}

// repairsBesideNodes reports whether this machine is to be repaired as a node, while the report is about the bundle's own nodes.
func (o Options) repairsBesideNodes() bool { return o.ownInventory && changesNode(o.Repairs) }

func changesNode(repairs report.Repairs) bool {
	repairs.Netaddr = false
	return repairs != report.Repairs{}
}

// repairBesideNodes plans the repairs of this machine, which need a look at it as the only node.
func (s *session) repairBesideNodes(ctx context.Context) (nodeRepairs, error) {
	if !s.options.repairsBesideNodes() {
		return nodeRepairs{}, nil
	}
	install, err := s.thisMachine(ctx)
	if err != nil {
		return nodeRepairs{}, err
	}
	return s.repairNode(ctx, install), nil
}

func (s *session) thisMachine(ctx context.Context) (*choose.Install, error) {
	local := s.surveyor
	local.Remote = nil
	local.NotController = true
	local.WholeController = false
	survey, planned, err := local.Survey(ctx)
	if err != nil {
		return nil, err
	}
	return s.decide(ctx, survey, planned).Installs[0], nil
}

// withOwnInventory returns the options for a printed command, without -i unless the command repairs the nodes.
func withOwnInventory(options Options, rerun report.Rerun) Options {
	if changesNode(rerun.Repairs) && !rerun.ThisMachine {
		options.Inventory = options.shortPath(options.Inventory)
		options.Repairs = report.Repairs{} // those were asked for on this machine only
	} else {
		options.Inventory = ""
	}
	return options
}
