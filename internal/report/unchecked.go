package report

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
)

// OtherNodes is the ID in Unchecked of the hosts that the install also goes to. It is no finding's.
const OtherNodes ID = "nodes"

// Unchecked is something that the install depends on, that gapready could check, and that this run did not.
type Unchecked struct {
	ID     ID     `json:"id"`
	Reason string `json:"reason"`
	// Next is the command that would check it. It is empty when that takes something that only the operator knows.
	Next  string  `json:"next"`
	RunOn Machine `json:"run_on,omitempty"`
	// Nodes is empty for the bundle, the controller or the cluster.
	Nodes   []string `json:"nodes,omitempty"`
	Ignored bool     `json:"ignored,omitempty"`
}

// NotChecked is the finding by which any check says that it was not made. Finish lists it in Unchecked.
// The reason is a whole sentence, and next is what would make the check.
func NotChecked(id ID, reason string, next Remedy) Finding {
	return Finding{ID: id, Status: Skip, Summary: reason, Remedy: next, NotMade: true}
}

// Accept is the remedy for what cannot be checked: this run again, with the --ignore that accepts it.
func Accept(id ID, subject string) Remedy {
	return Again(Here, Rerun{Verb: Check, Ignore: strings.TrimSuffix(string(id)+":"+subject, ":")})
}

func (f Finding) isUnchecked() bool { return f.NotMade || f.Status == Unknown }

// LeaveOut moves the findings that have NotCovered to the line of that name, so that they do not prevent Ready.
func (r *Report) LeaveOut() {
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		if f.NotCovered != "" {
			r.NotCovered = lists.AppendNew(r.NotCovered, f.NotCovered)
		}
		return f.NotCovered != ""
	})
}

// listUnchecked has one entry for all the nodes that share a reason and a command.
func (r *Report) listUnchecked() []Unchecked {
	type gap struct {
		id           ID
		reason, next string
	}
	list := []Unchecked{}
	position := map[gap]int{}
	for _, finding := range r.Findings {
		if !finding.isUnchecked() {
			continue
		}
		if finding.Next == "" && finding.Status == Unknown && r.Spell != nil && r.Cluster == nil && r.FactsTaken == "" && !r.FactsUndated {
			finding.Next = r.Spell.line(Again(Here, Rerun{Verb: Check}))
			finding.RunOn = Here
		}
		key := gap{finding.ID, finding.Summary, finding.Next}
		if _, listed := position[key]; !listed {
			position[key] = len(list)
			list = append(list, Unchecked{
				ID: finding.ID, Reason: finding.Summary, Next: finding.Next, RunOn: finding.RunOn, Ignored: finding.Ignored,
			})
		}
		if entry := &list[position[key]]; finding.Node != "" {
			entry.Nodes = append(entry.Nodes, finding.Node)
		}
	}
	return list
}
