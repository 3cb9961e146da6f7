package report

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// headline is the verdict in words, without a full stop.
func (r *Report) headline() string {
	headline := r.verdictClause()
	switch {
	case r.triedAndFailed() || r.Refusals() != nil:
		return words.Sprintf("%s, and a repair that was asked for was not made", headline)
	case r.Verdict == NotReady && r.oneFixCures():
		return words.Sprintf("%s, which one command fixes", headline)
	}
	return headline
}

func (r *Report) triedAndFailed() bool {
	return r.NodeUnrepaired || slices.ContainsFunc(r.Changes, func(c Change) bool { return c.State == plan.Failed })
}

// oneFixCures says that every open finding is a failure which fix mends whole.
func (r *Report) oneFixCures() bool {
	for _, finding := range r.Findings {
		mended := finding.Remedy.isPlainFix() && !finding.Remedy.Partial && finding.Status == Fail
		if finding.Open() && !mended {
			return false
		}
	}
	return true
}

// step is commands for one machine, or for several nodes alike.
type step struct {
	Title    string
	Commands []string
}

// nextSteps are what to run about the open findings, and then what would check the rest. Each command stands once.
func (r *Report) nextSteps() []step {
	steps := slices.Concat(r.repairSteps(), r.carrySteps())
	var rest agenda
	for _, entry := range r.Unchecked {
		if entry.Next != "" && !entry.Ignored && !anyHas(steps, entry.Next) {
			rest.add(entry.Next, entry.RunOn, entry.Nodes...)
		}
	}
	for _, check := range rest.steps() {
		steps = append(steps, step{words.Sprintf("To check the rest. %s", check.Title), check.Commands})
	}
	if r.Install != "" {
		steps = append(steps, step{words.Sprintf("Install with:"), []string{r.Install}})
	}
	return steps
}

func anyHas(steps []step, command string) bool {
	return slices.ContainsFunc(steps, func(s step) bool { return slices.Contains(s.Commands, command) })
}

// repairSteps folds each machine's fix commands into one, after the others, which clear its way.
func (r *Report) repairSteps() []step {
	var todo agenda
	var fixes fixList
	for _, finding := range r.Findings {
		rerun := finding.Remedy.onlyFix()
		switch {
		case !finding.Open() || finding.Next == "" || finding.Remedy.CarryTo != "":
		case rerun == nil:
			todo.add(finding.Next, finding.RunOn, finding.Node)
		default:
			fixes.add(*rerun, finding.RunOn, finding.Node)
		}
	}
	for _, fix := range fixes.all {
		todo.add(r.Spell.line(Again(fix.runOn, fix.Rerun)), fix.runOn, fix.node)
	}
	return todo.steps()
}
