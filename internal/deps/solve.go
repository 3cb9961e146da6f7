package deps

import (
	"slices"

	"github.com/gapready/gapready/osdetect"
)

// leeway is the harm that a solution may do.
type leeway int

const (
	harmless leeway = iota
	mayDowngrade
	// asDnf may downgrade too, and heeds dnf's preferences.
	asDnf
	mayRemove
)

// solve returns the packages that the node ends up with, or else clauses that contradict each other.
// It guesses in dnf's order, so that of several solutions it finds the one that dnf does.
func (f *formula) solve(allowed leeway, waived map[*clause]bool) (outcome []*Package, core []*clause, err error) {
	preferences := allowed == asDnf
	clauses := filter(f.clauses, func(c *clause) bool {
		lifted := c.kind == ruleNoDowngrade && allowed >= mayDowngrade || c.kind == ruleKeep && allowed == mayRemove && !c.owner.Essential
		return !lifted && !waived[c] && (c.kind != rulePreference || preferences)
	})
	g := guesser{formula: f, search: newSearch(len(f.packages), &f.effort), waived: waived, preferences: preferences}
	if core, err = g.search.run(clauses, g.next); core != nil || err != nil {
		return nil, core, err
	}
	for _, l := range g.search.trail {
		if l.isPositive() {
			outcome = append(outcome, f.packages[l.variable()])
		}
	}
	return outcome, nil, nil
}

// predict returns what yum or dnf ends up with, or nil if it gives up.
func (f *formula) predict() ([]*Package, error) {
	allowed := harmless
	if f.manager == Dnf {
		allowed = asDnf
	}
	for dropped := map[*clause]bool{}; ; {
		outcome, core, err := f.solve(allowed, dropped)
		preferences := filter(core, func(c *clause) bool { return c.kind == rulePreference })
		if len(preferences) == 0 {
			return outcome, err
		}
		dropped[preferences[0]] = true
	}
}

// guesser settles the goals in order, and then the dependencies of whatever has come in.
type guesser struct {
	*formula
	search      *search
	waived      map[*clause]bool
	preferences bool
	// goal and step are how far the goals and the search's trail are known to be settled.
	goal, step int
}

func (g *guesser) next(backtracked bool) (literal, bool) {
	if backtracked {
		g.goal, g.step = 0, 0
	}
	for ; g.goal < len(g.goals); g.goal++ {
		if l, needed := g.guessGoal(g.goals[g.goal]); needed {
			return l, true
		}
	}
	if l, needed := g.guessAny(g.general); needed {
		return l, true
	}
	for ; g.step < len(g.search.trail); g.step++ {
		if fact := g.search.trail[g.step]; fact.isPositive() {
			if l, needed := g.guessAny(g.choices[fact.variable()]); needed {
				return l, true
			}
		}
	}
	return 0, false
}

// guessGoal leaves an installed package in place whenever it can.
func (g *guesser) guessGoal(c *clause) (literal, bool) {
	if c.kind == ruleKeep && g.search.open(c.literals[0]) {
		return c.literals[0], true
	}
	options := g.options(c)
	if installed := filter(options, func(q *Package) bool { return g.onNode[q] }); len(installed) > 0 {
		options = installed
	}
	return g.pick(options)
}

func (g *guesser) guessAny(clauses []*clause) (literal, bool) {
	for _, c := range clauses {
		if l, needed := g.pick(g.options(c)); needed {
			return l, true
		}
	}
	return 0, false
}

// options returns the packages that could settle a clause, or none if it holds without any more.
func (g *guesser) options(c *clause) []*Package {
	g.effort.spend(len(c.literals))
	if slices.ContainsFunc(c.literals, func(l literal) bool { return g.search.holds[l] || !l.isPositive() && g.search.open(l) }) ||
		g.waived[c] || c.kind == rulePreference && !g.preferences {
		return nil
	}
	var options []*Package
	for _, l := range c.literals {
		if g.search.open(l) {
			options = append(options, g.packages[l.variable()])
		}
	}
	return options
}

func (g *guesser) pick(options []*Package) (literal, bool) {
	if len(options) == 0 {
		return 0, false
	}
	if g.Family == osdetect.RPM { // Debian's alternatives are already in order
		options = g.best(options)
	}
	return positive(g.variables[options[0]]), true
}
