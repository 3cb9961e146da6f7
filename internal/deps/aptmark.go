package deps

import (
	"cmp"
	"slices"
	"strings"
)

// maxMarkDepth is where apt itself gives up on a chain of dependencies.
const maxMarkDepth = 3000

// movable says that apt may install or upgrade a package that the request does not name.
func (s *slot) movable() bool {
	return s.installing() || !s.fixed && (s.current == nil || !s.current.Held)
}

func (s *slot) removable() bool {
	return s.removing() || !s.fixed && (s.current == nil || !s.current.Held && !s.current.Essential)
}

func (s *slot) remove(evictor *Package) bool {
	if !s.removable() {
		return false
	}
	s.chosen, s.evictor = nil, evictor
	return true
}

// keep takes back an install, an upgrade or a removal.
func (s *slot) keep() bool {
	if !s.fixed {
		s.chosen = s.current
	}
	return s.chosen == s.current
}

// admits says whether apt would consider the candidate at all.
func (a *aptState) admits(s *slot) bool {
	settled := s.fixed && s.chosen == s.current && s.candidate == s.current
	if s.candidate == nil || !settled && !s.movable() {
		return false
	}
	if s.installing() || s.candidate == s.current || s.candidate.MultiArch != MultiArchSame {
		return true
	}
	return !slices.ContainsFunc(a.installed.Named(s.candidate.Name), func(twin *Package) bool {
		next := a.slot(twin).candidate
		return a.slot(twin) != s && next != nil && next != twin && next.MultiArch == MultiArchSame && next.Version != s.candidate.Version
	})
}

// choose takes the candidate without looking at its dependencies.
func (a *aptState) choose(s *slot) bool {
	if !a.admits(s) {
		return false
	}
	s.chosen = s.candidate
	return true
}

// install takes the candidate and marks what it needs.
func (a *aptState) install(s *slot) bool {
	if !a.admits(s) || a.depth > maxMarkDepth || a.effort.spent() {
		return false
	}
	if !s.fixed && !a.broken(s) && !a.lacksRecommended(s) && (s.candidate == s.current || s.installing()) {
		s.chosen = s.candidate
		return true
	}
	a.depth++
	marked := a.mark(s)
	a.depth--
	return marked
}

// marking is the work on one package. If it is certain to be installed, apt carries on past a failure and
// treats what follows from it as certain too. Otherwise apt drops it at the first failure, though not what it marked on the way.
type marking struct {
	*aptState
	pkg             *Package
	certain, failed bool
	// upgrades are installed packages that must be upgraded or else go, and evictions those that must go.
	upgrades, evictions []*slot
}

func (m *marking) check(ok bool) { m.failed = m.failed || !ok }

func (m *marking) stopped() bool { return m.failed && !m.certain }

func (a *aptState) mark(s *slot) bool {
	hopeless := func(d dependency) bool { return !d.negative && !a.met(d) && !d.names(a.isCandidate) }
	if s.candidate == nil || s.candidate != s.current && slices.ContainsFunc(a.dependencies(s.candidate), hopeless) {
		if !s.fixed {
			a.abandon(s)
		}
		return false
	}
	m := marking{aptState: a, pkg: s.candidate, certain: s.fixed}
	open := filter(a.dependencies(m.pkg), func(d dependency) bool { return m.certain || !a.met(d) })
	recommended := filter(a.recommendations(m.pkg), func(d dependency) bool { return m.certain || !a.met(d) })
	for _, d := range open {
		if d.negative && !m.stopped() {
			m.clear(d.alternatives[0].targets)
		}
	}
	if m.stopped() {
		return false
	}
	m.findStranded(s)
	s.chosen, s.fixed = m.pkg, true
	m.upgradeSiblings()
	m.upgradeOrRemove()
	for _, d := range open {
		if !d.negative && !m.stopped() {
			m.check(m.satisfy(d))
		}
	}
	for _, d := range recommended {
		if !m.stopped() && !m.met(d) && !m.wentWithout(s, d) {
			m.installOne(d, false)
		}
	}
	for _, victim := range m.evictions {
		m.check(m.stopped() || victim.remove(m.pkg))
	}
	if s.fixed = m.certain; m.stopped() {
		s.chosen, s.candidate = s.current, s.current
	}
	return !m.failed
}

