package pick

import (
	"context"
	"slices"

	"github.com/gapready/gapready/internal/deps"
)

// rank is how much a package disturbs. Lower is better.
type rank int

const (
	inISO rank = iota
	// fillsGap has a name that the ISO lacks. It is a sibling, or else the nodes lack the name too.
	fillsGap
	// sibling was built together with a package that a node has, and would be taken in place of the ISO's version.
	sibling
	// newer would be taken in place of the ISO's version or a node's, and no source has a sibling of that name.
	newer
	// pastSibling is newer than a sibling of its name.
	pastSibling
	// downgrade is older than what every node has, and is never offered.
	downgrade
)

func rankAll(all, iso *deps.Index, nodes []Node) map[*deps.Package]rank {
	family := all.Family()
	var states []*deps.Installed
	installed := map[string]bool{}
	for _, node := range nodes {
		states = append(states, node.Installed)
		for _, pkg := range node.Installed.Packages() {
			installed[pkg.Name] = true
		}
	}
	siblings := deps.NewSiblings(family, states)
	newestSibling := map[string]string{}
	for _, pkg := range all.Packages() {
		known, hasSibling := newestSibling[pkg.Name]
		if siblings.Has(pkg) && (!hasSibling || deps.Compare(family, pkg.Version, known) > 0) {
			newestSibling[pkg.Name] = pkg.Version
		}
	}
	ranks := make(map[*deps.Package]rank, all.Len())
	for _, pkg := range all.Packages() {
		versionsInISO := iso.Named(pkg.Name)
		siblingVersion, hasSibling := newestSibling[pkg.Name]
		switch {
		case slices.Contains(versionsInISO, pkg):
			ranks[pkg] = inISO
		case installed[pkg.Name] && downgradesAll(pkg, nodes):
			ranks[pkg] = downgrade
		case hasSibling && deps.Compare(family, pkg.Version, siblingVersion) > 0:
			ranks[pkg] = pastSibling
		case hasSibling && len(versionsInISO) > 0:
			ranks[pkg] = sibling
		case hasSibling:
			ranks[pkg] = fillsGap
		case installed[pkg.Name] || len(versionsInISO) > 0:
			ranks[pkg] = newer
		default:
			ranks[pkg] = fillsGap
		}
	}
	return ranks
}

func downgradesAll(pkg *deps.Package, nodes []Node) bool {
	for _, node := range nodes {
		versions := node.Installed.Named(pkg.Name)
		if len(versions) == 0 {
			return false
		}
		oldest := versions[len(versions)-1]
		if deps.Compare(node.Installed.Family(), pkg.Version, oldest.Version) >= 0 {
			return false
		}
	}
	return true
}

// lessen tries each set of siblings in a good attempt at a lower rank, until none can be lowered.
// One pass is not enough, since a library can go back only after the program that needed its newest version.
func (p *picker) lessen(ctx context.Context, best attempt) attempt {
	for changed := true; changed; {
		changed = false
		for _, siblings := range p.bySiblings(best.added) {
			if ctx.Err() != nil {
				return best
			}
			if better, found := p.lower(best, siblings); found {
				best = better
				changed = true
			}
		}
	}
	return best
}

func (p *picker) bySiblings(packages []*deps.Package) [][]*deps.Package {
	var sets [][]*deps.Package
	position := map[deps.Origin]int{}
	for _, pkg := range packages {
		origin := pkg.Origin(p.all.Family())
		if _, seen := position[origin]; !seen {
			position[origin] = len(sets)
			sets = append(sets, nil)
		}
		sets[position[origin]] = append(sets[position[origin]], pkg)
	}
	return sets
}

// lower returns an attempt that does with less than these siblings.
func (p *picker) lower(best attempt, siblings []*deps.Package) (attempt, bool) {
	siblings = those(siblings, func(pkg *deps.Package) bool { return slices.Contains(best.added, pkg) })
	for limit := fillsGap; limit < pastSibling; limit++ {
		above := those(siblings, func(pkg *deps.Package) bool { return p.ranks[pkg] > limit })
		if len(above) == 0 {
			break
		}
		lower := p.try(best.offer.with(above, limit))
		if lower.servesAsWellAs(best) {
			return lower, true
		}
	}
	if spared, found := p.spareUpgrade(best, siblings); found {
		return spared, true
	}
	// The manager may have preferred these to an alternative that the ISO has. A weak dependency is not questioned.
	needed := those(siblings, func(pkg *deps.Package) bool { return best.needed[pkg.Path] })
	if len(needed) == 0 || p.withoutISO {
		return best, false
	}
	without := best.offer.with(needed, inISO)
	without.only = best.added
	lower := p.try(without)
	lower.offer.only = nil
	return lower, lower.servesAsWellAs(best)
}

// servesAsWellAs says that every node installs, and that none loses an optional package.
func (a attempt) servesAsWellAs(other attempt) bool {
	return len(a.failures) == 0 && a.absentOptional <= other.absentOptional
}

func those(packages []*deps.Package, keep func(*deps.Package) bool) []*deps.Package {
	return slices.DeleteFunc(slices.Clone(packages), func(pkg *deps.Package) bool { return !keep(pkg) })
}
