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
		return mark{string(s), "!", words.Sprintf("warning")}
	case Fail:
		return mark{string(s), "✕", words.Sprintf("failed")}
	case Unknown:
		return mark{string(s), "?", words.Sprintf("not checked")}
	}
	return mark{string(s), "–", words.Sprintf("not needed")}
}

func (v Verdict) mark() mark {
	m := v.status().mark()
	m.Word = v.word()
	return m
}

// quiet reports whether the finding needs no action.
func (f Finding) quiet() bool { return f.Status == Pass || f.Status == Skip }

// shownStatus is Unknown for every check that was not made, and Skip for what is ignored.
func (f Finding) shownStatus() Status {
	switch {
	case f.stage() == ignored:
		return Skip
	case f.isUnchecked():
		return Unknown
	}
	return f.Status
}

func (f Finding) mark() mark {
	if f.stage() == ignored {
		return mark{"ignored", "–", words.Sprintf("ignored")}
	}
	return f.shownStatus().mark()
}

// byUrgency sorts the findings so that those which decide the verdict come first.
func byUrgency(findings []Finding) []Finding {
	order := []Status{Fail, Unknown, Warn, Pass, Skip}
	urgency := func(f Finding) int {
		if f.stage() == ignored {
			return slices.Index(order, Warn)
		}
		return slices.Index(order, f.shownStatus())
	}
	return slices.SortedStableFunc(slices.Values(findings), func(a, b Finding) int { return urgency(a) - urgency(b) })
}
