package deps

import (
	"slices"
)

// literal says that a variable is true (even) or false (odd).
type literal int32

func positive(variable int) literal { return literal(variable << 1) }
func (l literal) not() literal      { return l ^ 1 }
func (l literal) variable() int     { return int(l >> 1) }
func (l literal) isPositive() bool  { return l&1 == 0 }

// clause holds when one of its literals does.
type clause struct {
	literals []literal
	// watched are the positions of two literals that are not false, as long as there are two.
	watched [2]int32
	// premises are what a learnt clause follows from.
	premises []*clause
	rule
}

// search is one run of conflict-driven clause learning. What to try first is left to its caller.
type search struct {
	effort *effort
	// holds and watchers are by literal; level and reason by variable.
	holds    []bool
	watchers [][]*clause
	level    []int
	reason   []*clause
	trail    []literal
	// decisions are the positions in trail where each level starts.
	decisions  []int
	propagated int
}

func (s *search) open(l literal) bool { return !s.holds[l] && !s.holds[l.not()] }

// holdsByDefault says that a literal holds if no more guesses are made, since what is left open is false.
func (s *search) holdsByDefault(l literal) bool { return s.holds[l] || !l.isPositive() && s.open(l) }

// run looks for an assignment, in which what is left open is false. Failing that, it returns clauses that contradict
// each other. decide returns the next guess, or false when none is needed; it is told when guesses were taken back.
func (s *search) run(clauses []*clause, decide func(backtracked bool) (literal, bool)) (core []*clause, err error) {
	s.effort.spend(len(clauses))
	for _, c := range clauses {
		switch {
		case len(c.literals) > 1:
			s.watch(c)
		case len(c.literals) == 0 || s.holds[c.literals[0].not()]:
			return s.core(c), nil
		case !s.holds[c.literals[0]]:
			s.assign(c.literals[0], c)
		}
	}
	backtracked := false
	for !s.effort.spent() {
		if conflict := s.propagate(); conflict != nil {
			if len(s.decisions) == 0 {
				return s.core(conflict), nil
			}
			s.learn(conflict)
			backtracked = true
			continue
		}
		guess, needed := decide(backtracked)
		if !needed {
			return nil, nil
		}
		backtracked = false
		s.decisions = append(s.decisions, len(s.trail))
		s.assign(guess, nil)
	}
	return nil, errEffort
}

func newSearch(variables int, e *effort) *search {
	return &search{
		effort:   e,
		holds:    make([]bool, 2*variables),
		watchers: make([][]*clause, 2*variables),
		level:    make([]int, variables),
		reason:   make([]*clause, variables),
	}
}

func (s *search) watch(c *clause) {
	c.watched = [2]int32{0, 1}
	for _, l := range c.literals[:2] {
		s.watchers[l] = append(s.watchers[l], c)
	}
}

func (s *search) assign(l literal, reason *clause) {
	s.holds[l] = true
	s.level[l.variable()] = len(s.decisions)
	s.reason[l.variable()] = reason
	s.trail = append(s.trail, l)
}

// propagate draws every forced conclusion, and returns a clause that can no longer hold.
func (s *search) propagate() *clause {
	for ; s.propagated < len(s.trail); s.propagated++ {
		failed := s.trail[s.propagated].not()
		watchers := s.watchers[failed]
		kept := watchers[:0]
		for i, c := range watchers {
			if c.literals[c.watched[0]] != failed {
				c.watched[0], c.watched[1] = c.watched[1], c.watched[0]
			}
			other := c.literals[c.watched[1]]
			if !s.holds[other] && s.moveWatch(c) {
				continue
			}
			kept = append(kept, c)
			if s.holds[other.not()] {
				s.watchers[failed] = append(kept, watchers[i+1:]...)
				return c
			}
			if !s.holds[other] {
				s.assign(other, c)
			}
		}
		s.effort.spend(len(watchers))
		s.watchers[failed] = kept
	}
	return nil
}

func (s *search) moveWatch(c *clause) bool {
	s.effort.spend(len(c.literals))
	for i, l := range c.literals {
		if int32(i) != c.watched[1] && !s.holds[l.not()] {
			c.watched[0] = int32(i)
			s.watchers[l] = append(s.watchers[l], c)
			return true
		}
	}
	return false
}

// learn adds the clause that follows from a conflict, and returns to the level where that clause forces a literal.
func (s *search) learn(conflict *clause) {
	learnt := s.analyze(conflict)
	level := 0
	if earlier := learnt.literals[1:]; len(earlier) > 0 {
		slices.SortStableFunc(earlier, func(a, b literal) int { return s.level[b.variable()] - s.level[a.variable()] })
		level = s.level[earlier[0].variable()]
		s.watch(learnt)
	}
	s.backtrack(level)
	s.assign(learnt.literals[0], learnt)
}

// analyze traces a conflict back to one literal of the last level, whose opposite comes first in the clause it returns.
func (s *search) analyze(conflict *clause) *clause {
	learnt := &clause{literals: []literal{0}}
	seen := map[int]bool{}
	at := len(s.trail)
	pending := 0 // the literals of the last level that are yet to be traced
	for c := conflict; ; c = s.reason[s.trail[at].variable()] {
		learnt.premises = append(learnt.premises, c)
		s.effort.spend(20 * len(c.literals))
		for _, l := range c.literals {
			if seen[l.variable()] {
				continue
			}
			seen[l.variable()] = true
			if s.level[l.variable()] == len(s.decisions) {
				pending++
			} else {
				learnt.literals = append(learnt.literals, l)
			}
		}
		at--
		for !seen[s.trail[at].variable()] {
			at--
		}
		pending--
		if pending == 0 {
			learnt.literals[0] = s.trail[at].not()
			return learnt
		}
	}
}

// backtrack takes back every guess after a level, and what followed from it.
func (s *search) backtrack(level int) {
	kept := s.decisions[level]
	for _, l := range s.trail[kept:] {
		s.holds[l] = false
	}
	s.trail = s.trail[:kept]
	s.decisions = s.decisions[:level]
	s.propagated = kept
}

// core gathers the given clauses behind a conflict that no guess led to.
func (s *search) core(conflict *clause) []*clause {
	var core []*clause
	// A clause that took part in the final conflict brings in the reasons for its literals. A premise does not.
	final := []*clause{conflict}
	seen := map[*clause]bool{conflict: true}
	for i := 0; i < len(final); i++ {
		for _, l := range final[i].literals {
			reason := s.reason[l.variable()]
			if s.holds[l.not()] && !seen[reason] {
				seen[reason] = true
				final = append(final, reason)
			}
		}
	}
	for i := 0; i < len(final); i++ {
		if final[i].premises == nil {
			core = append(core, final[i])
		}
		for _, premise := range final[i].premises {
			if !seen[premise] {
				seen[premise] = true
				final = append(final, premise)
			}
		}
	}
	return core
}
