package report

import (
	"slices"
	"strconv"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
)

// step is commands for one machine, or for several nodes alike. Its title names the machine.
type step struct {
	Title    string
	Commands []string
	// IsPlain is set when the title says no more than that the commands are for this machine.
	IsPlain bool
}

// errand is one command, with the problems that it is for and the nodes on which it is run.
type errand struct {
	command  string
	runOn    Machine
	nodes    []string
	problems []*problem
}

// assignSteps gives each command to the last problem that it fixes. The trip has steps of its own.
func (r *Report) assignSteps(problems []*problem) {
	fixes := foldFixes(problems)
	var errands []*errand
	byCommand := map[[2]string]*errand{}
	for _, p := range problems {
		for _, finding := range p.findings {
			command := finding.Next
			if fix, isFix := fixOf(finding); isFix {
				fix.Repairs = fixes[fix]
				command = r.Spell.line(Again(finding.RunOn, fix.Rerun))
			}
			if command == "" || p.stage() == trip || finding.Remedy.isPlainCheck() {
				continue
			}
			key := [2]string{command, string(finding.RunOn)}
			if byCommand[key] == nil {
				byCommand[key] = &errand{command: command, runOn: finding.RunOn}
				errands = append(errands, byCommand[key])
			}
			byCommand[key].add(p, finding.Node)
		}
	}
	for _, errand := range errands {
		last := errand.problems[len(errand.problems)-1]
		last.Steps = append(last.Steps, errand.step())
	}
	for _, p := range problems {
		if offer := p.AtOwnRisk; offer.Remedy.Any() {
			p.Steps = append(p.Steps, step{Title: offer.Title, Commands: []string{r.Spell.line(offer.Remedy)}})
		}
	}
}

// add adds a problem and its node to the errand. A problem of a later stage is left out, since the command will have fixed it by
// then.
func (e *errand) add(p *problem, node string) {
	if len(e.problems) == 0 || e.problems[0].stage() == p.stage() {
		e.problems = lists.AppendNew(e.problems, p)
	}
	e.nodes = lists.AppendNew(e.nodes, node)
}

func (e *errand) step() step {
	title := where(e.runOn, e.nodes)
	if len(e.problems) == 1 {
		return step{Title: title, Commands: []string{e.command}, IsPlain: e.runOn == Here}
	}
	var numbers []string
	for _, p := range e.problems {
		numbers = append(numbers, strconv.Itoa(p.Number))
	}
	return step{Title: words.Join(words.Sprintf("One command for %s.", words.List(numbers, len(numbers))), title), Commands: []string{e.command}}
}

// where leads up to a command.
func where(runOn Machine, nodes []string) string {
	switch runOn {
	case OnNode:
		return words.Sprintf("On %s:", hostList(nodes))
	case Connected:
		return words.Sprintf("On a machine with internet access:")
	}
	return words.Sprintf("On this machine:")
}

// machineFix is a fix on one machine, whatever its repairs.
type machineFix struct {
	Rerun
	// node is empty for this machine.
	node string
}

// fixOf returns the fix that is all of an open finding's remedy.
func fixOf(finding Finding) (fix machineFix, isFix bool) {
	rerun := finding.Remedy.onlyFix()
	if rerun == nil || finding.stage() != fixHere {
		return fix, false
	}
	fix.Rerun = *rerun
	fix.Repairs = Repairs{}
	if finding.RunOn == OnNode {
		fix.node = finding.Node
	}
	return fix, true
}

// foldFixes returns all the repairs that each fix is to make, so that one command makes them.
func foldFixes(problems []*problem) map[machineFix]Repairs {
	repairs := map[machineFix]Repairs{}
	for _, p := range problems {
		for _, finding := range p.findings {
			if fix, isFix := fixOf(finding); isFix {
				repairs[fix] = repairs[fix].With(finding.Remedy.onlyFix().Repairs)
			}
		}
	}
	return repairs
}

// section is the problems of one stage.
type section struct {
	Title    string
	Problems []*problem
	// Steps are for all the problems together.
	Steps []step
}

func (r *Report) sections(problems []*problem) (sections []section) {
	hasStage := func(wanted stage) bool {
		return slices.ContainsFunc(problems, func(p *problem) bool { return p.stage() == wanted })
	}
	titles := map[stage]string{
		fixHere: words.Sprintf("To fix"), notChecked: words.Sprintf("Not checked"), trip: words.Sprintf("To bring from the internet, in one trip"),
		warnings: words.Sprintf("Warnings"), ignored: words.Sprintf("Ignored"), notes: words.Sprintf("Notes"),
	}
	if hasStage(trip) {
		titles[fixHere] = words.Sprintf("Fix here first")
	}
	for i, p := range problems {
		if i == 0 || problems[i-1].stage() != p.stage() {
			sections = append(sections, section{Title: titles[p.stage()]})
		}
		last := &sections[len(sections)-1]
		last.Problems = append(last.Problems, p)
		if p.stage() == trip && last.Steps == nil {
			last.Steps = r.carrySteps(hasStage(fixHere))
		}
	}
	return sections
}

// closingSteps are the install of a ready site, or else the next check where no step ends with one.
func (r *Report) closingSteps(problems []*problem) (steps []step) {
	if r.Install != "" {
		return r.installSteps()
	}
	checksAgain := func(p *problem) bool {
		isLast := p.RunOn == Here && p.Remedy.endsInReport()
		return p.stage() == trip || p.stage() <= notChecked && isLast
	}
	if r.Verdict == Ready || r.Spell == nil || r.Cluster != nil || r.FactsTaken != "" || r.FactsUndated || slices.ContainsFunc(problems, checksAgain) {
		return nil
	}
	return []step{{Title: words.Sprintf("Then check again:"), Commands: []string{r.Spell.line(Again(Here, Rerun{Verb: Check}))}}}
}

// installSteps joins the commands that share a title into one line, which stops at the first that fails.
func (r *Report) installSteps() (steps []step) {
	if len(r.InstallSteps) == 0 {
		return []step{{Title: words.Sprintf("Install with:"), Commands: []string{r.Install}}}
	}
	for i, next := range r.InstallSteps {
		switch {
		case i > 0 && next.Title == r.InstallSteps[i-1].Title:
			steps[len(steps)-1].Commands[0] += " && " + next.Command
		case next.Title != "":
			steps = append(steps, step{Title: next.Title, Commands: []string{next.Command}})
		case i > 0:
			steps = append(steps, step{Title: words.Sprintf("Then:"), Commands: []string{next.Command}})
		default:
			steps = append(steps, step{Title: words.Sprintf("Install with:"), Commands: []string{next.Command}})
		}
	}
	return steps
}
