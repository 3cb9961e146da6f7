package deps

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// apt's own priorities.
const (
	priorityInstalled = 100
	priorityOffered   = 500
	priorityDowngrade = 1000
)

// priority follows pkgPolicy::GetPriority.
func (p *pool) priority(q *Package) int {
	p.effort.spend(10 * len(p.installed.settings.Pins))
	for _, pin := range p.installed.settings.Pins {
		named := slices.ContainsFunc(pin.Packages, func(pattern string) bool { return p.pins(pattern, q) })
		if named && p.matchesForApt(pin.Version, q.Version) {
			return pin.Priority
		}
	}
	sameVersion := func(other *Package) bool { return other.Version == q.Version }
	if p.onNode[q] && !slices.ContainsFunc(p.inImage(q.Name), sameVersion) {
		return priorityInstalled
	}
	return priorityOffered
}

// pins says that one word of a pin's Package field, [src:]NAME[:ARCH], means a package.
func (p *pool) pins(pattern string, q *Package) bool {
	name := q.Name
	pattern, bySource := strings.CutPrefix(pattern, "src:")
	if bySource {
		name, _ = q.source()
	}
	colon := strings.LastIndexByte(pattern, ':')
	if colon >= 0 && !strings.HasSuffix(pattern, "/") {
		arch := pattern[colon+1:]
		if arch != "any" && GoArch(arch) != p.archOf(q) {
			return false
		}
		pattern = pattern[:colon]
	}
	return p.matchesForApt(pattern, name)
}

// outranks says that apt prefers one version of a package to another.
func (p *pool) outranks(a, b *Package) bool {
	return cmp.Or(cmp.Compare(p.priority(a), p.priority(b)), p.compare(a.Version, b.Version)) > 0
}

// barredDowngrade says that a version is older than the node's, and not pinned high enough for apt to go back to it.
func (p *pool) barredDowngrade(q *Package) bool {
	return p.isDowngrade(q) && p.priority(q) < priorityDowngrade
}

// candidate returns the one version of a package that apt would install, which may be the node's own, or nil.
// It follows pkgPolicy::GetCandidateVer.
func (p *pool) candidate(q *Package) *Package {
	best := p.current(q)
	for _, other := range p.named(q.Name) {
		if !p.sameSlot(other, q) {
			continue
		}
		better := best == nil || p.outranks(other, best)
		if better && !p.barredDowngrade(other) {
			best = other
		}
	}
	return best
}

// hiddenFromApt leaves visible at most one version of a package in the ISO.
func (p *pool) hiddenFromApt(q *Package) hiding {
	holds := func(held Step) bool { return held.Name == q.Name && cmp.Or(GoArch(held.Arch), p.arch) == p.archOf(q) }
	if slices.ContainsFunc(p.installed.settings.Holds, holds) {
		return hiding{reason: hiddenByHold}
	}
	priority := p.priority(q)
	old := p.current(q)
	if priority < 0 || old != nil && p.priority(old) > priority {
		return hiding{reason: hiddenByPin}
	}
	versions := p.inImage(q.Name)
	position := slices.Index(versions, q)
	for i, other := range versions {
		switch {
		case !p.sameSlot(other, q):
		case p.barredDowngrade(other) && !p.isDowngrade(q):
		case p.priority(other) > priority:
			return hiding{reason: hiddenByPin}
		case i < position && p.priority(other) == priority:
			return hiding{hiddenByNewer, other.Version}
		}
	}
	return hiding{}
}

// AptMatcher returns the test of a pattern in apt's settings: a glob, or a regular expression between slashes.
// Both ignore case.
func AptMatcher(pattern string) func(text string) bool {
	last := len(pattern) - 1
	if last > 0 && pattern[0] == '/' && pattern[last] == '/' {
		if expression, err := regexp.Compile("(?i)" + pattern[1:last]); err == nil {
			return expression.MatchString
		}
	}
	glob := []string{strings.ToLower(pattern)}
	return func(text string) bool { return matchesAny(glob, strings.ToLower(text)) }
}

func (p *pool) matchesForApt(pattern, text string) bool {
	if p.matchers[pattern] == nil {
		p.matchers[pattern] = AptMatcher(pattern)
	}
	p.effort.spend(len(pattern))
	return p.matchers[pattern](text)
}
