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

// lifts says that a rule need not hold.
func (l leeway) lifts(r rule) bool {
	switch r.kind {
	case ruleNoDowngrade:
		return l != harmless
	case ruleKeep:
		return l == mayRemove && !r.owner.Essential
	case rulePreference:
		return l != asDnf
	}
	return false
}

// solve returns the packages that the node ends up with, or else clauses that contradict each other.
// It guesses in dnf's order, so that of several solutions it finds the one that dnf does.
func (f *formula) solve(allowed leeway, waived map[*clause]bool) (outcome []*Package, core []*clause, err error) {
	clauses := filter(f.clauses, func(c *clause) bool { return !allowed.lifts(c.rule) && !waived[c] })
	g := guesser{formula: f, search: newSearch(len(f.packages), &f.effort), allowed: allowed, waived: waived}
	core, err = g.search.run(clauses, g.next)
	if core != nil || err != nil {
		return nil, core, err
	}
	return f.packagesOf(filter(g.search.trail, literal.isPositive)), nil, nil
}

// guesser settles the goals in order, and then the dependencies of whatever has come in.
type guesser struct {
	*formula
	search  *search
	allowed leeway
	waived  map[*clause]bool
	// goal and step are how far the goals and the search's trail are known to be settled.
	goal, step int
}

// next returns the next guess, or false when none is needed.
func (g *guesser) next(backtracked bool) (literal, bool) {
	if backtracked {
		g.goal = 0
		g.step = 0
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
		fact := g.search.trail[g.step]
		if !fact.isPositive() {
			continue
		}
		if l, needed := g.guessAny(g.choices[fact.variable()]); needed {
			return l, true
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
	if installed := filter(options, g.isInstalled); len(installed) > 0 {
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
	dropped := g.waived[c] || c.kind == rulePreference && g.allowed != asDnf
	if dropped || slices.ContainsFunc(c.literals, g.search.holdsByDefault) {
		return nil
	}
	return g.packagesOf(filter(c.literals, g.search.open))
}

func (g *guesser) pick(options []*Package) (literal, bool) {
	if len(options) == 0 {
		return 0, false
	}
	if g.family == osdetect.RPM { // Debian's alternatives are already in order
		options = g.best(options)
	}
	return positive(g.variables[options[0]]), true
}
