package deps

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// MaxProblems bounds the explanation. An image for the wrong release has a problem in every package.
const MaxProblems = 100

// explain notes why there is no harmless solution. It blames one rule of a contradiction, waives it, and tries again,
// so that each problem is independent of those before it. If a harmless solution exists, it notes otherwise instead.
func (f *formula) explain(result *Result, otherwise string) error {
	waived := map[*clause]bool{}
	for len(result.Problems) < MaxProblems {
		_, core, err := f.solve(harmless, waived)
		if err != nil {
			return err
		}
		if core == nil {
			if len(waived) == 0 {
				result.note(problem{text: otherwise})
			}
			return nil
		}
		c := newContradiction(f, core)
		culprit := slices.MinFunc(core, func(a, b *clause) int { return cmp.Or(c.rank(a)-c.rank(b), c.distance(a)-c.distance(b)) })
		if waived[culprit] = true; f.effort > MaxEffort/2 && len(waived) > 1 {
			break // the verdict is known, and is worth more than the rest of its explanation
		}
		result.note(c.describe(culprit))
	}
	result.note(problem{text: "there may be more problems than these"})
	return nil
}

// contradiction is a set of clauses that cannot all hold.
type contradiction struct {
	*formula
	core []*clause
	// cause maps a package to the clause that calls for it, on a shortest way from what is wanted or installed.
	cause map[*Package]*clause
	order map[*Package]int
}

func newContradiction(f *formula, core []*clause) *contradiction {
	c := &contradiction{f, core, map[*Package]*clause{}, map[*Package]int{}}
	needs := map[*Package][]*clause{}
	for _, rule := range core {
		if f.doubt(rule.text); rule.kind == ruleRequires {
			needs[rule.owner] = append(needs[rule.owner], rule)
		}
	}
	for _, root := range []ruleKind{ruleWanted, ruleKeep} {
		for queue := filter(core, func(rule *clause) bool { return rule.kind == root }); len(queue) > 0; queue = queue[1:] {
			for _, q := range f.bestFirst(f.side(queue[0], true)) {
				if c.cause[q] == nil {
					c.cause[q], c.order[q] = queue[0], len(c.order)
					queue = append(queue, needs[q]...)
				}
			}
		}
	}
	return c
}

// side returns the packages that a clause calls for, or those that it rules out.
func (f *formula) side(c *clause, called bool) []*Package {
	var packages []*Package
	for _, l := range c.literals {
		if l.isPositive() == called {
			packages = append(packages, f.packages[l.variable()])
		}
	}
	return packages
}

// bestFirst puts the newest version of each name before its older ones.
func (p *pool) bestFirst(packages []*Package) []*Package {
	return appendNew(slices.Clone(p.best(packages)), packages...)
}

// rank is lowest for the rule that is nearest to a cause that an operator can cure.
func (c *contradiction) rank(r *clause) int {
	switch {
	case c.unmet(r):
		return 0
	case r.kind == ruleHold:
		return 1
	case r.kind == ruleConflicts:
		return 2
	case r.kind == ruleRequires && c.onNode[r.owner]:
		return 3
	case r.kind == ruleOneVersion && !c.sameSlot(r.owner, c.other(r)):
		return 4
	case r.kind == ruleObsoletes:
		return 5
	case r.kind == ruleOneVersion && !c.onNode[c.other(r)]:
		return 6
	case r.kind == ruleOneVersion:
		return 7
	}
	return 8
}

func (c *contradiction) distance(r *clause) int { return c.order[r.owner] }

// unmet says that a requirement of a new package is met by nothing, or only by a downgrade.
func (c *contradiction) unmet(r *clause) bool {
	return r.kind == ruleRequires && !c.onNode[r.owner] && !c.isDowngrade(r.owner) &&
		!slices.ContainsFunc(c.side(r, true), func(q *Package) bool { return !c.isDowngrade(q) })
}

// other returns the package that a rule keeps apart from its owner.
func (c *contradiction) other(r *clause) *Package {
	excluded := c.side(r, false)
	return excluded[len(excluded)-1]
}

