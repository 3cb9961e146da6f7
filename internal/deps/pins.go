package deps

import (
	"cmp"
	"slices"
	"strings"
)

// Pin is an entry of apt's preferences that goes by version alone.
type Pin struct {
	// Packages and Version are patterns.
	Packages []string `json:"packages"`
	Version  string   `json:"version"`
	Priority int      `json:"priority"`
}

// apt's own priorities.
const (
	priorityInstalled = 100
	priorityOffered   = 500
	priorityDowngrade = 1000
)

func (p *pool) priority(q *Package) int {
	p.effort.spend(10 * len(p.installed.settings.Pins))
	for _, pin := range p.installed.settings.Pins {
		if slices.ContainsFunc(pin.Packages, func(pattern string) bool { return p.pins(pattern, q) }) && p.matchesForApt(pin.Version, q.Version) {
			return pin.Priority
		}
	}
	if p.onNode[q] && !slices.ContainsFunc(p.inImage(q.Name), func(other *Package) bool { return other.Version == q.Version }) {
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
	if colon := strings.LastIndexByte(pattern, ':'); colon >= 0 && !strings.HasSuffix(pattern, "/") {
		if arch := pattern[colon+1:]; arch != "any" && GoArch(arch) != p.archOf(q) {
			return false
		}
		pattern = pattern[:colon]
	}
	return p.matchesForApt(pattern, name)
}

// outranks says that apt prefers one version of a package to another.
func (p *pool) outranks(a, b *Package) bool {
	return cmp.Or(cmp.Compare(p.priority(a), p.priority(b)), Compare(p.Family, a.Version, b.Version)) > 0
}

// candidate returns the one version of a package that apt would install, which may be the node's own, or nil.
func (p *pool) candidate(q *Package) *Package {
	best := p.current(q)
	for _, other := range p.named(q.Name) {
		if p.sameSlot(other, q) && (best == nil || p.outranks(other, best)) && (!p.isDowngrade(other) || p.priority(other) >= priorityDowngrade) {
			best = other
		}
	}
	return best
}

// hiddenByApt leaves visible at most one version of a package in the image.
func (p *pool) hiddenByApt(q *Package) string {
	const pinned = "is ruled out by the node's apt preferences"
	if p.manager != Apt {
		return ""
	}
	if slices.ContainsFunc(p.installed.settings.Holds, func(held Step) bool { return held.Name == q.Name && cmp.Or(GoArch(held.Arch), p.arch) == p.archOf(q) }) {
		return "is on hold on this node, which does not have it (apt-mark unhold " + q.Name + ")"
	}
	if old := p.current(q); p.priority(q) < 0 || old != nil && p.priority(old) > p.priority(q) {
		return pinned
	}
	earlier := true
	for _, other := range p.inImage(q.Name) {
		switch earlier = earlier && other != q; {
		case !p.sameSlot(other, q) || p.isDowngrade(other) && !p.isDowngrade(q) && p.priority(other) < priorityDowngrade:
		case p.priority(other) > p.priority(q):
			return pinned
		case earlier && p.priority(other) == p.priority(q):
			return "is passed over, since apt takes only the newest version (" + other.Version + ")"
		}
	}
	return ""
}
