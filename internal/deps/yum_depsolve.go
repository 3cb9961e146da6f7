package deps

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// maxYumLoops is the default of yum's depsolve_loop_limit.
const maxYumLoops = 100

// resolveDeps follows the function of that name. It goes round until no step changes the transaction.
func (y *yum) resolveDeps() {
	due := dueChecks{files: true, conflicts: true}
	for range maxYumLoops {
		for y.resolveRequires(&due) && !y.effort.spent() {
			y.effort.spend(1000)
		}
		if due.files {
			due.files = false
			if y.checkFileRequires() {
				continue
			}
		}
		if !due.conflicts {
			return
		}
		due.conflicts = false
		changed := y.checkConflicts()
		if y.checkObsoletes() {
			changed = true
			due.files = true
			y.lastProvider = nil
		}
		if !changed {
			return
		}
	}
	y.fail(problem{text: words.Sprintf("yum cannot resolve the dependencies, and gives up after %d tries", maxYumLoops)})
}

// dueChecks are the checks of the whole transaction that a change to it has made necessary.
type dueChecks struct{ files, conflicts bool }

// step is how yum fares with one requirement.
type step uint8

const (
	unchanged step = iota
	changed
	missing
)

// resolveRequires follows _resolveRequires, one pass over the unresolved members. It says whether another is needed.
func (y *yum) resolveRequires(due *dueChecks) bool {
	y.lostProviders = map[relation]*Package{}
	again := false
	for _, m := range y.ts.pending() {
		var needs []need
		if y.arrives(m) {
			needs = y.unmetNeeds(m.pkg)
			due.conflicts = true
		} else {
			needs = y.strandedNeeds(m)
			due.files = true
		}
		resolved := true
		for _, n := range needs {
			switch y.processNeed(n) {
			case changed:
				again = true
			case missing:
				resolved = false
			}
		}
		if resolved {
			delete(y.ts.unresolved, m)
		}
	}
	return again
}

// arrives says that a member brings its package to the node, or back to it. A member that was taken back has
// the opposite effect, unless its package has been put in again.
func (y *yum) arrives(m *member) bool {
	inTransaction := len(y.ts.of(m.pkg)) > 0
	return (m.mode == incoming) == inTransaction
}

// unmetNeeds follows _checkInstall.
func (y *yum) unmetNeeds(q *Package) []need {
	requirements := requirementsOf(q)
	y.effort.spend(100 * (1 + len(requirements)))
	slices.Reverse(requirements) // yum-metadata-parser stores them last first
	slices.SortStableFunc(requirements, compareRequirements)
	var needs []need
	for _, r := range requirements {
		if !y.met(r) && !y.provides(q, r) {
			needs = append(needs, need{q, r})
		}
	}
	return needs
}

// narrowestFirst is the order in which yum meets requirements.
var narrowestFirst = []bound{equal, older, older | equal, newer, newer | equal, 0}

// compareRequirements follows _sort_req_key. Among equals a shared library comes last.
func compareRequirements(a, b relation) int {
	isLibrary := func(r relation) bool {
		return strings.HasPrefix(r.name, "lib") && strings.HasSuffix(strings.TrimSuffix(r.name, "(64bit)"), "()")
	}
	return cmp.Or(
		slices.Index(narrowestFirst, a.bound)-slices.Index(narrowestFirst, b.bound),
		trueFirst(!isLibrary(a), !isLibrary(b)),
	)
}

// strandedNeeds follows _checkRemove: it returns the requirements that nothing meets once a package has gone.
func (y *yum) strandedNeeds(m *member) []need {
	var needs []need
	for _, offer := range y.lostOffers(m.pkg, m.successor) {
		for _, n := range y.needsOf(offer) {
			keptUp := m.successor != nil && y.provides(m.successor, n.relation)
			if !keptUp && !y.met(n.relation) {
				needs = append(needs, n)
			}
		}
	}
	return needs
}

// checkFileRequires follows _checkFileRequires, and says whether it changed the transaction.
func (y *yum) checkFileRequires() bool {
	var needs []need
	for _, q := range y.willHaveAll() {
		for _, r := range requirementsOf(q) {
			if !isPath(r.name) {
				continue
			}
			brokenBefore := y.onNode[q] && !slices.ContainsFunc(y.providers(r), y.isInstalled)
			if !brokenBefore && !y.met(r) {
				needs = append(needs, need{q, r})
			}
		}
	}
	again := false
	for _, n := range needs {
		if y.processNeed(n) == changed {
			again = true
		}
	}
	return again
}

// conflict is an entry of a package's Conflicts, and a package that it is aimed at.
type conflict struct {
	owner, victim *Package
	relation      relation
}

// checkConflicts follows _checkConflicts. It stops at the first conflict that an update ends, and says so.
func (y *yum) checkConflicts() bool {
	var conflicts []conflict
	for _, owner := range y.willHaveAll() {
		for _, r := range relationsOf(owner.Conflicts) {
			for _, victim := range filter(y.whatProvides(r), y.willHave) {
				isItself := victim.Name == owner.Name && y.sameVersion(victim, owner)
				alreadyThere := y.onNode[owner] && y.onNode[victim]
				if !isItself && !alreadyThere {
					conflicts = append(conflicts, conflict{owner, victim, r})
				}
			}
		}
	}
	for _, c := range conflicts {
		if y.updateAway(c) {
			return true
		}
		y.failConflict(c)
	}
	return false
}

// updateAway follows _processConflict: it updates either side, and says whether one of them has thus gone.
func (y *yum) updateAway(c conflict) bool {
	sides := []*Package{c.victim, c.owner}
	switch {
	case c.relation.bound.has(older):
		sides = []*Package{c.victim, c.victim, c.owner}
	case c.relation.bound.has(newer):
		sides = []*Package{c.owner, c.victim, c.owner}
	}
	y.working = c.owner
	if y.onNode[c.owner] {
		y.working = c.victim
	}
	before := y.ts.size()
	for _, side := range sides {
		y.updateName(side.Name)
		if y.ts.size() != before && y.ts.removes(side) {
			return true
		}
	}
	return false
}

// checkObsoletes follows _checkObsoletes. It strikes off each incoming package that another obsoletes, and says
// whether there was one.
func (y *yum) checkObsoletes() bool {
	found := false
	for _, obsoleter := range y.willHaveAll() {
		for _, r := range relationsOf(obsoleter.Replaces) {
			for _, q := range y.ts.addedNamed(r.name) {
				if q != obsoleter && yumObsoletes(obsoleter, q) && !yumObsoletes(q, obsoleter) {
					y.ts.takeBack(q)
					y.dropped[q.build()] = obsoleter
					found = true
				}
			}
		}
	}
	return found
}
