package deps

import (
	"fmt"
	"slices"
)

// apt does not search for a solution. It marks packages one by one, takes the first alternative that it can get,
// removes what stands in the way, and afterwards patches up what is broken. This file holds its state.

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

// dependency is one entry of a Debian package's relations, with the packages that each alternative means.
type dependency struct {
	text         string
	alternatives []alternative
	// negative marks Conflicts and Breaks, which have one alternative.
	negative bool
}

type alternative struct {
	name    string
	targets []*Package
}

type aptState struct {
	*pool
	slots               []*slot
	slotOf              map[*Package]*slot
	parsed, recommended map[*Package][]dependency
	// dependents maps an installed package to the dependencies of other installed ones that it meets under its own name.
	dependents map[*Package][]dependent
	// upgradable maps a source package to the installed slots that have a newer candidate from it.
	upgradable map[string][]*slot
	depth      int
	// improvised is the first broken dependency that apt would have to find its own way around.
	improvised string
	mentions   map[string][]int
}

type dependent struct {
	slot    *slot
	targets []*Package
}

func newAptState(p *pool) *aptState {
	a := &aptState{
		pool: p, mentions: map[string][]int{}, slotOf: map[*Package]*slot{}, parsed: map[*Package][]dependency{},
		recommended: map[*Package][]dependency{},
		dependents:  map[*Package][]dependent{}, upgradable: map[string][]*slot{},
	}
	for _, old := range p.installed.packages {
		s := a.slot(old)
		if source, _ := s.candidate.source(); s.candidate != old {
			a.upgradable[source] = append(a.upgradable[source], s)
		}
		for _, d := range slices.Concat(a.dependencies(old), a.recommendations(old)) {
			for _, option := range d.alternatives {
				for _, q := range option.targets {
					if !d.negative && p.onNode[q] && q.Name == option.name {
						a.dependents[q] = append(a.dependents[q], dependent{s, option.targets})
					}
				}
			}
		}
	}
	return a
}

func (a *aptState) slot(q *Package) *slot {
	if s := a.slotOf[q]; s != nil {
		return s
	}
	s := &slot{current: a.current(q), candidate: a.candidate(q)}
	s.chosen, a.slotOf[q], a.slots = s.current, s, append(a.slots, s)
	for _, other := range a.named(q.Name) {
		if a.sameSlot(other, q) {
			a.slotOf[other] = s
		}
	}
	return s
}

func (a *aptState) dependencies(q *Package) []dependency {
	list, known := a.parsed[q]
	if known {
		return list
	}
	list = a.positive(q, q.Requires)
	for _, entry := range a.split(q.Conflicts + "," + q.Breaks) {
		r := a.parse(entry)
		list = append(list, dependency{entry, []alternative{{r.name, a.victims(q, r)}}, true})
	}
	twins := filter(a.named(q.Name), func(other *Package) bool { return !a.sameSlot(q, other) && !a.coexist(q, other) })
	if len(twins) > 0 {
		list = append(list, dependency{q.Name + " of another architecture", []alternative{{q.Name, twins}}, true})
	}
	a.parsed[q] = list
	return list
}

// positive parses a field such as Depends.
func (a *aptState) positive(q *Package, field string) (list []dependency) {
	for _, entry := range a.split(field) {
		d := dependency{text: entry}
		for _, text := range splitAt(entry, "|") {
			r := a.parse(text)
			d.alternatives = append(d.alternatives, alternative{r.name, a.satisfiers(q, r)})
		}
		if len(d.alternatives) == 0 { // only bars
			d.alternatives = []alternative{{}}
		}
		list = append(list, d)
	}
	return list
}

func (d dependency) names(test func(*Package) bool) bool {
	return slices.ContainsFunc(d.alternatives, func(option alternative) bool { return slices.ContainsFunc(option.targets, test) })
}

func (a *aptState) isChosen(q *Package) bool    { return a.slot(q).chosen == q }
func (a *aptState) isCandidate(q *Package) bool { return a.slot(q).candidate == q }

func (a *aptState) met(d dependency) bool {
	a.effort.spend(10 * len(d.alternatives))
	return d.names(a.isChosen) != d.negative
}

func (a *aptState) unmet(s *slot) []dependency {
	if s.chosen == nil {
		return nil
	}
	return filter(a.dependencies(s.chosen), func(d dependency) bool { return !a.met(d) })
}

func (a *aptState) broken(s *slot) bool {
	return s.chosen != nil && slices.ContainsFunc(a.dependencies(s.chosen), func(d dependency) bool { return !a.met(d) })
}

// brokenSlots looks only at slots that exist already: any that it makes on the way holds nothing.
func (a *aptState) brokenSlots() []*slot { return filter(a.slots, a.broken) }

func (a *aptState) describe(s *slot) string { return a.describeDependency(s.chosen, a.unmet(s)[0]) }

func (p *pool) describeDependency(owner *Package, d dependency) string {
	if d.negative {
		return fmt.Sprintf("%s conflicts with %s", owner, p.spell(d.text))
	}
	return fmt.Sprintf("%s needs %s", owner, p.spell(d.text))
}

func (p *pool) predictApt(jobs []job, result *Result) error {
	a := newAptState(p)
	for _, s := range a.brokenSlots() {
		result.refuse(problem{text: "whatever the image holds, apt installs nothing until this node is repaired: its " + a.describe(s)})
	}
	if len(a.brokenSlots()) > 0 {
		return nil
	}
	a.run(jobs)
	if broken := a.brokenSlots(); len(broken) > 0 {
		return newFormula(p, jobs).judgeFailure(result, "apt's first choices lead to a dead end, although others would work: "+a.describe(broken[0]))
	}
	var outcome []*Package
	for _, s := range a.slots {
		if s.chosen != nil {
			outcome = append(outcome, s.chosen)
		}
		if s.current != nil && s.current.Held && s.chosen != s.current {
			result.refuse(problem{text: fmt.Sprintf("%s would replace this node's %s, which is on hold", s.chosen, s.current)})
		}
	}
	if p.plan(outcome, result); len(result.Downgrade) > 0 {
		step := result.Downgrade[0] // with -y, apt stops rather than do it
		result.Verdict = Destructive
		result.note(problem{text: fmt.Sprintf("the node's apt preferences ask for %s %s, a downgrade from %s", step.Name, step.Version, step.From)})
		return nil
	}
	if len(result.Remove) == 0 {
		if a.improvised != "" && !result.refused {
			return fmt.Errorf("there is no telling how apt would get around a dependency that its first choices break: %s", a.improvised)
		}
		return nil
	}
	result.Verdict, result.Silent = Destructive, true
	return newFormula(p, jobs).explain(result, a.describeRemoval(result.Remove[0]))
}

func (a *aptState) describeRemoval(step Step) string {
	text := "apt would remove " + step.Name
	for _, s := range a.slots {
		if s.removing() && s.current.Name == step.Name && s.evictor != nil {
			return text + " for the sake of " + s.evictor.Name + ", although another choice of packages would do no harm"
		}
	}
	return text + ", although another choice of packages would do no harm"
}

func (a *aptState) run(jobs []job) {
	var wanted []*Package
	for _, j := range jobs {
		s := a.slot(j.best[0])
		s.chosen, s.fixed, wanted = s.candidate, true, appendNew(wanted, s.candidate)
	}
	for _, q := range wanted {
		a.mark(a.slot(q))
	}
	a.repair(wanted)
}
