package deps

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
)

// maxMarkDepth is where apt itself gives up on a chain of dependencies.
const maxMarkDepth = 3000

// admits says whether apt would consider the candidate at all, as IsModeChangeOk and IsInstallOk do.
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
		if a.slot(twin) == s || next == nil {
			return false
		}
		return next != twin && next.MultiArch == MultiArchSame && next.Version != s.candidate.Version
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
	hasCandidate := s.candidate == s.current || s.installing()
	if !s.fixed && a.content(s) && hasCandidate {
		s.chosen = s.candidate
		return true
	}
	a.depth++
	marked := a.mark(s)
	a.depth--
	return marked
}

// content says that what is chosen for a slot has all that it needs and recommends.
func (a *aptState) content(s *slot) bool {
	return !a.broken(s) && every(a.recommendations(s.chosen), a.met)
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

// mark follows pkgDepCache::MarkInstall.
func (a *aptState) mark(s *slot) bool {
	if a.hopeless(s) {
		if !s.fixed {
			a.abandon(s)
		}
		return false
	}
	m := marking{aptState: a, pkg: s.candidate, certain: s.fixed}
	isOpen := func(d dependency) bool { return m.certain || !a.met(d) }
	open := filter(a.dependencies(m.pkg), isOpen)
	recommended := filter(a.recommendations(m.pkg), isOpen)
	for _, d := range open {
		if d.negative && !m.stopped() {
			m.clear(d.alternatives[0].targets)
		}
	}
	if m.stopped() {
		return false
	}
	m.findStranded(s)
	s.chosen = m.pkg
	s.fixed = true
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
	s.fixed = m.certain
	if m.stopped() {
		s.discardCandidate()
	}
	return !m.failed
}

// hopeless says that there is no candidate, or that it needs something that no candidate offers.
func (a *aptState) hopeless(s *slot) bool {
	if s.candidate == nil {
		return true
	}
	possible := func(d dependency) bool { return d.negative || a.met(d) || d.meansAny(a.isCandidate) }
	return s.candidate != s.current && !every(a.dependencies(s.candidate), possible)
}

// wentWithout says that the installed version had this recommendation too, unmet. apt takes that for the user's wish.
func (a *aptState) wentWithout(s *slot, d dependency) bool {
	sameName := func(option alternative) bool { return option.name == d.alternatives[0].name }
	earlier := filter(a.recommendations(s.current), func(old dependency) bool { return slices.ContainsFunc(old.alternatives, sameName) })
	wasMet := func(old dependency) bool { return old.meansAny(a.isInstalled) }
	return len(earlier) > 0 && !slices.ContainsFunc(earlier, wasMet)
}

// abandon gives up on a candidate. If it had been chosen, apt goes on as if what it provides were still there.
func (a *aptState) abandon(s *slot) {
	var others []*slot
	if s.installing() {
		others = filter(a.slots, func(other *slot) bool { return other != s && other.chosen != nil })
	}
	for _, other := range others {
		for _, d := range a.dependencies(other.chosen) {
			if a.improvised == "" && a.reliesIndirectly(other.chosen, d, s) {
				a.improvised = a.describeDependency(other.chosen, d)
			}
		}
	}
	s.discardCandidate()
}

// reliesIndirectly says that a dependency means what is chosen for a slot, and not what the node has there,
// by way of a provide or of another architecture.
func (a *aptState) reliesIndirectly(owner *Package, d dependency, s *slot) bool {
	otherArch := a.archOf(owner) != a.archOf(s.chosen)
	return slices.ContainsFunc(d.alternatives, func(option alternative) bool {
		indirect := option.name != s.chosen.Name || strings.Contains(d.text, option.name+":") || otherArch
		return indirect && slices.Contains(option.targets, s.chosen) && !slices.Contains(option.targets, s.current)
	})
}

// clear gets the targets of a conflict out of the way: first those that are candidates, and then installed ones.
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
			s.candidate = s.chosen
			s.fixed = s.fixed || s.current == nil
		}
	}
	for _, q := range targets {
		s := m.slot(q)
		switch {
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
		m.evictions = lists.AppendNew(m.evictions, s)
		return s.removable()
	}
	if !s.remove(m.pkg) {
		return false
	}
	s.candidate = nil
	s.fixed = true
	return true
}

// findStranded finds the installed packages that depend on the version that is going.
func (m *marking) findStranded(s *slot) {
	for _, d := range slices.Backward(m.dependents[s.current]) {
		if !d.slot.installing() && !slices.Contains(d.targets, m.pkg) {
			m.upgrades = lists.AppendNew(m.upgrades, d.slot)
		}
	}
}

func (m *marking) upgradeOrRemove() {
	for _, s := range m.upgrades {
		if m.stopped() || s.installing() || m.install(s) {
			continue
		}
		removed := s.remove(m.pkg)
		if removed && m.certain {
			s.fixed = true
		}
		m.check(removed)
	}
}

// upgradeSiblings upgrades the installed packages that come from the same source, as apt does since 2.5.
func (m *marking) upgradeSiblings() {
	var siblings []*slot
	name, version := m.pkg.source()
	for _, s := range m.upgradable[name] {
		waiting := s.candidate != nil && s.candidate != s.current && !s.installing()
		if !waiting || s.candidate == m.pkg {
			continue
		}
		if _, theirs := s.candidate.source(); theirs == version {
			siblings = append(siblings, s)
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
	possible := func(q *Package) bool { return (m.isCandidate(q) || m.onNode[q]) && !m.ruledOut(q) }
	var options []*Package
	for _, option := range d.alternatives {
		options = lists.AppendNew(options, filter(option.targets, possible)...)
	}
	if len(options) != 1 || m.slot(options[0]).fixed {
		return true
	}
	s := m.slot(options[0])
	s.fixed = true
	return m.install(s)
}
