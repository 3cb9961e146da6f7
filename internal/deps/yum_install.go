package deps

import (
	"slices"
	"strings"
)

// How one package gets into the transaction. Each function returns the members that yum reports as its result.

// install follows the second half of install. If the package is meant to meet a requirement, that is given.
func (y *yum) install(q *Package, required *relation) []*member {
	if y.ts.adds(q) {
		return y.ts.of(q)
	}
	installed := y.installed.Named(q.Name)
	if y.isUpgrade(q, installed) {
		return y.updateTo(q)
	}
	if !y.archIsFree(q) {
		return nil
	}
	if obsoleter := y.finalObsoleter(q); obsoleter != nil {
		return y.installInstead(obsoleter, q, required)
	}
	sameArch := filter(installed, func(old *Package) bool { return old.Arch == q.Arch })
	copyOnNode := first(sameArch, func(old *Package) bool { return y.sameVersion(old, q) })
	if copyOnNode != nil && !y.ts.removes(copyOnNode) {
		return nil
	}
	slotIsTaken := len(sameArch) > 0 && !slices.ContainsFunc(sameArch, y.ts.removes)
	if slotIsTaken && !y.installOnly(q) {
		return y.updateTo(q)
	}
	if copyOnNode != nil {
		y.ts.takeBack(copyOnNode)
	}
	for _, old := range y.obsoletedOnNode(q) {
		y.addObsoleted(old, q)
	}
	return []*member{y.addIncoming(q)}
}

// installInstead installs the obsoleter of a package, unless the node has one already or it does not meet the requirement.
func (y *yum) installInstead(obsoleter, q *Package, required *relation) []*member {
	if slices.ContainsFunc(y.installed.Named(obsoleter.Name), func(old *Package) bool { return yumObsoletes(old, q) }) {
		return nil
	}
	if required != nil && !y.standsIn(obsoleter, *required) {
		return nil
	}
	return y.install(obsoleter, nil)
}

// standsIn follows provides_for, with the requirement as _requiringFromTransaction garbles it on the way: a version
// of three characters is read as an epoch, a version and a release, and any other becomes part of the name.
func (y *yum) standsIn(obsoleter *Package, r relation) bool {
	switch len(r.version) {
	case 0:
		return slices.ContainsFunc(y.whatProvides(r), func(q *Package) bool { return sameBuild(q, obsoleter) })
	case 3:
		characters := strings.Split(r.version, "")
		r.version = characters[0] + ":" + characters[1] + "-" + characters[len(characters)-1]
		return y.provides(obsoleter, r)
	}
	return false
}

// isUpgrade follows _install_is_upgrade.
func (y *yum) isUpgrade(q *Package, installed []*Package) bool {
	return slices.ContainsFunc(installed, func(old *Package) bool { return y.displaces(q, old) })
}

// displaces follows _does_this_update, for two packages of one name.
func (y *yum) displaces(q, old *Package) bool {
	return y.isNewer(q, old) && !areTwinArches(q.Arch, old.Arch) && !y.installOnly(q)
}

// archIsFree follows _valid_install_arch: the same version is not there for an architecture that is no twin.
func (y *yum) archIsFree(q *Package) bool {
	others := slices.Concat(y.installed.Named(q.Name), y.ts.addedNamed(q.Name))
	return every(others, func(other *Package) bool {
		return other.Arch == q.Arch || areTwinArches(other.Arch, q.Arch) || !y.sameVersion(other, q)
	})
}

// updateName follows update, given a name: it updates what is installed, and failing that it tries what is available.
func (y *yum) updateName(name string) []*member {
	return y.updateMatching(name, func(*Package) bool { return true }, nil)
}

// updateVersion follows update, given the name and version of a package. So it takes in that package's twin.
func (y *yum) updateVersion(q, requirer *Package) []*member {
	return y.updateMatching(q.Name, func(other *Package) bool { return y.sameVersion(other, q) }, requirer)
}

func (y *yum) updateMatching(name string, matches func(*Package) bool, requirer *Package) []*member {
	if installed := filter(y.installed.Named(name), matches); len(installed) > 0 {
		return y.updateInstalled(installed...)
	}
	return y.updateTo(y.rankProviders(filter(y.available(name), matches), requirer, "")...)
}

