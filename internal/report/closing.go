package report

import (
	"slices"
	"strings"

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
	counts := map[Status]int{}
	for _, problem := range r.problems(hostList) {
		if !problem.Ignored {
			counts[problem.Status]++
		}
	}
	var next []string
	allRepairs := !r.triedAndFailed()
	for _, finding := range r.Findings {
		if !finding.Open() {
			continue
		}
		_, isRepair := r.repairFlags(finding.Next)
		allRepairs = allRepairs && isRepair && finding.Status == Fail && finding.Refused == "" && !finding.Partial
		if finding.Carry == nil && finding.Next != "" {
			next = appendNew(next, finding.Next)
		}
	}
	result := closing{Headline: r.headline(counts), Cures: allRepairs && len(next) > 0}
	if r.triedAndFailed() || r.Refusals() != nil {
		result.Headline += ", and a repair that was asked for was not made"
	}
	if len(next) > 0 {
		result.Steps = []step{{"Next:", r.joinRepairs(next)}}
	}
	result.Steps = append(result.Steps, r.carrySteps()...)
	return result
}

func (r *Report) headline(counts map[Status]int) string {
	unknowns := words.Count(counts[Unknown], "check") + " could not be made"
	switch {
	case r.Verdict == NotReady && counts[Unknown] > 0:
		return "Not ready: " + words.Count(counts[Fail], "problem") + ", and " + unknowns
	case r.Verdict == NotReady:
		return "Not ready: " + words.Count(counts[Fail], "problem")
	case r.Verdict == Undetermined:
		return "Unknown: nothing failed, but " + unknowns
	case counts[Warn] > 0:
		return "Ready, with " + words.Count(counts[Warn], "warning")
	}
	return "Ready"
}

func (r *Report) triedAndFailed() bool {
	return slices.ContainsFunc(r.Changes, func(c Change) bool { return c.State == plan.Failed })
}

// repairFlags reports whether a command is this run's fix with nothing but switches added, and which.
func (r *Report) repairFlags(command string) ([]string, bool) {
	rest, isFix := strings.CutPrefix(command+" ", r.Fix+" ")
	flags := strings.Fields(rest)
	return flags, r.Fix != "" && isFix && !slices.ContainsFunc(flags, func(flag string) bool { return !strings.HasPrefix(flag, "--") })
}

// joinRepairs folds the fix commands into one, after the others, which clear its way.
func (r *Report) joinRepairs(commands []string) []string {
	var others, fix []string
	for _, command := range commands {
		if flags, isRepair := r.repairFlags(command); isRepair {
			fix = appendNew(appendNew(fix, r.Fix), flags...)
		} else {
			others = append(others, command)
		}
	}
	if fix == nil {
		return others
	}
	return append(others, strings.Join(fix, " "))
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
	downloads, commands := map[string][]string{}, map[string][]string{}
	for _, finding := range r.Findings {
		if !finding.Open() || finding.Carry == nil {
			continue
		}
		folder := finding.Carry.Folder
		folders, commands[folder] = appendNew(folders, folder), appendNew(commands[folder], finding.Carry.Commands...)
		if download := downloadOf[finding.Node]; download != "" {
			downloads[folder] = appendNew(downloads[folder], download)
		}
	}
	var steps []step
	for _, folder := range folders {
		if len(downloads[folder]) > 0 {
			steps = append(steps, step{"On a connected machine of the same release:", downloads[folder]})
		}
		steps = append(steps, step{"Put the packages in " + folder + ", then:", commands[folder]})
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
