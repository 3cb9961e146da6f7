package deps

import (
	"slices"
)

// Weak dependencies are no part of the verdict, but dnf and apt follow them unless they are told not to.

// addWeakFiles adds the files that dnf would fetch besides the outcome's. dnf drops a weak dependency rather than
// downgrade or remove for it, so all that one can spoil is the download. Conflicts are ignored, so the list may be too long.
func (p *pool) addWeakFiles(outcome []*Package, result *Result) {
	present := make(map[*Package]bool, len(outcome))
	for _, q := range outcome {
		present[q] = true
	}
	queue := filter(outcome, func(q *Package) bool { return !p.onNode[q] })
	add := func(options []*Package) {
		if options = filter(options, func(q *Package) bool { return !p.onNode[q] && !p.isDowngrade(q) }); len(options) > 0 {
			q := p.best(options)[0]
			present[q], queue, result.Files = true, append(queue, q), append(result.Files, q.Path)
		}
	}
	supplements := filter(p.index.packages, func(q *Package) bool { return q.Supplements != "" && !p.installed.Has(q.Name) && p.whyHidden(q) == "" })
	for len(queue) > 0 && !p.effort.spent() {
		for ; len(queue) > 0; queue = queue[1:] {
			for _, entry := range p.split(queue[0].Requires + ListSeparator + queue[0].Recommends) {
				for _, terms := range p.requirement(queue[0], entry) {
					if !holdsAny(terms, present) {
						add(wantedBy(terms))
					}
				}
			}
		}
		for _, q := range supplements {
			if versions := p.named(q.Name); !slices.ContainsFunc(versions, func(other *Package) bool { return present[other] }) && p.newlySupplements(q, present) {
				add(versions)
			}
		}
	}
}

// newlySupplements says that what a package supplements is there now, and was not before.
func (p *pool) newlySupplements(q *Package, present map[*Package]bool) bool {
	for _, entry := range p.split(q.Supplements) {
		c := p.requirement(q, entry)
		holdsWith := func(packages map[*Package]bool) bool {
			return !slices.ContainsFunc(c, func(terms []term) bool { return !holdsAny(terms, packages) })
		}
		if holdsWith(present) && !holdsWith(p.onNode) {
			return true
		}
	}
	return false
}

func holdsAny(terms []term, present map[*Package]bool) bool {
	return slices.ContainsFunc(terms, func(t term) bool { return present[t.pkg] != t.absent })
}

func wantedBy(terms []term) (packages []*Package) {
	for _, t := range terms {
		if !t.absent {
			packages = append(packages, t.pkg)
		}
	}
	return packages
}

// recommendations are a Debian package's, if they are followed.
func (a *aptState) recommendations(q *Package) []dependency {
	if !a.weak || q == nil {
		return nil
	}
	list, known := a.recommended[q]
	if !known {
		list = a.positive(q, q.Recommends)
		a.recommended[q] = list
	}
	return list
}

func (a *aptState) lacksRecommended(s *slot) bool {
	return slices.ContainsFunc(a.recommendations(s.chosen), func(d dependency) bool { return !a.met(d) })
}

// wentWithout says that the installed version had this recommendation too, unmet. apt takes that for the user's wish.
func (a *aptState) wentWithout(s *slot, d dependency) bool {
	earlier := filter(a.recommendations(s.current), func(old dependency) bool {
		return slices.ContainsFunc(old.alternatives, func(option alternative) bool { return option.name == d.alternatives[0].name })
	})
	return len(earlier) > 0 && !slices.ContainsFunc(earlier, func(old dependency) bool {
		return old.names(func(q *Package) bool { return a.onNode[q] })
	})
}
