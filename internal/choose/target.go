package choose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/ansible/variables"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/manifests"
)

// setup is what the manifest's tables depend on, besides the node.
type setup struct {
	manifest *manifests.Manifest
	release  string
	// defaults are the checkout's.
	defaults variables.Set
	// grouped is false for an inventory without the installer's groups, such as a bare list of hosts.
	grouped bool
}

func newSetup(request Request) setup {
	s := setup{manifest: request.Manifest, release: request.InstallerVersion}
	if request.Bundle != nil && request.Bundle.Playbooks != nil {
		s.release = cmp.Or(s.release, request.Bundle.Playbooks.Release)
		s.defaults = request.Bundle.Playbooks.Defaults
	}
	s.grouped = slices.ContainsFunc(request.Nodes, func(node *facts.Node) bool {
		return node.Host != nil && manifests.Target{Groups: node.Host.Groups}.InAny(s.manifest.Playbooks.Groups)
	})
	return s
}

// placeInTables gives the install its row selector and variables. A release that is not known counts as the newest.
func (s setup) placeInTables(install *Install) {
	var own variables.Set
	install.Target = manifests.Target{OS: install.Node.OS, Release: cmp.Or(s.release, s.manifest.Playbooks.Newest)}
	if host := install.Node.Host; host != nil {
		own = host.Variables
		if s.grouped {
			install.Target.Groups = host.Groups
		}
	}
	install.Variables = variables.Layers{own, s.defaults}
	install.Target.Variable = func(name string) (string, bool) { return s.condition(own, name) }
}

// condition returns a variable of a row's condition. The rows allow for a default that is a template, but not for the inventory's.
func (s setup) condition(own variables.Set, name string) (value string, known bool) {
	found := variables.Layers{own, s.defaults}.Value(name)
	if _, set := own[name]; set || found.Whole {
		return found.Text, found.Whole
	}
	for _, pair := range s.manifest.Playbooks.Defaults {
		if value, named := strings.CutPrefix(pair, name+"="); named {
			return value, true
		}
	}
	return "", true
}

// PassedOver says that the host is in none of the groups that the installer works on.
func (i *Install) PassedOver() bool {
	return i.Planned.Idle || !i.Target.InAny(i.Manifest.Playbooks.Groups)
}

// fromTables returns the packages of the manifest's tables. One that may or may not be asked for is optional.
func (i *Install) fromTables() (required, optional []string) {
	if i.PassedOver() {
		return nil, nil
	}
	table := i.Target.Select(i.Manifest.Packages.Table)
	return table.Names, slices.Concat(table.Maybe, i.Target.Select(i.Manifest.Packages.OptionalTable).Names)
}
