package choose

import (
	"cmp"
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/manifests"
)

// PassedOver says that the installer leaves the host alone.
func (i *Install) PassedOver() bool { return i.Planned.Idle }

// GetsNoPackages says that the installer leaves the host's packages and sources alone.
func (i *Install) GetsNoPackages() bool { return i.Planned.Idle || i.Planned.NoPackages }

// listPackages sets what the installer asks for: what its plan says, and the profile's lists unless the plan has them all.
func (i *Install) listPackages(request Request) {
	system, packages := i.Node.OS, i.Manifest.Packages
	if i.Planned.ListsAllPackages {
		packages = manifests.Packages{}
	}
	release := cmp.Or(request.InstallerVersion, request.Plan.Release)
	required, maybe := manifests.Select(packages.Table, system, release)
	optional, _ := manifests.Select(packages.OptionalTable, system, release)
	added, maybeAdded := manifests.Select(packages.UnjudgedTable, system, release)
	i.Required = lists.AppendNew(nil, slices.Concat(packages.Required.For(system.Family), required, i.Planned.Packages, request.Packages.For(system.Family))...)
	notRequired := func(names ...[]string) []string {
		return slices.DeleteFunc(lists.AppendNew(nil, slices.Concat(names...)...), func(name string) bool { return slices.Contains(i.Required, name) })
	}
	i.Optional = notRequired(packages.Optional.For(system.Family), optional, i.Planned.OptionalPackages)
	i.Undecided = notRequired(maybe, added, maybeAdded)
}
