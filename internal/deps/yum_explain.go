package deps

import (
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
)

// judgeFailure tells whether an install that yum gives up on could be forced, and notes what stops yum.
func (y *yum) judgeFailure(jobs []job, result *Result) error {
	if y.unexplained {
		result.Verdict = Blocked
		return nil
	}
	if err := newFormula(y.pool, jobs).tryForce(result); err != nil {
		return err
	}
	failed := y
	if slices.ContainsFunc(y.ts.added(), y.isStrayTwin) {
		wary := newYum(y.pool)
		wary.shunsStrayTwins = true
		wary.run(jobs)
		if len(wary.problems) > 0 {
			failed = wary
		}
	}
	for _, p := range failed.problems {
		if len(result.Problems) >= MaxProblems {
			result.note(moreProblems())
			break
		}
		result.note(p)
	}
	y.completeAdvice(result, failed.outcome())
	return nil
}

func (y *yum) fail(p problem) { y.problems = lists.AppendNew(y.problems, p) }

// chain says how a package comes in.
func (y *yum) chain(q *Package) chain {
	found := chain{pkg: q, installed: y.onNode[q]}
	for cause := y.cause[q]; cause != nil; cause = y.cause[cause] {
		switch {
		case y.isNew(cause) && cause.Name == q.Name: // its twin
		case y.isNew(cause):
			found = found.neededBy(cause.Name)
		case cause.Name == q.Name:
			return found.neededBy(words.Sprintf("the upgrade of %s", cause.Name))
		default:
			return found.neededBy(words.Sprintf("this node's %s", cause.Name))
		}
		q = cause
	}
	return found
}

// failNeed notes a requirement that yum cannot meet.
func (y *yum) failNeed(n need) step {
	y.fail(y.describeNeed(n))
	return missing
}

func (y *yum) describeNeed(n need) problem {
	r := n.relation
	needs := y.chain(n.owner).needs(r.String())
	for _, q := range filter(y.providers(r), func(q *Package) bool { return y.provides(q, r) || isPath(r.name) }) {
		if removal := y.ts.removal(q); removal != nil && y.onNode[n.owner] {
			return y.describeStranded(y.chain(removal.successor), q, n.owner, r.String())
		}
		if obsoleter := y.obsoleterOf(q); obsoleter != nil {
			return problem{text: words.Sprintf("%s; %s provides that, but %s obsoletes it", needs, q, obsoleter)}
		}
		if next := first(y.ts.addedNamed(q.Name), func(next *Package) bool { return y.isNewer(next, q) }); next != nil {
			text := words.Sprintf("%s; yum takes %s instead", needs, next)
			return problem{text, y.matching(n.owner, r, next)}
		}
	}
	return y.describeUnmet(needs, n.owner, r.String())
}

// obsoleterOf returns the package for whose sake yum will not have another, or nil.
func (y *yum) obsoleterOf(q *Package) *Package {
	if m := y.ts.find(q, obsoleted); m != nil && m.successor.Name != q.Name {
		return m.successor
	}
	if y.onNode[q] || y.isDowngrade(q) {
		return nil
	}
	if obsoleter := y.dropped[q.build()]; obsoleter != nil {
		return obsoleter
	}
	return y.finalObsoleter(q)
}

// failNeedInRPM notes a requirement that yum lets pass and rpm does not.
func (y *yum) failNeedInRPM(n need) {
	p := y.describeNeed(n)
	if y.onNode[n.owner] && !slices.ContainsFunc(y.providers(n.relation), y.isInstalled) {
		p = problem{text: words.Sprintf("rpm will not replace the package that provides %s, since this node's %s is already missing its dependency %s",
			n.relation.name, n.owner, n.relation)}
	}
	y.fail(p)
}

func (y *yum) failConflict(c conflict) {
	y.fail(y.describeConflict(y.chain(c.owner), y.chain(c.victim), c.relation.String()))
}

// failMultilib notes two versions of a name that would both be on the node.
func (y *yum) failMultilib(q, other *Package) {
	p := y.describeVersions(y.chain(q), y.chain(other))
	leftBehind := y.onNode[other] && areTwinArches(q.Arch, other.Arch) && y.isNewer(q, other)
	isWanted := y.cause[q] == nil
	if leftBehind && (isWanted || y.imageHas(p.bring)) {
		update := words.Command("yum", "update", q.Name+"."+q.Arch, q.Name+"."+other.Arch)
		p.text = words.Sprintf("%s; yum does not update the other architecture's package even if the ISO has it, so update both first (%s)", p.text, update)
	}
	y.fail(p)
}

func describeYumDowngrade(step Step) problem {
	return problem{text: words.Sprintf("yum would put %s %s for %s in the place of this node's %s", step.Name, step.Version, step.Arch, step.From)}
}
