package deps

import (
	"cmp"
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
)

// The sack is yum's word for the packages that its repositories offer.

// inSack keeps the packages of the ISO that yum sees, and one copy of each.
func (y *yum) inSack(packages []*Package) []*Package {
	y.effort.spend(10 * len(packages))
	var found []*Package
	seen := map[build]bool{}
	for _, q := range packages {
		if y.visible(q) && y.dropped[q.build()] == nil && !seen[q.build()] {
			seen[q.build()] = true
			found = append(found, q)
		}
	}
	return found
}

// available returns the sack's packages of one name, the newest first.
func (y *yum) available(name string) []*Package { return y.inSack(y.inImage(name)) }

// newestByName follows packagesNewestByName: it keeps the newest version of each name, in all its architectures.
func (y *yum) newestByName(packages []*Package) []*Package {
	newest := map[string]*Package{}
	for _, q := range packages {
		if newest[q.Name] == nil || y.isNewer(q, newest[q.Name]) {
			newest[q.Name] = q
		}
	}
	return filter(packages, func(q *Package) bool { return !y.isNewer(newest[q.Name], q) })
}

// isNewest says that the ISO has no later version of a package's name.
func (y *yum) isNewest(q *Package) bool {
	versions := y.available(q.Name)
	return len(versions) > 0 && y.sameVersion(q, versions[0])
}

func (y *yum) sameVersion(a, b *Package) bool { return y.compare(a.Version, b.Version) == 0 }

// yumRangesMeet follows rangeCompare. Where one side has no release, yum drops the other's too, which rpm does not.
func yumRangesMeet(a, b relation) bool {
	if a.bound == 0 || b.bound == 0 {
		return true
	}
	x := splitVersion(a.version)
	y := splitVersion(b.version)
	order := cmp.Or(compareNumbers(x.epoch, y.epoch), compareRPMPart(x.upstream, y.upstream))
	if order == 0 && x.release != "" && y.release != "" {
		order = compareRPMPart(x.release, y.release)
	}
	if order == 0 {
		return a.bound.has(b.bound)
	}
	return a.bound.has(boundOf(-order)) || b.bound.has(boundOf(order))
}

// relationsOf parses one of an RPM's lists.
func relationsOf(list string) []relation {
	var relations []relation
	for _, entry := range rpmSyntax.split(list) {
		relations = append(relations, rpmSyntax.parse(entry))
	}
	return relations
}

// requirementsOf leaves out rich dependencies, which checkRichDependencies reports.
func requirementsOf(q *Package) []relation {
	return filter(relationsOf(q.Requires), func(r relation) bool { return !isRich(r.name) })
}

// offersOf returns what a package provides, itself included, by name.
func (y *yum) offersOf(q *Package) map[string][]relation {
	offers := y.offers[q]
	if offers == nil {
		offers = map[string][]relation{q.Name: {q.self()}}
		for _, r := range relationsOf(q.Provides) {
			offers[r.name] = lists.AppendNew(offers[r.name], r)
		}
		y.effort.spend(10 * len(offers))
		y.offers[q] = offers
	}
	return offers
}

// provides follows checkPrco, which leaves files out.
func (y *yum) provides(q *Package, r relation) bool {
	return slices.ContainsFunc(y.offersOf(q)[r.name], func(offer relation) bool { return yumRangesMeet(r, offer) })
}

// whatProvides returns the installed packages that meet a relation, and then the other builds in the sack that do.
func (y *yum) whatProvides(r relation) []*Package {
	found := y.providers(r)
	if r.bound != 0 && !isPath(r.name) {
		found = filter(found, func(q *Package) bool { return y.provides(q, r) })
	}
	offered := filter(found, func(q *Package) bool { return y.isNew(q) && !y.isReinstall(q) })
	return append(filter(found, y.isInstalled), y.inSack(offered)...)
}

// met follows TransactionData.getProvides: it says whether a relation is met once the transaction has run.
func (y *yum) met(r relation) bool {
	if slices.ContainsFunc(y.whatProvides(r), y.willHave) {
		return true
	}
	y.lookUpPaths(r.name)
	return false
}

// need is one requirement of one package.
type need struct {
	owner    *Package
	relation relation
}

// needsOf follows TransactionData.getRequires: it returns the requirements that will stand, and that an offer meets.
func (y *yum) needsOf(offer relation) []need {
	if y.requirers == nil {
		y.requirers = map[string][]need{}
		for _, q := range slices.Concat(y.installed.packages, y.ts.added()) {
			y.indexRequirements(q)
		}
	}
	y.effort.spend(10 * (1 + len(y.requirers[offer.name])))
	return filter(y.requirers[offer.name], func(n need) bool { return y.willHave(n.owner) && yumRangesMeet(offer, n.relation) })
}

// indexRequirements does nothing until needsOf is first called, which an install that replaces nothing never does.
func (y *yum) indexRequirements(q *Package) {
	if y.requirers == nil {
		return
	}
	for _, r := range requirementsOf(q) {
		y.requirers[r.name] = append(y.requirers[r.name], need{q, r})
	}
}

// lostOffers returns what one package provides and another does not, word for word, in the order of names.
func (y *yum) lostOffers(old, successor *Package) []relation {
	var lost []relation
	for _, offer := range lists.AppendNew(relationsOf(old.Provides), old.self()) {
		if successor == nil || !slices.Contains(y.offersOf(successor)[offer.name], offer) {
			lost = append(lost, offer)
		}
	}
	slices.SortStableFunc(lost, func(a, b relation) int { return cmp.Compare(a.name, b.name) })
	return lost
}
