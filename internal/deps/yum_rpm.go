package deps

import (
	"slices"
)

// What rpm 4.11 makes of the transaction that yum hands it.

// outcome returns the packages that the node ends up with. yum hands rpm only the incoming ones,
// and rpm finds out for itself what they replace, in rpmtsAddInstallElement.
func (y *yum) outcome() []*Package {
	added := filter(y.ts.added(), func(q *Package) bool { return !y.isReinstall(q) })
	erased := map[*Package]bool{}
	for _, q := range added {
		if y.installOnly(q) {
			continue
		}
		for _, old := range y.installed.Named(q.Name) {
			erased[old] = erased[old] || !areTwinArches(q.Arch, old.Arch)
		}
		for _, r := range relationsOf(q.Replaces) {
			for _, old := range y.installed.Named(r.name) {
				erased[old] = erased[old] || old.Name != q.Name && names(r, old)
			}
		}
	}
	return append(filter(y.installed.packages, func(old *Package) bool { return !erased[old] }), added...)
}

// checkAsRPM follows rpmtsCheck. It checks every relation of a new package. Of a package that stays, it checks those
// that bear the name of something that comes or goes, whether or not they held before.
func (y *yum) checkAsRPM() {
	outcome := y.outcome()
	stays := setOf(outcome)
	gone := filter(y.installed.packages, func(old *Package) bool { return !stays[old] })
	c := rpmCheck{yum: y, stays: stays, coming: y.namesOffered(filter(outcome, y.isNew)), going: y.namesOffered(gone)}
	for _, old := range gone {
		for _, path := range splitAt(old.Files, "\n") {
			c.going[path] = true
		}
	}
	for _, q := range outcome {
		c.checkRequires(q)
		c.checkConflictsOf(q)
		c.checkObsoletesOf(q)
	}
}

type rpmCheck struct {
	*yum
	// stays is the outcome, and coming and going the names that the new and the erased packages offer.
	stays         map[*Package]bool
	coming, going map[string]bool
}

func (c rpmCheck) inOutcome(q *Package) bool { return c.stays[q] }

func (c rpmCheck) checkRequires(q *Package) {
	for _, r := range requirementsOf(q) {
		checked := c.isNew(q) || c.going[r.name]
		if checked && !slices.ContainsFunc(c.providers(r), c.inOutcome) {
			c.failNeedInRPM(need{q, r})
		}
	}
}

func (c rpmCheck) checkConflictsOf(q *Package) {
	for _, r := range relationsOf(q.Conflicts) {
		if c.isNew(q) || c.coming[r.name] {
			for _, victim := range filter(c.victims(q, r), c.inOutcome) {
				c.failConflict(conflict{q, victim, r})
			}
		}
	}
}

func (c rpmCheck) checkObsoletesOf(q *Package) {
	for _, r := range relationsOf(q.Replaces) {
		for _, victim := range filter(c.named(r.name), c.inOutcome) {
			involvesNew := c.isNew(q) || c.isNew(victim)
			if involvesNew && victim.Name != q.Name && names(r, victim) {
				c.fail(problem{text: c.chain(q).obsoletes(c.chain(victim))})
			}
		}
	}
}

// namesOffered returns the names of all that some packages provide.
func (y *yum) namesOffered(packages []*Package) map[string]bool {
	offered := map[string]bool{}
	for _, q := range packages {
		for name := range y.offersOf(q) {
			offered[name] = true
		}
	}
	return offered
}
