package deps

import "slices"

// repair stands in for pkgProblemResolver, the pass in which apt mends what marking left broken.
func (a *aptState) repair(wanted []*Package) {
	a.upgradeBroken()
	for _, q := range wanted {
		a.removeVictims(q)
	}
	a.improvise()
}

func (a *aptState) upgradeBroken() {
	for upgraded := true; upgraded; {
		upgraded = false
		for _, s := range a.brokenSlots() {
			if s.installing() || !a.broken(s) {
				continue
			}
			if a.choose(s) && s.installing() {
				upgraded = true
			}
		}
	}
}

// removeVictims removes what a wanted package conflicts with, where there is no other version to go to.
func (a *aptState) removeVictims(wanted *Package) {
	for _, d := range a.unmet(a.slot(wanted)) {
		for _, victim := range d.alternatives[0].targets {
			s := a.slot(victim)
			stuck := s.current == victim && s.chosen == victim && s.candidate == victim
			if d.negative && stuck {
				s.remove(wanted)
			}
		}
	}
}

// improvise drops whatever is still broken. apt itself goes by scores, in an order that no index shows, and nearly
// always fails or removes something. So this is only a likely end, and improvised says so.
func (a *aptState) improvise() {
	for changed := true; changed && !a.effort.spent(); {
		changed = false
		// New packages give way before installed ones.
		broken := a.brokenSlots()
		slices.SortStableFunc(broken, func(x, y *slot) int { return trueFirst(x.installing(), y.installing()) })
		for _, s := range broken {
			if !a.broken(s) {
				continue
			}
			if a.improvised == "" {
				a.improvised = a.describe(s)
			}
			takenBack := s.installing() && s.keep()
			if takenBack || s.remove(nil) {
				changed = true
			}
		}
	}
}
