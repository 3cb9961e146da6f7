package deps

import "slices"

// repair stands in for the pass in which apt mends what marking left broken. It begins by upgrading whatever is broken.
// If that is not enough apt improvises, by scores and in an order that no index shows, and nearly always fails or
// removes something. So what follows is only a likely end, and improvised says so.
func (a *aptState) repair() {
	for upgraded := true; upgraded; {
		upgraded = false
		for _, s := range a.brokenSlots() {
			a.contested = true
			upgraded = !s.installing() && a.broken(s) && a.choose(s) && s.installing() || upgraded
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
