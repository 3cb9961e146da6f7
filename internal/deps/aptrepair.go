package deps

// repair stands in for the pass in which apt mends what marking left broken.
func (a *aptState) repair() {
	for changed := true; changed && !a.effort.spent(); {
		changed = false
		for _, s := range a.brokenSlots() {
			a.contested = true
			if a.broken(s) && !s.fixed {
				changed = s.installing() && s.keep() || s.remove(nil) || changed
			}
		}
	}
}
