package deps

import (
	"cmp"
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
)

// MaxProblems bounds the explanation. An ISO for the wrong release has a problem in every package.
const MaxProblems = 100

// judgeFailure tells, of an install that the manager gives up on, whether it could be forced, and why it fails.
func (f *formula) judgeFailure(result *Result, otherwise string) error {
	if f.unexplained {
		result.Verdict = Blocked
		return nil
	}
	if err := f.tryForce(result); err != nil {
		return err
	}
	return f.explain(result, otherwise)
}

// tryForce sets the verdict of a failed install: Destructive, with a plan, if downgrades or removals would get it through.
func (f *formula) tryForce(result *Result) error {
	result.Verdict = Blocked
	for _, allowed := range []leeway{mayDowngrade, mayRemove} {
		outcome, core, err := f.solve(allowed, nil)
		if err != nil {
			return err
		}
		if core != nil {
			continue
		}
		forced := *result
		f.plan(outcome, &forced)
		if len(forced.Downgrade)+len(forced.Remove) > 0 {
			*result = forced
			result.Verdict = Destructive
		}
		break
	}
	return nil
}

// explain notes why there is no harmless solution. It blames one rule of a contradiction, waives it, and tries again,
// so that each problem is independent of those before it. If a harmless solution exists, it notes otherwise instead.
func (f *formula) explain(result *Result, otherwise string) error {
	waived := map[*clause]bool{}
	for len(result.Problems) < MaxProblems {
		outcome, core, err := f.solve(harmless, waived)
		if err != nil {
			return err
		}
		if core == nil {
			if len(waived) == 0 {
				result.note(problem{text: otherwise})
			}
			f.completeAdvice(result, outcome)
			return nil
		}
		c := newContradiction(f, core)
		culprit := c.culprit()
		waived[culprit] = true
		if f.effort.halfSpent() && len(waived) > 1 {
			break // the verdict is known, and is worth more than the rest of its explanation
		}
		result.note(c.describe(culprit))
	}
	result.note(moreProblems())
	f.completeAdvice(result, f.installed.packages)
	return nil
}

func moreProblems() problem {
	return problem{text: words.Sprintf("there may be more problems than these")}
}

// contradiction is a set of clauses that cannot all hold.
type contradiction struct {
	*formula
	core []*clause
	// cause maps a package to the clause that calls for it, on a shortest way from what is wanted or installed.
	cause map[*Package]*clause
	// order numbers the packages as those ways reach them.
	order map[*Package]int
	// detours are the 32-bit packages that come in only as a second choice, and all that comes in for their sake.
	detours map[*Package]bool
}

func newContradiction(f *formula, core []*clause) *contradiction {
	c := &contradiction{formula: f, core: core, cause: map[*Package]*clause{}, order: map[*Package]int{}, detours: map[*Package]bool{}}
	needs := map[*Package][]*clause{}
	for _, r := range core {
		f.lookUpPaths(r.text)
		if r.kind == ruleRequires {
			needs[r.owner] = append(needs[r.owner], r)
		}
	}
	for _, root := range []ruleKind{ruleWanted, ruleKeep} {
		queue := filter(core, func(r *clause) bool { return r.kind == root })
		for ; len(queue) > 0; queue = queue[1:] {
			for _, q := range c.reach(queue[0]) {
				queue = append(queue, needs[q]...)
			}
		}
	}
	return c
}

// reach makes a clause the cause of the packages that it calls for and that have none yet. It returns those.
func (c *contradiction) reach(r *clause) []*Package {
	options := c.bestFirst(c.calledFor(r))
	reached := filter(options, func(q *Package) bool { return c.cause[q] == nil })
	for _, q := range reached {
		c.cause[q] = r
		c.order[q] = len(c.order)
		c.detours[q] = c.detours[r.owner] || !c.isNative(q) && c.isNative(options[0])
	}
	return reached
}

// bestFirst puts the newest version of each name before its older ones.
func (p *pool) bestFirst(packages []*Package) []*Package {
	return lists.AppendNew(slices.Clone(p.best(packages)), packages...)
}

// culprit returns the rule to blame: the most curable one, and among equals the nearest to what is wanted.
func (c *contradiction) culprit() *clause {
	return slices.MinFunc(c.core, func(a, b *clause) int {
		return cmp.Or(c.rank(a)-c.rank(b), c.order[a.owner]-c.order[b.owner])
	})
}

