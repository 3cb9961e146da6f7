package deps

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// obtainable returns the candidates that would meet a dependency, in the order that apt tries them:
// upgrades before new packages, and otherwise alternative by alternative.
func (a *aptState) obtainable(d dependency) []*Package {
	var found []*Package
	for _, option := range d.alternatives {
		candidates := filter(option.targets, func(q *Package) bool { return a.isCandidate(q) && !a.ruledOut(q) })
		slices.SortStableFunc(candidates, func(x, y *Package) int { return a.compareProviders(option.name, x, y) })
		found = append(found, candidates...)
	}
	slices.SortStableFunc(found, func(x, y *Package) int { return trueFirst(a.slot(x).current != nil, a.slot(y).current != nil) })
	return slices.Compact(found)
}

func (a *aptState) ruledOut(q *Package) bool { return a.slot(q).fixed && a.slot(q).chosen == nil }

func (a *aptState) compareProviders(name string, x, y *Package) int {
	hasTwin := func(q *Package) bool { return q.MultiArch == MultiArchSame && a.installed.Has(q.Name) }
	order := cmp.Or(
		trueFirst(a.slot(x).fixed, a.slot(y).fixed),
		trueFirst(hasTwin(x), hasTwin(y)),
		trueFirst(a.slot(x).current != nil, a.slot(y).current != nil),
		trueFirst(x.Name == name, y.Name == name),
		trueFirst(x.Essential, y.Essential),
		trueFirst(a.archOf(x) == a.arch, a.archOf(y) == a.arch),
		cmp.Compare(x.Priority, y.Priority),
	)
	if order != 0 || !a.ordered {
		return order
	}
	return a.compareOrder(y, x)
}

// compareOrder follows apt's own numbering of packages, which is by their first mention in the index.
func (a *aptState) compareOrder(x, y *Package) int {
	return cmp.Compare(a.index.firstMention(x.Name), a.index.firstMention(y.Name))
}

func (x *Index) firstMention(name string) int {
	if position, mentioned := x.mentions()[name]; mentioned {
		return position
	}
	return math.MaxInt
}

func numberMentions(packages []*Package) map[string]int {
	positions := make(map[string]int, len(packages))
	for _, q := range packages {
		for _, list := range [...]string{q.Name, q.Requires, q.Conflicts, q.Breaks, q.Mentions, q.Replaces, q.Provides} {
			for list != "" {
				var name string
				name, list = cutWhile(strings.TrimLeft(list, ",| \t\n"), func(c byte) bool { return c > ' ' && c != ',' && c != '|' && c != '(' })
				if _, seen := positions[name]; !seen {
					positions[name] = len(positions)
				}
				_, list = cutWhile(list, func(c byte) bool { return c != ',' && c != '|' })
			}
		}
	}
	return positions
}
