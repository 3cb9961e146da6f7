package report

import (
	"slices"
	"time"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// Verdict is the answer for a node or a whole run.
type Verdict string

// The verdicts.
const (
	Ready      Verdict = "ready"
	NotReady   Verdict = "not-ready"
	Incomplete Verdict = "unknown"
)

// VerdictOf weighs the findings that are not ignored: a failure wins over what is unchecked.
func VerdictOf(findings []Finding) Verdict {
	verdict := Ready
	for _, finding := range findings {
		switch {
		case finding.Ignored:
		case finding.Status == Fail:
			return NotReady
		case finding.isUnchecked():
			verdict = Incomplete
		}
	}
	return verdict
}

// headline is the verdict of the run in words, without a full stop.
func (r *Report) headline(problems []*problem) string {
	headline := r.verdictClause(problems)
	hasFailedChange := slices.ContainsFunc(r.Changes, func(c Change) bool { return c.State == plan.Failed })
	if hasFailedChange || r.NodeUnrepaired || r.Refusals() != nil {
		return words.Sprintf("%s, and a requested repair was not made", headline)
	}
	return headline
}

func (r *Report) verdictClause(problems []*problem) string {
	counts := map[stage]int{}
	for _, p := range problems {
		counts[p.stage()]++
	}
	switch open := counts[fixHere] + counts[notChecked] + counts[trip]; r.Verdict {
	case NotReady:
		return words.Plural(open, "Not ready: %d problem", "Not ready: %d problems", open)
	case Incomplete:
		return words.Plural(open, "Incomplete: nothing failed, but %d thing was not checked", "Incomplete: nothing failed, but %d things were not checked", open)
	}
	ready := words.Sprintf("Ready")
	if r.NodeOnly {
		ready = words.Sprintf("Node ready")
	}
	if ignored := r.ignoredIDs(); len(ignored) > 0 {
		ready = words.Sprintf("%s, ignoring %s", ready, words.List(ignored, len(ignored)))
	}
	if counts[warnings] > 0 {
		ready = words.Plural(counts[warnings], "%s, with %d warning", "%s, with %d warnings", ready, counts[warnings])
	}
	return ready
}

// ignoredIDs names what would have stood in the way of Ready without --ignore.
func (r *Report) ignoredIDs() []string {
	var ids []string
	for _, finding := range r.Findings {
		if finding.Ignored && finding.Status == Fail {
			ids = lists.AppendNew(ids, string(finding.ID))
		}
	}
	for _, entry := range r.Unchecked {
		if entry.Ignored {
			ids = lists.AppendNew(ids, string(entry.ID))
		}
	}
	return ids
}

// factsDate says how old the verdict's facts are. It is empty when this run took them.
func (r *Report) factsDate() string {
	switch {
	case r.FactsUndated:
		return words.Sprintf("The facts have no date.")
	case r.FactsTaken != "":
		taken, _ := time.Parse(time.RFC3339, r.FactsTaken) // SetFactsDates wrote it
		return words.Sprintf("The facts are from %s.", taken.Format("2006-01-02 15:04 MST"))
	}
	return ""
}

// SetFactsDates notes when the stored facts of the nodes were taken. A zero time is a file without a date.
func (r *Report) SetFactsDates(taken []time.Time) {
	oldest := slices.MinFunc(taken, time.Time.Compare)
	if r.FactsUndated = oldest.IsZero(); !r.FactsUndated {
		r.FactsTaken = oldest.UTC().Format(time.RFC3339)
	}
}

// notCoveredLine returns the line under the verdict. It is empty when everything is covered.
func (r *Report) notCoveredLine() string {
	if len(r.NotCovered) == 0 {
		return ""
	}
	return words.Sprintf("Not covered: %s.", words.Commas(r.NotCovered))
}

func (v Verdict) word() string {
	switch v {
	case NotReady:
		return words.Sprintf("not ready")
	case Incomplete:
		return words.Sprintf("incomplete")
	}
	return words.Sprintf("ready")
}

func (v Verdict) status() Status {
	switch v {
	case Ready:
		return Pass
	case NotReady:
		return Fail
	}
	return Unknown
}

// verdictStatus is how the run's verdict is shown. Only Ready is green.
func (r *Report) verdictStatus() Status {
	if r.NodeOnly && r.Verdict == Ready {
		return Skip
	}
	return r.Verdict.status()
}
