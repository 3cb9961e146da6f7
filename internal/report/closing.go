package report

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// closing is the end of a report: the verdict in words, and what to run next.
type closing struct {
	Headline string
	// Cures is set when one fix command is all that it takes.
	Cures bool
	Steps []step
}

type step struct {
	Title    string
	Commands []string
}

func (r *Report) closing() closing {
	result := closing{Headline: r.headline()}
	if r.triedAndFailed() || r.Refusals() != nil {
		result.Headline = words.Sprintf("%s, and a repair that was asked for was not made", result.Headline)
	}
	if next := r.nextCommands(); len(next) > 0 {
		result.Cures = r.oneFixCures()
		result.Steps = []step{{words.Sprintf("Next:"), next}}
	}
	result.Steps = append(result.Steps, r.carrySteps()...)
	return result
}

func (r *Report) headline() string {
	counts := map[Status]int{}
	for _, problem := range r.problems(hostList) {
		if !problem.Ignored {
			counts[problem.Status]++
		}
	}
	failures := words.Plural(counts[Fail], "Not ready: %d problem", "Not ready: %d problems", counts[Fail])
	unknowns := words.Plural(counts[Unknown], "%d check could not be made", "%d checks could not be made", counts[Unknown])
	switch {
	case r.Verdict == NotReady && counts[Unknown] > 0:
		return words.Sprintf("%s, and %s", failures, unknowns)
	case r.Verdict == NotReady:
		return failures
	case r.Verdict == Undetermined:
		return words.Sprintf("Unknown: nothing failed, but %s", unknowns)
	case counts[Warn] > 0:
		return words.Plural(counts[Warn], "Ready, with %d warning", "Ready, with %d warnings", counts[Warn])
	}
	return words.Sprintf("Ready")
}

func (r *Report) triedAndFailed() bool {
	return slices.ContainsFunc(r.Changes, func(c Change) bool { return c.State == plan.Failed })
}

// oneFixCures says that every open finding is a failure which fix mends whole.
func (r *Report) oneFixCures() bool {
	for _, finding := range r.Findings {
		_, isFix := finding.Remedy.plainFix()
		mended := isFix && !finding.Remedy.Partial && finding.Refused == ""
		if finding.Open() && (finding.Status != Fail || !mended) {
			return false
		}
	}
	return !r.triedAndFailed()
}

// nextCommands folds the fix commands into one, after the others, which clear its way.
func (r *Report) nextCommands() []string {
	var commands []string
	var fix *Rerun
	for _, finding := range r.Findings {
		repairs, isFix := finding.Remedy.plainFix()
		switch {
		case !finding.Open() || finding.Next == "" || finding.Remedy.CarryTo != "":
		case !isFix:
			commands = appendNew(commands, finding.Next)
		case fix == nil:
			fix = &Rerun{Verb: Fix, Repairs: repairs}
		default:
			fix.Repairs = fix.Repairs.With(repairs)
		}
	}
	if fix != nil {
		commands = append(commands, r.Spell.line(Again(Here, *fix)))
	}
	return commands
}

// carrySteps are what to download and what to run then, for each folder of carried packages.
func (r *Report) carrySteps() []step {
	downloadOf := map[string]string{}
	for _, node := range r.Nodes {
		if node.Packages != nil {
			downloadOf[node.Name] = node.Packages.Download
		}
	}
	var folders []string
	downloads := map[string][]string{}
	commands := map[string][]string{}
	for _, finding := range r.Findings {
		folder := finding.Remedy.CarryTo
		if !finding.Open() || folder == "" {
			continue
		}
		folders = appendNew(folders, folder)
		commands[folder] = appendNew(commands[folder], r.Spell.commands(finding.Remedy)...)
		if download := downloadOf[finding.Node]; download != "" {
			downloads[folder] = appendNew(downloads[folder], download)
		}
	}
	var steps []step
	for _, folder := range folders {
		if len(downloads[folder]) > 0 {
			steps = append(steps, step{words.Sprintf("On a connected machine of the same release:"), downloads[folder]})
		}
		steps = append(steps, step{words.Sprintf("Put the packages in %s, then:", folder), commands[folder]})
	}
	return steps
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
