package report

import (
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
)

// OtherNodes is the ID in Unchecked of the hosts that the install also goes to. It is no finding's.
const OtherNodes ID = "nodes"

// Unchecked is something that the install depends on, that gapready could judge, and that this run did not.
type Unchecked struct {
	ID     ID     `json:"id"`
	Reason string `json:"reason"`
	// Next is the command that would judge it. It is empty when that takes something that only the operator knows.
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

// listUnchecked has one entry for all the nodes that share a reason and a command.
func listUnchecked(findings []Finding) []Unchecked {
	type gap struct {
		id           ID
		reason, next string
	}
	list := []Unchecked{}
	position := map[gap]int{}
	for _, finding := range findings {
		if !finding.NotMade {
			continue
		}
		key := gap{finding.ID, finding.Summary, finding.Next}
		if _, listed := position[key]; !listed {
			position[key] = len(list)
			list = append(list, Unchecked{ID: finding.ID, Reason: finding.Summary, Next: finding.Next, RunOn: finding.RunOn, Ignored: finding.Ignored})
		}
		if entry := &list[position[key]]; finding.Node != "" {
			entry.Nodes = append(entry.Nodes, finding.Node)
		}
	}
	return list
}

// uncheckedIDs names what was not checked, each once.
func (r *Report) uncheckedIDs() string {
	var ids []string
	for _, entry := range r.Unchecked {
		ids = lists.AppendNew(ids, string(entry.ID))
	}
	return words.List(ids, len(ids))
}

// verdictOf is VerdictOf, where a strict report does not take what is unchecked for ready.
func (r *Report) verdictOf(findings []Finding) Verdict {
	verdict := VerdictOf(findings)
	hasGap := slices.ContainsFunc(findings, func(f Finding) bool { return f.NotMade && !f.Ignored })
	if verdict == Ready && r.Strict && hasGap {
		return Undetermined
	}
	return verdict
}

// verdictWord is a verdict for people, who must not read a bare "ready" while something is unchecked.
func (r *Report) verdictWord(verdict Verdict) string {
	switch {
	case verdict == NotReady:
		return words.Sprintf("not ready")
	case verdict == Undetermined:
		return words.Sprintf("unknown")
	case len(r.Unchecked) > 0:
		return words.Sprintf("ready so far")
	}
	return words.Sprintf("ready")
}
