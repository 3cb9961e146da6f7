package report

import (
	"slices"
	"time"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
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

// verdictClause is the verdict of the run in words, without a full stop.
func (r *Report) verdictClause() string {
	counts := map[Status]int{}
	for _, problem := range r.problems(hostList) {
		if !problem.Ignored {
			counts[problem.Status]++
		}
	}
	failures := words.Plural(counts[Fail], "Not ready: %d problem", "Not ready: %d problems", counts[Fail])
	switch {
	case r.Verdict == NotReady && counts[Unknown] > 0:
		return words.Sprintf("%s, and %s", failures, words.Plural(counts[Unknown], "%d check could not be made", "%d checks could not be made", counts[Unknown]))
	case r.Verdict == NotReady:
		return failures
	case r.Verdict == Incomplete:
		return words.Sprintf("Incomplete: nothing failed, but this run did not check %s", r.uncheckedIDs())
	}
	ready := words.Sprintf("Ready")
	if r.NodeOnly {
		ready = words.Sprintf("Node ready")
	}
	if ignored := r.ignoredIDs(); len(ignored) > 0 {
		ready = words.Sprintf("%s, ignoring %s", ready, words.List(ignored, len(ignored)))
	}
	if counts[Warn] > 0 {
		ready = words.Plural(counts[Warn], "%s, with %d warning", "%s, with %d warnings", ready, counts[Warn])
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

// notCoveredLine stands under the verdict. It is empty when everything is covered.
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
