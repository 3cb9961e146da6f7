package deps

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/osdetect"
)

// best keeps the packages that dnf likes most, in its order: the native architecture, the newest of each name,
// and none that another of them obsoletes. Names that the node has come first, and outdated packages last.
func (p *pool) best(packages []*Package) []*Package {
	if len(packages) < 2 {
		return packages
	}
	if slices.ContainsFunc(packages, func(q *Package) bool { return !q.anyArch() && p.archOf(q) == p.arch }) {
		packages = filter(packages, func(q *Package) bool { return p.archOf(q) == p.arch })
	}
	packages = slices.SortedStableFunc(slices.Values(packages), func(a, b *Package) int {
		if a.Name != b.Name {
			return strings.Compare(a.Name, b.Name)
		}
		return cmp.Or(Compare(p.Family, b.Version, a.Version), trueFirst(p.onNode[a], p.onNode[b]))
	})
	packages = slices.CompactFunc(packages, func(a, b *Package) bool { return a.Name == b.Name })
	p.effort.spend(20 * len(packages) * len(packages))
	if current := filter(packages, func(old *Package) bool {
		return !slices.ContainsFunc(packages, func(q *Package) bool { return p.replaces(q, old) && !p.replaces(old, q) })
	}); len(current) > 0 { // unless they obsolete each other in a ring
		packages = current
	}
	slices.SortStableFunc(packages, func(a, b *Package) int {
		return cmp.Or(trueFirst(p.installed.Has(a.Name), p.installed.Has(b.Name)), trueFirst(p.outdated(b), p.outdated(a)))
	})
	return packages
}

func (p *pool) outdated(q *Package) bool {
	return !p.onNode[q] && slices.ContainsFunc(p.named(q.Name), func(other *Package) bool {
		return other.Arch == q.Arch && Compare(p.Family, other.Version, q.Version) > 0
	})
}

// successors returns an installed package and those that may take its place.
func (p *pool) successors(old *Package) []*Package {
	found := []*Package{old}
	for _, q := range p.usable(p.named(old.Name)) {
		if !p.onNode[q] && p.supersedes(q, old) {
			found = append(found, q)
		}
	}
	replacers := p.replacers(&p.index.catalog, old)
	if p.Family == osdetect.RPM {
		replacers = append(replacers, p.replacers(&p.installed.catalog, old)...)
	}
	return append(found, filter(replacers, func(q *Package) bool {
		return (p.onNode[q] || !p.isReinstall(q)) && (p.archOf(q) == p.archOf(old) || q.anyArch() || old.anyArch())
	})...)
}

// usable leaves out what yum would not come back to: it tries only the newest match of a name.
func (p *pool) usable(packages []*Package) []*Package {
	if p.manager != Yum || len(packages) < 2 {
		return packages
	}
	p.effort.spend(len(packages) * len(packages))
	return filter(packages, func(q *Package) bool {
		return p.onNode[q] || p.isDowngrade(q) || !slices.ContainsFunc(packages, func(other *Package) bool {
			return p.sameSlot(other, q) && Compare(p.Family, other.Version, q.Version) > 0
		})
	})
}

// addSplits makes the parts of a split package come together: those that obsolete it in the very same words.
func (f *formula) addSplits(old *Package, successors []*Package) {
	var entries []string
	parts := map[string][]*Package{}
	for _, q := range successors {
		for _, entry := range f.split(q.Replaces) {
			if r := f.parse(entry); r.name == old.Name && f.accepts(r, old.self()) {
				entries, parts[entry] = appendNew(entries, entry), append(parts[entry], q)
			}
		}
	}
	for _, entry := range entries {
		for _, leader := range f.best(parts[entry]) {
			versions := filter(parts[entry], func(q *Package) bool { return q.Name == leader.Name })
			for _, q := range parts[entry] {
				if q.Name != leader.Name && !f.onNode[q] && slices.ContainsFunc(f.best(parts[entry]), func(other *Package) bool { return other.Name == q.Name }) {
					f.impose(rule{ruleRequires, q, leader.Name}, oneOf(versions))
				}
			}
		}
	}
}

// addNativeTwin lets a 32-bit package in only with its 64-bit twin, unless there is none or the node does without it.
func (f *formula) addNativeTwin(q *Package) {
	native := func(twin *Package) bool { return GoArch(twin.Arch) == f.arch }
	onNode := f.installed.Named(q.Name)
	if slices.ContainsFunc(f.inImage(q.Name), native) && (len(onNode) == 0 || slices.ContainsFunc(onNode, native)) {
		twins := filter(f.named(q.Name), func(twin *Package) bool { return native(twin) && twin.Version == q.Version })
		f.impose(rule{ruleRequires, q, q.self().String()}, oneOf(twins))
	}
}

// addPreference follows dnf in meeting a requirement with another version of an installed package, even an older one,
// rather than with a new package. The preference is dropped only if there is no solution with it.
func (f *formula) addPreference(requirement *clause) {
	providers := f.side(requirement, true)
	var terms []term
	matters := false
	for _, q := range providers {
		if old := f.predecessor(q); old != nil {
			terms = append(terms, term{pkg: q})
			matters = matters || slices.ContainsFunc(f.successors(old), func(next *Package) bool { return !slices.Contains(providers, next) })
		}
	}
	if matters && len(terms) < len(providers) {
		for _, q := range f.side(requirement, false) {
			terms = append(terms, term{q, true})
		}
		f.offerChoice(f.add(rule{rulePreference, requirement.owner, requirement.text}, terms))
	}
}

// predecessor returns the installed package that one is, or would take the place of.
func (p *pool) predecessor(q *Package) *Package {
	if p.onNode[q] {
		return q
	}
	if old := p.current(q); old != nil && p.supersedes(q, old) {
		return old
	}
	for _, entry := range p.split(q.Replaces) {
		for _, old := range p.installed.Named(p.parse(entry).name) {
			if p.replaces(q, old) {
				return old
			}
		}
	}
	return nil
}
