package deps

import (
	"cmp"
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
	if order != 0 {
		return order
	}
	return a.compareOrder(y, x)
}

// compareOrder follows apt's own numbering of packages, which is by their first mention in the index.
func (a *aptState) compareOrder(x, y *Package) int {
	return slices.Compare(a.firstMention(x.Name), a.firstMention(y.Name))
}

// firstMention returns the number of an entry, and an offset in it.
func (a *aptState) firstMention(name string) []int {
	if a.mentions[name] == nil {
		a.effort.spend(a.index.Len())
		a.mentions[name] = []int{a.index.Len()}
		for i, q := range a.index.packages {
			text := q.Mentions
			if text == "" {
				text = strings.Join([]string{q.Name, q.Requires, q.Conflicts, q.Breaks, q.Replaces, q.Provides}, ListSeparator)
			}
			if offset := indexOfName(text, name); offset >= 0 {
				a.mentions[name] = []int{i, offset}
				break
			}
		}
	}
	return a.mentions[name]
}

func indexOfName(text, name string) int {
	isEdge := func(at int) bool { return at < 0 || at == len(text) || strings.IndexByte(" \t\n,|(", text[at]) >= 0 }
	for from := 0; from < len(text); from++ {
		offset := strings.Index(text[from:], name)
		if offset < 0 {
			break
		}
		if from += offset; isEdge(from-1) && isEdge(from+len(name)) {
			return from
		}
	}
	return -1
}