// abandon gives up on a candidate. If it had been chosen, apt goes on as if what it provides were still there.
func (a *aptState) abandon(s *slot) {
	var others []*slot
	if s.installing() {
		others = filter(a.slots, func(other *slot) bool { return other != s && other.chosen != nil })
	}
	for _, other := range others {
		for _, d := range a.dependencies(other.chosen) {
			if a.improvised == "" && slices.ContainsFunc(d.alternatives, func(option alternative) bool {
				indirect := option.name != s.chosen.Name || strings.Contains(d.text, option.name+":") || a.archOf(other.chosen) != a.archOf(s.chosen)
				return indirect && slices.Contains(option.targets, s.chosen) && !slices.Contains(option.targets, s.current)
			}) {
				a.improvised = a.describeDependency(other.chosen, d)
			}
		}
	}
	s.candidate, s.chosen = s.current, s.current
}

// clear gets the targets of a conflict out of the way.
func (m *marking) clear(targets []*Package) {
	for _, q := range targets {
		s := m.slot(q)
		switch {
		case m.stopped() || s.candidate != q:
		case s.current == q:
			m.check(m.evict(s))
		case s.installing() && !s.keep():
			m.check(false)
		case m.certain:
			s.candidate, s.fixed = s.chosen, s.fixed || s.current == nil
		}
	}
	for _, q := range targets {
		switch s := m.slot(q); {
		case m.stopped() || s.current != q || s.candidate == q: // dealt with above, or left to the repair pass
		case s.candidate != nil && !slices.Contains(targets, s.candidate):
			m.upgrades = append(m.upgrades, s)
		default:
			m.check(m.evict(s))
		}
	}
}

func (m *marking) evict(s *slot) bool {
	if !m.certain {
		m.evictions = appendNew(m.evictions, s)
		return s.removable()
	}
	if !s.remove(m.pkg) {
		return false
	}
	s.candidate, s.fixed = nil, true
	return true
}

// findStranded finds the installed packages that depend on the version that is going.
func (m *marking) findStranded(s *slot) {
	for _, d := range slices.Backward(m.dependents[s.current]) {
		if !d.slot.installing() && !slices.Contains(d.targets, m.pkg) {
			m.upgrades = appendNew(m.upgrades, d.slot)
		}
	}
}

func (m *marking) upgradeOrRemove() {
	for _, s := range m.upgrades {
		if m.stopped() || s.installing() || m.install(s) {
			continue
		}
		removed := s.remove(m.pkg)
		s.fixed = s.fixed || removed && m.certain
		m.check(removed)
	}
}

// upgradeSiblings upgrades the installed packages that come from the same source, as apt does since 2.5.
func (m *marking) upgradeSiblings() {
	var siblings []*slot
	name, version := m.pkg.source()
	for _, s := range m.upgradable[name] {
		if s.candidate != nil && s.candidate != s.current && s.candidate != m.pkg && !s.installing() {
			if _, theirs := s.candidate.source(); theirs == version {
				siblings = append(siblings, s)
			}
		}
	}
	slices.SortStableFunc(siblings, func(x, y *slot) int { return m.compareOrder(x.candidate, y.candidate) })
	for _, s := range siblings {
		m.choose(s)
	}
	for _, s := range siblings {
		m.install(s)
	}
}

func (p *Package) source() (name, version string) {
	r := parseDebRelation(p.Source)
	return cmp.Or(r.name, p.Name), cmp.Or(strings.TrimSpace(r.version), p.Version)
}

func (m *marking) satisfy(d dependency) bool {
	if m.met(d) {
		return !m.certain || m.fixOnlyProvider(d)
	}
	return m.installOne(d, m.certain)
}

// installOne takes the first alternative that can be had. The only one for a certain need becomes certain too.
func (m *marking) installOne(d dependency, certain bool) bool {
	options := m.obtainable(d)
	for _, q := range options {
		s := m.slot(q)
		if s.candidate != q {
			continue
		}
		if certain && len(options) == 1 {
			if !m.choose(s) {
				continue
			}
			s.fixed = true
		}
		if m.install(s) {
			return true
		}
	}
	return false
}

// fixOnlyProvider makes certain a package that is the only way to meet a dependency of a certain one.
func (m *marking) fixOnlyProvider(d dependency) bool {
	var options []*Package
	for _, option := range d.alternatives {
		options = appendNew(options, filter(option.targets, func(q *Package) bool { return (m.isCandidate(q) || m.onNode[q]) && !m.ruledOut(q) })...)
	}
	if len(options) != 1 || m.slot(options[0]).fixed {
		return true
	}
	s := m.slot(options[0])
	s.fixed = true
	return m.install(s)
}