// chain says how a package comes in, and ends so that a verb can follow: "a needs b, which needs c 1.0, which".
func (c *contradiction) chain(q *Package) string {
	if c.onNode[q] {
		return "this node's " + q.String()
	}
	links := []string{q.String()}
	cause := c.cause[q]
	for ; cause != nil && cause.kind == ruleRequires; cause = c.cause[cause.owner] {
		if q = cause.owner; c.onNode[q] {
			links = append(links, "this node's "+q.Name)
			break
		}
		links = append(links, q.Name)
	}
	if cause != nil && cause.kind == ruleKeep {
		links = append(links, "the upgrade of "+cause.owner.Name)
	}
	slices.Reverse(links)
	if len(links) == 1 {
		return links[0]
	}
	return links[0] + " needs " + strings.Join(links[1:], ", which needs ") + ", which"
}

// subject is a chain that nothing follows.
func (c *contradiction) subject(q *Package) string {
	if chain, needed := strings.CutSuffix(c.chain(q), ", which"); needed {
		return q.String() + " (" + strings.TrimSuffix(chain, " "+q.Version) + ")"
	}
	return c.chain(q)
}

func (c *contradiction) describe(r *clause) problem {
	switch {
	case r.kind == ruleRequires && !c.onNode[r.owner]:
		return c.describeUnmet(c.chain(r.owner), r.owner, r.text)
	case r.kind == ruleRequires:
		return c.describeBreakage(r)
	case r.kind == ruleHold:
		if q := c.displacer(r.owner); q != nil {
			return problem{text: fmt.Sprintf("%s would replace this node's %s, which is on hold", c.chain(q), r.owner)}
		}
		return problem{text: fmt.Sprintf("this node's %s would have to go, and it is on hold", r.owner)}
	case r.kind == ruleConflicts:
		return c.describeConflict(r)
	case r.kind == ruleObsoletes:
		return problem{text: c.chain(r.owner) + " obsoletes " + c.subject(c.other(r))}
	case r.kind == ruleOneVersion:
		return c.describeVersions(r.owner, c.other(r))
	case r.owner != nil:
		return problem{text: c.chain(r.owner) + " stands in the way of the install"}
	}
	return problem{text: r.text + " cannot be installed"}
}

// displacer returns the package that takes the place of an installed one in this contradiction, or nil.
func (c *contradiction) displacer(old *Package) *Package {
	var first *Package
	for _, r := range c.core {
		if (r.kind == ruleOneVersion || r.kind == ruleObsoletes) && c.other(r) == old && (first == nil || c.order[r.owner] < c.order[first]) {
			first = r.owner
		}
	}
	return first
}

// describeBreakage is for an installed package that loses something it needs.
func (c *contradiction) describeBreakage(r *clause) problem {
	needs := fmt.Sprintf("this node's %s needs %s", r.owner, c.spell(r.text))
	for _, old := range c.side(r, true) {
		if q := c.displacer(old); q != nil && c.onNode[old] {
			return problem{
				text:  fmt.Sprintf("%s replaces %s; %s, and the image has no %s to match", c.chain(q), old, needs, r.owner.Name),
				bring: c.matching(r.owner, c.firstRelation(r.text), q),
			}
		}
	}
	for _, q := range c.side(r, false) {
		if !c.onNode[q] { // a rich dependency whose condition has come true
			return c.describeUnmet(c.chain(q)+" means that this node's "+r.owner.Name, r.owner, r.text)
		}
	}
	return problem{text: needs + ", which the install would take away"}
}

func (c *contradiction) describeConflict(r *clause) problem {
	first, second := r.owner, c.other(r)
	if first == second {
		return problem{text: c.chain(first) + " conflicts with " + c.spell(r.text)}
	}
	var bring Step
	if bound := c.firstRelation(r.text).bound; bound&older != 0 && c.onNode[second] {
		bring.Name = second.Name
	}
	if c.onNode[first] {
		first, second = second, first
	}
	text := c.chain(first) + " conflicts with " + c.subject(second)
	if conflict := c.spell(r.text); conflict != c.other(r).Name {
		text += " (" + r.owner.Name + " rules out " + conflict + ")"
	}
	return problem{text, bring}
}

func (c *contradiction) describeVersions(q, other *Package) problem {
	if c.sameSlot(q, other) || Compare(c.Family, q.Version, other.Version) == 0 {
		return problem{text: c.chain(q) + " cannot be installed together with " + c.subject(other)}
	}
	return problem{
		text:  fmt.Sprintf("%s must have the same version as its twin for %s, %s", c.chain(q), other.Arch, c.subject(other)),
		bring: Step{Name: q.Name, Version: q.Version, Arch: other.Arch},
	}
}
