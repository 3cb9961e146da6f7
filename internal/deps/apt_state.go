package deps

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
)

// slot is a package name for one architecture.
type slot struct {
	// current is on the node, candidate is what apt would install, and chosen what the node ends up with. Any may be nil.
	current, candidate, chosen *Package
	// fixed says that the choice is settled: by the request, as its only possible consequence, or while it is being marked.
	fixed bool
	// evictor is the package for whose sake this one is removed.
	evictor *Package
}

func (s *slot) installing() bool { return s.chosen != nil && s.chosen != s.current }
func (s *slot) removing() bool   { return s.chosen == nil && s.current != nil }

func (s *slot) held() bool      { return s.current != nil && s.current.Held }
func (s *slot) essential() bool { return s.current != nil && s.current.Essential }

// movable says that apt may install or upgrade a package that the request does not name.
func (s *slot) movable() bool { return s.installing() || !s.fixed && !s.held() }

func (s *slot) removable() bool {
	guarded := s.fixed || s.held() || s.essential()
	return s.removing() || !guarded
}

func (s *slot) remove(evictor *Package) bool {
	if !s.removable() {
		return false
	}
	s.chosen = nil
	s.evictor = evictor
	return true
}

// keep takes back an install, an upgrade or a removal.
func (s *slot) keep() bool {
	if !s.fixed {
		s.chosen = s.current
	}
	return s.chosen == s.current
}

// discardCandidate leaves the slot as the node has it, for good.
func (s *slot) discardCandidate() {
	s.candidate = s.current
	s.chosen = s.current
}

// dependency is one entry of a Debian package's relations, with the packages that each alternative means.
type dependency struct {
	text         string
	alternatives []alternative
	// negative marks Conflicts and Breaks, which have one alternative.
	negative bool
	// twins marks the conflict with the same package for other architectures.
	twins bool
}

// meansAny says that one of the packages that a dependency means passes a test.
func (d dependency) meansAny(test func(*Package) bool) bool {
	return slices.ContainsFunc(d.alternatives, func(option alternative) bool { return slices.ContainsFunc(option.targets, test) })
}

type alternative struct {
	name    string
	targets []*Package
}

// aptState stands for apt's pkgDepCache.
type aptState struct {
	*pool
	slots  []*slot
	slotOf map[*Package]*slot
	// dependents maps an installed package to the dependencies of other installed ones that it meets under its own name.
	dependents map[*Package][]dependent
	// upgradable maps a source package to the installed slots that have a newer candidate from it.
	upgradable map[string][]*slot
	depth      int
	// improvised is the first broken dependency that apt would have to find its own way around.
	improvised string

	// What has been worked out so far.
	parsed, recommended map[*Package][]dependency
	mentions            map[string]mention
}

type dependent struct {
	slot    *slot
	targets []*Package
}

func newAptState(p *pool) *aptState {
	a := &aptState{
		pool:        p,
		slotOf:      map[*Package]*slot{},
		dependents:  map[*Package][]dependent{},
		upgradable:  map[string][]*slot{},
		parsed:      map[*Package][]dependency{},
		recommended: map[*Package][]dependency{},
		mentions:    map[string]mention{},
	}
	for _, old := range p.installed.packages {
		s := a.slot(old)
		if s.candidate != old {
			source, _ := s.candidate.source()
			a.upgradable[source] = append(a.upgradable[source], s)
		}
		for _, d := range slices.Concat(a.dependencies(old), a.recommendations(old)) {
			if !d.negative {
				a.addDependent(s, d)
			}
		}
	}
	return a
}

func (a *aptState) addDependent(s *slot, d dependency) {
	for _, option := range d.alternatives {
		for _, q := range option.targets {
			if a.onNode[q] && q.Name == option.name {
				a.dependents[q] = append(a.dependents[q], dependent{s, option.targets})
			}
		}
	}
}

func (a *aptState) slot(q *Package) *slot {
	if s := a.slotOf[q]; s != nil {
		return s
	}
	s := &slot{current: a.current(q), candidate: a.candidate(q)}
	s.chosen = s.current
	a.slots = append(a.slots, s)
	a.slotOf[q] = s
	for _, other := range a.named(q.Name) {
		if a.sameSlot(other, q) {
			a.slotOf[other] = s
		}
	}
	return s
}

// dependencies returns a package's Depends, Conflicts and Breaks, and the conflict that apt implies between twins.
func (a *aptState) dependencies(q *Package) []dependency {
	list, known := a.parsed[q]
	if known {
		return list
	}
	list = a.parseDepends(q, q.Requires)
	for _, entry := range a.split(q.Conflicts + "," + q.Breaks) {
		r := a.parse(entry)
		list = append(list, negativeDependency(entry, r.name, a.victims(q, r)))
	}
	twins := filter(a.named(q.Name), func(other *Package) bool { return !a.sameSlot(q, other) && !a.coexist(q, other) })
	if len(twins) > 0 {
		d := negativeDependency(q.Name, q.Name, twins)
		d.twins = true
		list = append(list, d)
	}
	a.parsed[q] = list
	return list
}

func negativeDependency(text, name string, victims []*Package) dependency {
	return dependency{text: text, alternatives: []alternative{{name, victims}}, negative: true}
}

// recommendations returns a package's Recommends, if they are followed.
func (a *aptState) recommendations(q *Package) []dependency {
	if !a.weak || q == nil {
		return nil
	}
	list, known := a.recommended[q]
	if !known {
		list = a.parseDepends(q, q.Recommends)
		a.recommended[q] = list
	}
	return list
}

func (a *aptState) parseDepends(q *Package, field string) []dependency {
	var list []dependency
	for _, entry := range a.split(field) {
		d := dependency{text: entry}
		for _, text := range splitAt(entry, "|") {
			r := a.parse(text)
			d.alternatives = append(d.alternatives, alternative{r.name, a.satisfiers(q, r)})
		}
		if len(d.alternatives) == 0 { // the entry is nothing but "|"
			d.alternatives = []alternative{{}}
		}
		list = append(list, d)
	}
	return list
}

func (a *aptState) isChosen(q *Package) bool    { return a.slot(q).chosen == q }
func (a *aptState) isCandidate(q *Package) bool { return a.slot(q).candidate == q }

func (a *aptState) met(d dependency) bool {
	a.effort.spend(10 * len(d.alternatives))
	return d.meansAny(a.isChosen) != d.negative
}

func (a *aptState) unmet(s *slot) []dependency {
	if s.chosen == nil {
		return nil
	}
	return filter(a.dependencies(s.chosen), func(d dependency) bool { return !a.met(d) })
}

func (a *aptState) broken(s *slot) bool {
	return s.chosen != nil && !every(a.dependencies(s.chosen), a.met)
}

// brokenSlots looks only at slots that exist already: any that it makes on the way holds nothing.
func (a *aptState) brokenSlots() []*slot { return filter(a.slots, a.broken) }

// describe says what is wrong with a broken slot.
func (a *aptState) describe(s *slot) string { return a.describeDependency(s.chosen, a.unmet(s)[0]) }

func (a *aptState) describeDependency(owner *Package, d dependency) string {
	switch {
	case d.twins:
		return words.Sprintf("%s conflicts with %s of another architecture", owner, owner.Name)
	case d.negative:
		return words.Sprintf("%s conflicts with %s", owner, a.spell(d.text))
	}
	return words.Sprintf("%s needs %s", owner, a.spell(d.text))
}
