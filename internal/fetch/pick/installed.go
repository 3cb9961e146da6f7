package pick

import (
	"slices"

	"github.com/gapready/gapready/internal/deps"
)

// Installed returns the sources' copies of the wanted packages that every node already has in that version or a newer one.
// An installer opens its ISO even when the nodes lack nothing, and these make one that changes nothing.
func Installed(nodes []Node, sources []*deps.Index) []*deps.Package {
	all := deps.Merge(nodes[0].Installed.Family(), sources...)
	var found []*deps.Package
	for _, name := range slices.Compact(slices.Sorted(slices.Values(nodes[0].Request.Wanted))) {
		versions := all.Named(name)
		if i := slices.IndexFunc(versions, func(pkg *deps.Package) bool { return upgradesNone(pkg, nodes) }); i >= 0 {
			found = append(found, versions[i])
		}
	}
	return found
}

func upgradesNone(pkg *deps.Package, nodes []Node) bool {
	for _, node := range nodes {
		versions := node.Installed.Named(pkg.Name)
		if len(versions) == 0 || deps.Compare(node.Installed.Family(), pkg.Version, versions[0].Version) > 0 {
			return false
		}
	}
	return true
}
