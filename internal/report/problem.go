package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
)

// problem is one cause that the user is told of, however many nodes or checks it touches. The first finding stands for all.
// Its Evidence has each line once, and a line that only some of the nodes have starts with their names.
type problem struct {
	Finding
	Number int
	// Names are those of its nodes.
	Names []string
	// Steps fix it. A step that fixes several problems stands under the last of them.
	Steps []step

	findings []Finding
}

// stage is a part of the report. The user works through them in this order.
type stage int

const (
	fixHere stage = iota
	notChecked
	trip
	warnings
	ignored
	notes
)

func (f Finding) stage() stage {
	switch {
	case f.Ignored && (f.NotMade || !f.quiet()):
		return ignored
	case f.Status == Warn && !f.NotMade:
		return warnings
	case f.needsTrip():
		return trip
	case f.Open():
		return fixHere
	case f.NotMade:
		return notChecked
	}
	return notes
}

func (f Finding) needsTrip() bool {
	return f.Open() && (f.Remedy.Trip != nil || f.Remedy.CarryTo != "")
}

// isWorthTelling reports whether the finding is shown. One that passed or does not apply is shown only with a command or a
// refusal.
func (f Finding) isWorthTelling() bool {
	return !f.quiet() || f.NotMade || f.Next != "" || f.Refused != ""
}

// cause is equal for findings that a reader would call the same.
func (f Finding) cause() string { return fmt.Sprintf("%d %s %q", f.stage(), f.Status, f.Summary) }

// precedence orders the problems of one stage. A node that gave no facts may hide other problems, so it comes first.
// gapready's own fix comes last, since the other steps clear its way and it checks everything again.
func (f Finding) precedence() int {
	switch {
	case f.ID == NodeReachable:
		return 0
	case f.Remedy.onlyFix() == nil:
		return 1
	case f.RunOn == OnNode:
		return 2
	}
	return 3
}

// dependsOn has, for a check, those that must pass before it can be made.
var dependsOn = map[ID][]ID{
	ImageIntegrity:  {ImageName},
	Packages:        {ImageName, ImageIntegrity},
	Binaries:        {Artifact},
	ContainerImages: {Artifact, Registry},
	Registry:        {NodeReachable},
	Prerequisites:   {NodeReachable},
}

// checkOn is a check on one node, or with no node on the bundle.
type checkOn struct {
	id   ID
	node string
}

// followsFromAnother says that a check was not made only because of an open problem, so that it needs no step of its own.
func (f Finding) followsFromAnother(open map[checkOn]bool) bool {
	hasOwnStep := f.Subject != "" || f.Remedy.Any() && !f.Remedy.isPlainCheck()
	return f.isUnchecked() && !hasOwnStep && slices.ContainsFunc(dependsOn[f.ID], func(id ID) bool { return open[checkOn{id, f.Node}] })
}

// place is a path on a node.
type place struct{ node, path string }

// problems returns all that there is to tell, numbered in the order in which to act on it.
func (r *Report) problems() []*problem {
	findings := slices.Concat(r.Findings, r.otherNodes)
	open := map[checkOn]bool{}
	leftovers := map[place]bool{}
	for _, finding := range findings {
		if finding.Open() {
			open[checkOn{finding.ID, finding.Node}] = true
		}
		if finding.Open() && finding.ID == Leftovers {
			leftovers[place{finding.Node, finding.Subject}] = true
		}
	}
	var problems []*problem
	byCause := map[string]*problem{}
	for _, finding := range findings {
		// The installer misses a path that an earlier install moved. That is one cause.
		isLeftover := finding.ID == Prerequisites && leftovers[place{finding.Node, finding.Subject}]
		if !finding.isWorthTelling() || finding.followsFromAnother(open) || isLeftover {
			continue
		}
		cause := finding.cause()
		if byCause[cause] == nil {
			byCause[cause] = &problem{Finding: finding}
			problems = append(problems, byCause[cause])
		}
		byCause[cause].findings = append(byCause[cause].findings, finding)
	}
	slices.SortStableFunc(problems, func(a, b *problem) int {
		return cmp.Or(cmp.Compare(a.stage(), b.stage()), cmp.Compare(a.precedence(), b.precedence()))
	})
	for i, p := range problems {
		p.Number = i + 1
		p.merge()
	}
	r.assignSteps(problems)
	return problems
}

func (p *problem) merge() {
	p.Evidence = nil
	nodesWith := map[string][]string{}
	for _, finding := range p.findings {
		if finding.Node != "" {
			p.Names = lists.AppendNew(p.Names, finding.Node)
		}
		p.Refused = cmp.Or(p.Refused, finding.Refused)
		for _, line := range finding.ownEvidence() {
			if nodesWith[line] == nil {
				p.Evidence = append(p.Evidence, line)
			}
			nodesWith[line] = append(nodesWith[line], finding.Node)
		}
	}
	for i, line := range p.Evidence {
		if names := slices.Compact(nodesWith[line]); len(names) < len(p.Names) {
			p.Evidence[i] = hostList(names) + ": " + line
		}
	}
}

// ownEvidence returns the evidence without the command that Finish has added for JSON and YAML.
func (f Finding) ownEvidence() []string {
	if f.AtOwnRisk.Remedy.Any() {
		return f.Evidence[:len(f.Evidence)-1]
	}
	return f.Evidence
}
