package pick

import (
	"slices"

	"github.com/gapready/gapready/internal/deps"
)

// spareUpgrade returns an attempt that leaves these installed siblings as they are. It takes an older build of each
// added package whose newest build needs their upgrade.
func (p *picker) spareUpgrade(best attempt, siblings []*deps.Package) (attempt, bool) {
	upgrades := those(siblings, func(pkg *deps.Package) bool { return p.ranks[pkg] >= newer && p.isInstalled(pkg.Name) })
	if len(upgrades) == 0 {
		return best, false
	}
	o := best.offer.with(upgrades, sibling)
	o.passedOver = slices.Clone(o.passedOver)
	for passedMore := true; passedMore; {
		passedMore = false
		offered := p.offered(o)
		for _, pkg := range best.added {
			builds := offered.Named(pkg.Name)
			if len(builds) > 1 && p.ranks[builds[0]] != inISO && !p.installs(builds[0], offered) {
				o.passedOver = append(o.passedOver, builds[0])
				passedMore = true
			}
		}
	}
	if len(o.passedOver) == len(best.offer.passedOver) {
		return best, false
	}
	spared := p.try(o)
	return spared, spared.servesAsWellAs(best)
}

func (p *picker) isInstalled(name string) bool {
	return slices.ContainsFunc(p.nodes, func(node Node) bool { return len(node.Installed.Named(name)) > 0 })
}

// installs says whether every node can install this very build from the offer.
func (p *picker) installs(build *deps.Package, offered *deps.Index) bool {
	index := offered.Only(func(pkg *deps.Package) bool { return pkg == build || pkg.Name != build.Name })
	return !slices.ContainsFunc(p.nodes, func(node Node) bool {
		request := deps.Request{Manager: node.Request.Manager, Arch: node.Request.Arch, Wanted: []string{build.Name}, Unexplained: true}
		return deps.Resolve(node.Installed, index, request).Verdict != deps.Installable
	})
}
