package report

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
)

// mark shows a status by a shape and a word, so that it needs no colour.
type mark struct {
	Class, Sign, Word string
}

func (s Status) mark() mark {
	switch s {
	case Pass:
		return mark{string(s), "✓", words.Sprintf("ok")}
	case Warn:
		return mark{string(s), "!", words.Sprintf("warn")}
	case Fail:
		return mark{string(s), "✕", words.Sprintf("fail")}
	case Unknown:
		return mark{string(s), "?", words.Sprintf("unknown")}
	}
	return mark{string(s), "–", words.Sprintf("skip")}
}

func (v Verdict) mark() mark {
	m := v.status().mark()
	m.Word = v.word()
	return m
}

// quiet is true of a finding that needs no action.
func (f Finding) quiet() bool { return f.Status == Pass || f.Status == Skip }

func (f Finding) mark() mark {
	m := f.Status.mark()
	switch {
	case f.NotMade && f.quiet():
		m.Word = words.Sprintf("not checked")
	case f.Ignored && !f.quiet():
		m.Class = "ignored"
		m.Word = words.Sprintf("%s, ignored", m.Word)
	}
	return m
}

// urgency is lowest for what decides the verdict.
func (f Finding) urgency() int {
	order := []Status{Fail, Unknown, Warn}
	switch {
	case f.NotMade && f.quiet():
		return len(order) + 1
	case f.Status == Pass:
		return len(order) + 2
	case f.Status == Skip:
		return len(order) + 3
	case f.Ignored:
		return len(order)
	}
	return slices.Index(order, f.Status)
}

func byUrgency(findings []Finding) []Finding {
	return slices.SortedStableFunc(slices.Values(findings), func(a, b Finding) int { return a.urgency() - b.urgency() })
}
