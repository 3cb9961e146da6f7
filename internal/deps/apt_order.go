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

// compareProviders follows apt's CompareProviders.
func (a *aptState) compareProviders(name string, x, y *Package) int {
	hasTwin := func(q *Package) bool { return q.MultiArch == MultiArchSame && a.installed.Has(q.Name) }
	order := cmp.Or(
		trueFirst(a.slot(x).fixed, a.slot(y).fixed),
		trueFirst(hasTwin(x), hasTwin(y)),
		trueFirst(a.slot(x).current != nil, a.slot(y).current != nil),
		trueFirst(x.Name == name, y.Name == name),
		trueFirst(x.Essential, y.Essential),
		trueFirst(a.isNative(x), a.isNative(y)),
		cmp.Compare(x.Priority, y.Priority),
	)
	if order != 0 {
		return order
	}
	return a.compareOrder(y, x)
}

// compareOrder follows apt's own numbering of packages, which is by their first mention in the index.
func (a *aptState) compareOrder(x, y *Package) int {
	ofX := a.firstMention(x.Name)
	ofY := a.firstMention(y.Name)
	return cmp.Or(cmp.Compare(ofX.entry, ofY.entry), cmp.Compare(ofX.offset, ofY.offset))
}

// mention is a place in the index.
type mention struct{ entry, offset int }

func (a *aptState) firstMention(name string) mention {
	found, known := a.mentions[name]
	if !known {
		a.effort.spend(a.index.Len())
		found = findMention(a.index.packages, name)
		a.mentions[name] = found
	}
	return found
}

// findMention places a name that is never mentioned after all others.
func findMention(packages []*Package, name string) mention {
	for i, q := range packages {
		text := q.Mentions
		if text == "" {
			text = strings.Join([]string{q.Name, q.Requires, q.Conflicts, q.Breaks, q.Replaces, q.Provides}, ListSeparator)
		}
		if offset := indexOfName(text, name); offset >= 0 {
			return mention{i, offset}
		}
	}
	return mention{entry: len(packages)}
}

// indexOfName finds a name as a whole word.
func indexOfName(text, name string) int {
	isEdge := func(at int) bool { return at < 0 || at == len(text) || strings.IndexByte(" \t\n,|(", text[at]) >= 0 }
	for from := 0; from < len(text); from++ {
		offset := strings.Index(text[from:], name)
		if offset < 0 {
			break
		}
		from += offset
		if isEdge(from-1) && isEdge(from+len(name)) {
			return from
		}
	}
	return -1
}