// updateInstalled follows update, given installed packages.
func (y *yum) updateInstalled(installed ...*Package) []*member {
	var members []*member
	for _, old := range installed {
		for _, q := range y.obsoletersOf(old) {
			if slices.Contains(y.takesOver(q), old) {
				members = append(members, y.install(q, nil)...)
			}
		}
	}
	for _, old := range installed {
		members = append(members, y.takeUpdates(old, true)...)
	}
	return y.displaceOlder(members)
}

// takeUpdates puts in the newest version of an installed package. One that obsoletes something is taken only if asked.
func (y *yum) takeUpdates(old *Package, mayObsolete bool) []*member {
	var members []*member
	for _, u := range y.updatesOf(old.Name) {
		obsoletees := y.takesOver(u.next)
		switch {
		case u.old != old || y.ts.obsoletes(old):
		case len(obsoletees) == 0:
			members = append(members, y.redoUpdate(u))
		case mayObsolete:
			members = append(members, y.addUpdate(u.next, old))
		}
	}
	return members
}

// redoUpdate puts in an update in place of whatever the transaction did with the installed package.
func (y *yum) redoUpdate(u update) *member {
	if y.ts.removes(u.old) {
		y.ts.takeBack(u.old)
	}
	return y.addUpdate(u.next, u.old)
}

// updateTo follows update, given available packages. It adds those that obsolete or update something installed.
func (y *yum) updateTo(available ...*Package) []*member {
	y.effort.spend(1000)
	if y.effort.spent() {
		return nil
	}
	var members []*member
	for _, q := range available {
		for _, old := range y.takesOver(q) {
			members = append(members, y.addIncoming(q))
			if !y.ts.obsoletes(old) {
				members = append(members, y.addObsoleted(old, q))
			}
		}
	}
	for _, q := range available {
		if !y.archIsFree(q) {
			continue
		}
		if obsoleter := y.finalObsoleter(q); obsoleter != nil {
			members = append(members, y.updateTo(obsoleter)...)
		} else {
			members = append(members, y.updateWith(q)...)
		}
	}
	return y.displaceOlder(members)
}

// updateWith puts a package in the place of its installed versions, whether or not it is the newest.
func (y *yum) updateWith(q *Package) []*member {
	var members []*member
	isOpen := func(old *Package) bool {
		if y.ts.obsoletes(old) {
			return false
		}
		outdone, consequences := y.outdoUpdate(old, q)
		members = append(members, consequences...)
		return outdone
	}
	for _, u := range y.updatesOf(q.Name) {
		if sameBuild(u.next, q) && isOpen(u.old) {
			members = append(members, y.redoUpdate(u))
		}
	}
	sameArch := filter(y.installed.Named(q.Name), func(old *Package) bool { return old.Arch == q.Arch })
	if len(sameArch) > 0 && y.installOnly(q) {
		sameArch = sameArch[:1]
	}
	for _, old := range sameArch {
		if isOpen(old) && y.isNewer(q, old) {
			members = append(members, y.addUpdate(q, old))
		}
	}
	return members
}

// outdoUpdate follows _newer_update_in_trans. It takes back an update of an installed package that is older than q,
// and fails if there is one that is not.
func (y *yum) outdoUpdate(old, q *Package) (outdone bool, consequences []*member) {
	m := y.ts.find(old, updated)
	if m == nil {
		return true, nil
	}
	if !y.isNewer(q, m.successor) {
		return false, nil
	}
	if y.ts.adds(m.successor) {
		y.ts.takeBack(m.successor)
		consequences = y.updateDependents(m.successor, q)
	}
	y.ts.takeBack(old)
	return true, consequences
}

// updateDependents follows _check_new_update_provides: what needs the update that was taken back must be updated too.
func (y *yum) updateDependents(takenBack, q *Package) []*member {
	var members []*member
	for _, offer := range y.lostOffers(takenBack, q) {
		for _, n := range y.needsOf(offer) {
			if y.provides(q, n.relation) {
				continue
			}
			newest := first(y.available(n.owner.Name), func(other *Package) bool { return other.Arch == n.owner.Arch })
			if newest == nil { // yum stops here with "No Package Matching"
				y.failNeed(n)
				continue
			}
			members = append(members, y.updateTo(newest)...)
		}
	}
	return members
}

// displaceOlder follows the end of update, where the incoming packages push out every older one of their names.
func (y *yum) displaceOlder(members []*member) []*member {
	y.effort.spend(100 * (1 + len(members)))
	for _, q := range incomingOf(members) {
		for _, old := range y.installed.Named(q.Name) {
			if y.displaces(q, old) {
				y.addUpdated(old, q)
			}
		}
	}
	return members
}
