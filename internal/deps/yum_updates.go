package deps

import (
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
)

// What updates what, and what obsoletes what, as rpmUtils.updates works it out.

// update is an installed package and the one that `yum update` would put in its place.
type update struct{ old, next *Package }

// updatesOf follows doUpdates, for one name.
func (y *yum) updatesOf(name string) []update {
	installed := y.installed.Named(name)
	if len(installed) == 0 {
		return nil
	}
	var candidates []*Package
	for _, q := range filter(y.inImage(name), y.visible) {
		notOlder := func(other *Package) bool { return other.Arch == q.Arch && !y.isNewer(q, other) }
		if !slices.ContainsFunc(candidates, notOlder) && !slices.ContainsFunc(installed, notOlder) {
			candidates = append(candidates, q)
		}
	}
	// With one package on each side the architecture may change. Otherwise 64-bit and 32-bit go their own ways.
	groups := []func(*Package) bool{func(*Package) bool { return true }}
	if y.isMultilib() && len(installed)+len(candidates) > 2 {
		groups = []func(*Package) bool{y.isNative, func(q *Package) bool { return q.anyArch() || !y.isNative(q) }}
	}
	var updates []update
	for _, inGroup := range groups {
		old := y.newestOfBestArch(filter(installed, inGroup))
		next := y.newestOfBestArch(filter(candidates, inGroup))
		if old == nil || next == nil {
			continue
		}
		if y.isNewer(next, old) && y.dropped[next.build()] == nil {
			updates = lists.AppendNew(updates, update{old, next})
		}
	}
	return updates
}

// newestOfBestArch takes packages of one name, and returns nil for none.
func (y *yum) newestOfBestArch(packages []*Package) *Package {
	if len(packages) == 0 {
		return nil
	}
	return slices.MinFunc(y.newestByName(packages), y.compareArches)
}

// yumObsoletes follows obsoletedBy.
func yumObsoletes(q, old *Package) bool {
	return slices.ContainsFunc(relationsOf(q.Replaces), func(r relation) bool {
		return r.name == old.Name && yumRangesMeet(r, old.self())
	})
}

// obsoletedOnNode follows _find_obsoletees_direct.
func (y *yum) obsoletedOnNode(q *Package) []*Package {
	var found []*Package
	for _, r := range relationsOf(q.Replaces) {
		for _, old := range y.installed.Named(r.name) {
			if yumRangesMeet(r, old.self()) {
				found = lists.AppendNew(found, old)
			}
		}
	}
	y.effort.spend(len(q.Replaces))
	return found
}

// obsoletersOf follows returnObsoletes: only the newest version of a name obsoletes anything.
func (y *yum) obsoletersOf(old *Package) []*Package {
	var found []*Package
	for q := range y.index.replaces().find(old.Name) {
		y.effort.spend(len(q.Replaces))
		if yumObsoletes(q, old) && y.isNewest(q) {
			found = append(found, q)
		}
	}
	return y.inSack(found)
}

// takesOver follows doObsoletes: it returns the installed packages that `yum update` would replace with one.
func (y *yum) takesOver(q *Package) []*Package {
	if q.Replaces == "" || !y.isNewest(q) {
		return nil
	}
	if slices.ContainsFunc(y.installed.Named(q.Name), func(old *Package) bool { return !y.isNewer(q, old) }) {
		return nil
	}
	builds := y.newestByName(y.available(q.Name))
	return filter(y.obsoletedOnNode(q), func(old *Package) bool {
		fitsBetter := func(twin *Package) bool { return twin.Arch == old.Arch && twin.Replaces != "" }
		return old.Arch == q.Arch || !slices.ContainsFunc(builds, fitsBetter)
	})
}

// nextObsoleter follows _pkg2obspkg. Of several names it takes the first, in the order of a Python dictionary.
func (y *yum) nextObsoleter(old *Package) *Package {
	obsoleters := filter(y.obsoletersOf(old), func(q *Package) bool {
		return q.Name != old.Name || y.isNewer(q, old)
	})
	if sameWidth := filter(obsoleters, func(q *Package) bool { return !areTwinArches(q.Arch, old.Arch) }); len(sameWidth) > 0 {
		obsoleters = sameWidth
	}
	if len(obsoleters) == 0 {
		return nil
	}
	obsoleters = inDictionaryOrder(obsoleters, hashOfBuild)
	return slices.MinFunc(filter(obsoleters, hasName(obsoleters[0].Name)), func(a, b *Package) int {
		fromOld := archDistance(old.Arch, a.Arch) - archDistance(old.Arch, b.Arch)
		bothFit := archDistance(old.Arch, a.Arch) > 0 && archDistance(old.Arch, b.Arch) > 0
		if bothFit && fromOld != 0 {
			return fromOld
		}
		return y.compareArches(a, b)
	})
}

// finalObsoleter follows _test_loop to the end of a chain of obsoletes. It returns nil for no chain, or for a ring.
func (y *yum) finalObsoleter(old *Package) *Package {
	var last *Package
	seen := map[*Package]bool{}
	for next := y.nextObsoleter(old); next != nil; next = y.nextObsoleter(next) {
		if seen[next] || y.effort.spent() {
			return nil
		}
		seen[next] = true
		last = next
	}
	return last
}
