package deps

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// The points that _compare_providers gives.
const (
	pointsIsUpdate      = 5
	pointsIsInstalled   = 1000
	pointsOutdated      = -1024
	pointsNearerArch    = 5
	pointsSameSource    = 20
	pointsBaseInstalled = 5
	// pointsPerLetter is for a name that starts with at least minCommonPrefix letters of the requirer's.
	pointsPerLetter = 2
	minCommonPrefix = 3
)

// bestProvider returns nil if there are no providers.
func (y *yum) bestProvider(providers []*Package, requirer *Package, capability string) *Package {
	if len(providers) == 0 {
		return nil
	}
	return y.rankProviders(providers, requirer, capability)[0]
}

// rankProviders follows _compare_providers, and puts the best first. The requirer may be nil, and the capability empty.
func (y *yum) rankProviders(providers []*Package, requirer *Package, capability string) []*Package {
	y.effort.spend(50 * len(providers) * len(providers))
	if len(providers) < 2 || y.effort.spent() {
		return providers
	}
	points := map[*Package]int{}
	for _, q := range providers {
		points[q] = y.pointsOnNode(q) + y.pointsAgainst(q, providers, requirer) + y.pointsForKinship(q, requirer)
	}
	leaders := func() []*Package {
		most := slices.Max(slices.Collect(maps.Values(points)))
		return filter(providers, func(q *Package) bool { return points[q] == most })
	}
	for _, q := range y.withNewestOffer(leaders(), capability) {
		points[q]++
	}
	for _, q := range y.withFewestNeeds(leaders()) {
		points[q]++
	}
	for _, q := range leaders() {
		points[q] += 1000 - len(q.Name) // the shortest name wins, but only among the leaders
	}
	return slices.SortedFunc(slices.Values(providers), func(a, b *Package) int {
		return cmp.Or(
			trueFirst(!y.isRuledOutBy(a, requirer), !y.isRuledOutBy(b, requirer)),
			points[b]-points[a],
			compareBuilds(b, a),
		)
	})
}

// pointsOnNode sets a provider against the installed version of its name.
func (y *yum) pointsOnNode(q *Package) int {
	installed := y.installed.Named(q.Name)
	switch {
	case len(installed) == 0:
		return 0
	case y.isNewer(q, installed[0]):
		return pointsIsUpdate
	case y.isNewer(installed[0], q):
		return pointsOutdated
	}
	return pointsIsInstalled
}

// pointsAgainst sets a provider against each of its rivals.
func (y *yum) pointsAgainst(q *Package, providers []*Package, requirer *Package) int {
	arches := []string{y.bestArch}
	if requirer != nil {
		arches = append(arches, requirer.Arch)
	}
	isNewest := y.isNewest(q)
	points := 0
	for _, rival := range providers {
		if rival == q {
			continue
		}
		if !isNewest {
			points += pointsOutdated
		}
		if yumObsoletes(rival, q) {
			points += pointsOutdated
		}
		for _, arch := range arches {
			if y.isNearer(q, rival, arch) {
				points += pointsNearerArch
			}
		}
	}
	return points
}

// isNearer follows _compare_arch_distance.
func (y *yum) isNearer(q, rival *Package, arch string) bool {
	own := archDistance(arch, q.Arch)
	theirs := archDistance(arch, rival.Arch)
	if own == theirs || own == 0 && y.isMultilib() {
		return false
	}
	return theirs == 0 || own < theirs
}

// pointsForKinship is for a provider that belongs with the requirer, or with something installed.
func (y *yum) pointsForKinship(q, requirer *Package) int {
	points := 0
	if y.willHaveName(q.baseName()) {
		points += pointsBaseInstalled
	}
	if requirer == nil {
		return points
	}
	if q.Source != "" && q.Source == requirer.Source {
		points += pointsSameSource
	}
	if common := commonPrefixLength(q.Name, requirer.Name); common >= minCommonPrefix {
		points += pointsPerLetter * common
	}
	return points
}

// baseName is the name of an RPM's source package, whose file is NAME-VERSION-RELEASE.src.rpm.
func (p *Package) baseName() string {
	parts := strings.Split(p.Source, "-")
	if len(parts) < 3 {
		return p.Name
	}
	return strings.Join(parts[:len(parts)-2], "-")
}

// willHaveName follows isPackageInstalled.
func (y *yum) willHaveName(name string) bool {
	if members := y.ts.byName[name]; len(members) > 0 {
		return modeOf(members) == incoming
	}
	return y.installed.Has(name)
}

func commonPrefixLength(a, b string) int {
	length := 0
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// withNewestOffer returns the providers of a capability's newest version, if each of them states exactly one.
func (y *yum) withNewestOffer(providers []*Package, capability string) []*Package {
	versions := map[*Package]string{}
	for _, q := range providers {
		offers := filter(y.offersOf(q)[capability], func(r relation) bool { return r.bound == equal })
		if len(offers) != 1 {
			return nil
		}
		versions[q] = offers[0].version
	}
	newest := slices.MaxFunc(slices.Collect(maps.Values(versions)), y.compare)
	return filter(providers, func(q *Package) bool { return y.compare(versions[q], newest) == 0 })
}

// withFewestNeeds returns the providers that have the fewest requirements which are not yet met.
func (y *yum) withFewestNeeds(providers []*Package) []*Package {
	if len(providers) < 2 {
		return providers
	}
	counts := map[*Package]int{}
	for _, q := range providers {
		counts[q] = len(y.unmetNeeds(q))
	}
	fewest := slices.Min(slices.Collect(maps.Values(counts)))
	return filter(providers, func(q *Package) bool { return counts[q] == fewest })
}

// isRuledOutBy says that the requirer conflicts with a provider, which makes that the last resort.
func (y *yum) isRuledOutBy(q, requirer *Package) bool {
	return requirer != nil && slices.ContainsFunc(relationsOf(requirer.Conflicts), func(r relation) bool { return y.provides(q, r) })
}
