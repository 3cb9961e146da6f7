package deps

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
)

// best keeps the packages that dnf likes most, in its order, as libsolv's policy_filter_unwanted does.
// Names that the node has come first, and outdated packages last.
func (p *pool) best(packages []*Package) []*Package {
	if len(packages) < 2 {
		return packages
	}
	packages = p.withoutObsoleted(p.newestOfEachName(p.ofBestArch(packages)))
	slices.SortStableFunc(packages, func(a, b *Package) int {
		return cmp.Or(
			trueFirst(p.installed.Has(a.Name), p.installed.Has(b.Name)),
			trueFirst(!p.outdated(a), !p.outdated(b)),
		)
	})
	return packages
}

// ofBestArch follows prune_to_best_arch.
func (p *pool) ofBestArch(packages []*Package) []*Package {
	if slices.ContainsFunc(packages, func(q *Package) bool { return !q.anyArch() && p.isNative(q) }) {
		return filter(packages, p.isNative)
	}
	return packages
}

// newestOfEachName follows prune_to_best_version. Its list is a new one, in the order of names.
func (p *pool) newestOfEachName(packages []*Package) []*Package {
	packages = slices.SortedStableFunc(slices.Values(packages), func(a, b *Package) int {
		if a.Name != b.Name {
			return strings.Compare(a.Name, b.Name)
		}
		return cmp.Or(p.compare(b.Version, a.Version), trueFirst(p.onNode[a], p.onNode[b]))
	})
	return slices.CompactFunc(packages, func(a, b *Package) bool { return a.Name == b.Name })
}

// withoutObsoleted follows prune_obsoleted.
func (p *pool) withoutObsoleted(packages []*Package) []*Package {
	p.effort.spend(20 * len(packages) * len(packages))
	kept := filter(packages, func(old *Package) bool {
		return !slices.ContainsFunc(packages, func(q *Package) bool { return p.replaces(q, old) && !p.replaces(old, q) })
	})
	if len(kept) == 0 { // they obsolete each other in a ring
		return packages
	}
	return kept
}

// outdated says that a newer build of a new package is to be had.
func (p *pool) outdated(q *Package) bool {
	return p.isNew(q) && slices.ContainsFunc(p.named(q.Name), func(other *Package) bool {
		return other.Arch == q.Arch && p.isNewer(other, q)
	})
}

// addSplits makes the parts of a split package come together: those that obsolete it in the very same words.
func (f *formula) addSplits(old *Package, successors []*Package) {
	var entries []string
	parts := map[string][]*Package{}
	for _, q := range successors {
		for _, entry := range f.split(q.Replaces) {
			if names(f.parse(entry), old) {
				entries = lists.AppendNew(entries, entry)
				parts[entry] = append(parts[entry], q)
			}
		}
	}
	for _, entry := range entries {
		f.bindParts(parts[entry])
	}
}

// bindParts makes each part of a split package need each of the others, in any version.
func (f *formula) bindParts(parts []*Package) {
	leaders := f.best(parts)
	for _, leader := range leaders {
		versions := filter(parts, hasName(leader.Name))
		for _, q := range filter(parts, f.isNew) {
			if q.Name != leader.Name && slices.ContainsFunc(leaders, hasName(q.Name)) {
				f.impose(rule{ruleRequires, q, leader.Name}, oneOf(versions))
			}
		}
	}
}

func hasName(name string) func(*Package) bool {
	return func(q *Package) bool { return q.Name == name }
}

// addNativeTwin lets a 32-bit package in only with its 64-bit twin, unless there is none or the node does without it.
func (f *formula) addNativeTwin(q *Package) {
	native := func(twin *Package) bool { return GoArch(twin.Arch) == f.arch }
	onNode := f.installed.Named(q.Name)
	doesWithout := len(onNode) > 0 && !slices.ContainsFunc(onNode, native)
	if doesWithout || !slices.ContainsFunc(f.inImage(q.Name), native) {
		return
	}
	twins := filter(f.named(q.Name), func(twin *Package) bool { return native(twin) && twin.Version == q.Version })
	f.impose(rule{ruleRequires, q, q.self().String()}, oneOf(twins))
}

// addPreference follows libsolv's choice rules: dnf meets a requirement with another version of an installed package,
// even an older one, rather than with a new package. The preference is dropped only if there is no solution with it.
func (f *formula) addPreference(requirement *clause) {
	providers := f.calledFor(requirement)
	provides := func(q *Package) bool { return slices.Contains(providers, q) }
	var terms []term
	matters := false
	for _, q := range providers {
		old := f.predecessor(q)
		if old == nil {
			continue
		}
		terms = append(terms, present(q))
		matters = matters || !every(f.successors(old), provides)
	}
	if !matters || len(terms) == len(providers) {
		return
	}
	for _, q := range f.ruledOut(requirement) {
		terms = append(terms, absent(q))
	}
	f.offerChoice(f.add(rule{rulePreference, requirement.owner, requirement.text}, terms))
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