// rank is lowest for the rule that is nearest to a cause that an operator can cure.
func (c *contradiction) rank(r *clause) int {
	switch {
	case c.detours[r.owner]:
		return 9
	case c.unmet(r):
		return 0
	case r.kind == ruleHold:
		return 1
	case r.kind == ruleConflicts && !c.canOutgrow(r.owner, c.other(r), r.text):
		return 2
	case r.kind == ruleRequires && c.onNode[r.owner]:
		return 3
	case r.kind == ruleOneVersion && !c.sameSlot(r.owner, c.other(r)):
		return 4
	case r.kind == ruleObsoletes || r.kind == ruleConflicts:
		return 5
	case r.kind == ruleOneVersion && c.isNew(c.other(r)):
		return 6
	case r.kind == ruleOneVersion:
		return 7
	}
	return 8
}

// unmet says that a requirement of a new package is met by nothing, or only by a version that the node has outgrown.
func (c *contradiction) unmet(r *clause) bool {
	if r.kind != ruleRequires || c.onNode[r.owner] {
		return false
	}
	outgrown := func(q *Package) bool { return c.isDowngrade(q) || c.isStrayTwin(q) }
	return !outgrown(r.owner) && every(c.calledFor(r), outgrown)
}

// other returns the package that a rule keeps apart from its owner.
func (c *contradiction) other(r *clause) *Package {
	excluded := c.ruledOut(r)
	return excluded[len(excluded)-1]
}

// displacer returns the package that takes the place of an installed one in this contradiction, or nil.
func (c *contradiction) displacer(old *Package) *Package {
	var nearest *Package
	for _, r := range c.core {
		displaces := (r.kind == ruleOneVersion || r.kind == ruleObsoletes) && c.other(r) == old
		if displaces && (nearest == nil || c.order[r.owner] < c.order[nearest]) {
			nearest = r.owner
		}
	}
	if nearest != nil {
		return nearest
	}
	// A conflict may push it out, and then its upgrade is what comes in.
	return first(c.named(old.Name), func(q *Package) bool { return c.supersedes(q, old) && c.isNewer(q, old) })
}

// chain says how a package comes in.
func (c *contradiction) chain(q *Package) chain {
	if c.onNode[q] {
		return chain{pkg: q, installed: true}
	}
	found := chain{pkg: q}
	cause := c.cause[q]
	for cause != nil && cause.kind == ruleRequires {
		if c.onNode[cause.owner] {
			return found.neededBy(words.Sprintf("this node's %s", cause.owner.Name))
		}
		found = found.neededBy(cause.owner.Name)
		cause = c.cause[cause.owner]
	}
	if cause != nil && cause.kind == ruleKeep {
		return found.neededBy(words.Sprintf("the upgrade of %s", cause.owner.Name))
	}
	return found
}

func (c *contradiction) describe(r *clause) problem {
	switch {
	case r.kind == ruleRequires && c.isNew(r.owner):
		return c.describeUnmet(c.chain(r.owner).needs(c.spell(r.text)), r.owner, r.text)
	case r.kind == ruleRequires:
		return c.describeBreakage(r)
	case r.kind == ruleHold:
		if q := c.displacer(r.owner); q != nil {
			return problem{text: c.chain(q).replacesHeld(r.owner)}
		}
		return problem{text: words.Sprintf("this node's %s would have to be removed, but is on hold", r.owner)}
	case r.kind == ruleConflicts:
		return c.describeConflict(c.chain(r.owner), c.chain(c.other(r)), r.text)
	case r.kind == ruleObsoletes:
		return problem{text: c.chain(r.owner).obsoletes(c.chain(c.other(r)))}
	case r.kind == ruleOneVersion:
		return c.describeVersions(c.chain(r.owner), c.chain(c.other(r)))
	case r.owner != nil:
		return problem{text: c.chain(r.owner).standsInTheWay()}
	}
	return problem{text: words.Sprintf("%s cannot be installed", r.text)}
}

// describeBreakage is for an installed package that loses something it needs.
func (c *contradiction) describeBreakage(r *clause) problem {
	for _, old := range filter(c.calledFor(r), c.isInstalled) {
		if q := c.displacer(old); q != nil {
			return c.describeStranded(c.chain(q), old, r.owner, r.text)
		}
	}
	if q := first(c.ruledOut(r), c.isNew); q != nil { // a rich dependency whose condition has come true
		return c.describeUnmet(c.chain(q).makesNeed(r.owner, c.spell(r.text)), r.owner, r.text)
	}
	return problem{text: words.Sprintf("this node's %s needs %s, which the install would remove", r.owner, c.spell(r.text))}
}
