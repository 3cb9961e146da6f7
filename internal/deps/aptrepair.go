package deps

import "slices"

// repair stands in for the pass in which apt mends what marking left broken. It upgrades whatever is broken,
// and removes what a wanted package conflicts with.
// If that is not enough apt improvises, by scores and in an order that no index shows, and nearly always fails or
// removes something. So what follows is only a likely end, and improvised says so.
func (a *aptState) repair(wanted []*Package) {
	for upgraded := true; upgraded; {
		upgraded = false
		for _, s := range a.brokenSlots() {
			upgraded = !s.installing() && a.broken(s) && a.choose(s) && s.installing() || upgraded
		}
	}
	for _, q := range wanted {
		for _, d := range a.unmet(a.slot(q)) {
			for _, victim := range d.alternatives[0].targets {
				if s := a.slot(victim); d.negative && s.current == victim && s.chosen == victim && s.candidate == victim {
					s.remove(q)
				}
			}
		}
	}
	for changed := true; changed && !a.effort.spent(); {
		changed = false
		// New packages give way before installed ones.
		broken := a.brokenSlots()
		slices.SortStableFunc(broken, func(x, y *slot) int { return trueFirst(x.installing(), y.installing()) })
		for _, s := range broken {
			if a.broken(s) && a.improvised == "" {
				a.improvised = a.describe(s)
			}
			changed = a.broken(s) && (s.installing() && s.keep() || s.remove(nil)) || changed
		}
	}
}
