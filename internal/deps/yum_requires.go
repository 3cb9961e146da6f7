package deps

import (
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
)

// processNeed follows _processReq.
func (y *yum) processNeed(n need) step {
	y.working = n.owner
	if y.onNode[n.owner] {
		return y.keepMet(n)
	}
	return y.findProvider(n)
}

// keepMet follows _requiringFromInstalled. When an installed package loses something that it needs,
// yum first tries to update that package, and only then looks for another provider.
func (y *yum) keepMet(n need) step {
	if y.ts.removes(n.owner) {
		return unchanged
	}
	switch y.fateOfProvider(n.relation) {
	case updated:
		sameName := func(m *member) bool { return m.pkg.Name == n.owner.Name }
		rid := func(m *member) bool { return !requiresExactly(m.pkg, n.relation) }
		plainUpdates := y.displaceOlder(y.takeUpdates(n.owner, false))
		if slices.ContainsFunc(filter(plainUpdates, sameName), rid) || slices.ContainsFunc(y.updateInstalled(n.owner), rid) {
			return changed
		}
	case obsoleted:
		successors := incomingOf(y.updateInstalled(n.owner))
		if len(successors) > 0 && every(successors, func(q *Package) bool { return !requiresAnyOf(q, n.relation) }) {
			return changed
		}
	case incoming:
		members := y.updateVersion(n.owner, n.owner)
		removal := y.ts.removal(n.owner)
		if len(members) == 0 || removal == nil {
			break
		}
		if removal.mode == updated && requiresExactly(removal.successor, n.relation) {
			y.findProvider(need{removal.successor, n.relation})
		}
		return changed
	default:
		return y.failNeed(n)
	}
	return y.findProvider(n)
}

// fateOfProvider tells what the transaction does with the package that met a requirement, or else with its name.
// It is zero if the transaction has neither.
func (y *yum) fateOfProvider(r relation) mode {
	var providers []*Package
	switch {
	case y.lostProviders[r] != nil:
		providers = []*Package{y.lostProviders[r]}
	case y.installed.Has(r.name):
		for _, m := range y.ts.byName[r.name] {
			providers = append(providers, m.pkg)
		}
	default:
		providers = filter(y.whatProvides(r), y.isInstalled)
	}
	for _, q := range providers {
		fate := modeOf(y.ts.of(q))
		if fate == 0 {
			fate = modeOf(y.ts.byName[q.Name])
		}
		if fate != 0 {
			y.lostProviders[r] = q
			return fate
		}
	}
	return 0
}

func requiresExactly(q *Package, r relation) bool { return slices.Contains(requirementsOf(q), r) }

func requiresAnyOf(q *Package, r relation) bool {
	return slices.ContainsFunc(requirementsOf(q), func(own relation) bool { return own.name == r.name && yumRangesMeet(own, r) })
}

// findProvider follows _requiringFromTransaction.
func (y *yum) findProvider(n need) step {
	if y.lastProvider != nil && y.provides(y.lastProvider, n.relation) {
		return unchanged
	}
	y.lookUpPaths(n.relation.name)
	providers := filter(y.whatProvides(n.relation), y.worthAdding)
	if len(providers) == 0 {
		return y.failNeed(n)
	}
	if q := first(providers, y.ts.adds); q != nil {
		y.lastProvider = q
		return unchanged
	}
	// What is in the transaction is noted before the updates below change it.
	earlier := slices.Clone(y.ts.members)
	if q := y.providerByUpdate(providers, n.owner); q != nil {
		y.lastProvider = q
		return changed
	}
	best := y.bestProvider(providers, n.owner, n.relation.name)
	if old := first(y.installed.Named(best.Name), func(old *Package) bool { return old.Arch == best.Arch }); old != nil {
		y.addUpdate(best, old)
		y.lastProvider = best
		return changed
	}
	members := y.install(best, &n.relation)
	if len(members) == 0 {
		return y.failNeed(n)
	}
	for _, m := range members {
		y.lastProvider = m.pkg
		if slices.Contains(providers, m.pkg) {
			y.takeBackOlder(m.pkg, earlier)
		}
	}
	return changed
}

// worthAdding rules out a provider that is installed, or of which the node or the transaction has a newer version.
func (y *yum) worthAdding(q *Package) bool {
	switch {
	case y.onNode[q]:
		return false
	case y.installOnly(q):
		return true
	case y.shunsStrayTwins && y.isStrayTwin(q):
		return false
	}
	others := slices.Concat(y.installed.Named(q.Name), y.ts.addedNamed(q.Name))
	return every(others, func(other *Package) bool { return areTwinArches(q.Arch, other.Arch) || !y.isNewer(other, q) })
}

// providerByUpdate tries each provider as an update, and returns the first that comes in that way, or nil.
// So a provider whose name is installed, or that obsoletes something installed, wins whatever its score.
func (y *yum) providerByUpdate(providers []*Package, requirer *Package) *Package {
	var names []string
	for _, q := range providers {
		names = lists.AppendNew(names, q.Name)
	}
	y.effort.spend(len(providers) * len(names))
	newest := y.newestByName(providers)
	var added []*Package
	for _, name := range inDictionaryOrder(names, hashOfText) {
		for _, q := range filter(newest, hasName(name)) {
			added = append(added, incomingOf(y.updateVersion(q, requirer))...)
			if slices.ContainsFunc(added, func(other *Package) bool { return sameBuild(other, q) }) {
				return q
			}
		}
	}
	return nil
}

// takeBackOlder takes back those of some members that are older versions of a package.
func (y *yum) takeBackOlder(q *Package, members []*member) {
	for _, m := range members {
		if m.pkg.Name == q.Name && y.displaces(q, m.pkg) {
			y.ts.takeBack(m.pkg)
		}
	}
}
