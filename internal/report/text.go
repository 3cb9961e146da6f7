package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// mostChanges is how many changes on one machine the text report lists. Nobody has to act on them.
const mostChanges = 12

// WriteText writes the report for people: the verdict, how each node came out, and then each problem with its steps.
func (r *Report) WriteText(w io.Writer, terminal Terminal) error {
	t := &textWriter{Terminal: terminal}
	problems := r.problems()
	t.verdict(r, problems)
	t.overview(r.overview(problems))
	numberWidth := len(strconv.Itoa(len(problems)))
	for _, section := range r.sections(problems) {
		t.section(section, numberWidth)
	}
	t.changes(r)
	for _, step := range r.closingSteps(problems) {
		t.line("")
		t.step("", step)
	}
	_, err := io.WriteString(w, t.String())
	return err
}

func (t *textWriter) verdict(r *Report, problems []*problem) {
	headline, subject := words.Sentence(r.headline(problems)), r.subject()
	const gap = "   "
	if t.Width > 0 && words.Width(headline+gap+subject) > t.Width {
		t.painted(r.verdictStatus(), "", headline)
		t.wrapped("", subject)
	} else {
		t.WriteString(t.paint(r.verdictStatus(), headline))
		t.line(gap + subject)
	}
	for _, line := range []string{r.factsDate(), r.notCoveredLine()} {
		if line != "" {
			t.wrapped("", line)
		}
	}
}

func (t *textWriter) overview(rows []overviewRow) {
	const widestName = 40
	width := 0
	for _, row := range rows {
		if own := words.Width(hostList(row.Names)); own <= widestName {
			width = max(width, own)
		}
	}
	t.line("")
	for _, row := range rows {
		names := hostList(row.Names)
		if words.Width(names) > width {
			t.wrapped("  ", names)
			names = ""
		}
		t.painted(row.Status, "  "+words.Pad(names, width)+"  ", row.Text)
	}
}

func (t *textWriter) section(section section, numberWidth int) {
	t.line("")
	t.line(section.Title)
	indent := strings.Repeat(" ", numberWidth+len(" . "))
	for _, p := range section.Problems {
		summary := p.Summary
		if len(p.Names) > 0 {
			summary = words.Sprintf("%s: %s", hostList(p.Names), summary)
		}
		t.wrapped(fmt.Sprintf(" %*d. ", numberWidth, p.Number), summary)
		for _, line := range p.Evidence {
			t.wrapped(indent, line)
		}
		if p.Refused != "" {
			t.wrapped(indent, words.Sprintf("Refused: %s", p.Refused))
		}
		for _, step := range p.Steps {
			t.step(indent, step)
		}
	}
	for _, step := range section.Steps {
		t.step(indent, step)
	}
}

func (t *textWriter) step(indent string, step step) {
	if !step.IsPlain {
		t.wrapped(indent, step.Title)
	}
	for _, command := range step.Commands {
		t.command(indent+"  ", command)
	}
}

func (t *textWriter) changes(r *Report) {
	if len(r.Changes) == 0 {
		return
	}
	here, elsewhere := r.changeLines()
	t.line("")
	if slices.ContainsFunc(r.Changes, func(c Change) bool { return c.State != plan.Planned }) {
		t.line(words.Sprintf("Changes"))
	} else {
		t.line(words.Sprintf("What fix will change"))
	}
	t.someOf("  ", here)
	for _, group := range elsewhere {
		t.wrapped("  ", words.Sprintf("On %s:", group.Nodes))
		t.someOf("    ", group.Lines)
	}
	if r.canUndo() {
		t.step("  ", step{Title: words.Sprintf("To undo them:"), Commands: []string{r.Undo}})
	}
}

func (t *textWriter) someOf(indent string, lines []string) {
	if rest := len(lines) - mostChanges; rest > 1 {
		lines = append(slices.Clip(lines[:mostChanges]), words.Sprintf("... and %d more, which --format html or json shows", rest))
	}
	for _, line := range lines {
		t.wrapped(indent, line)
	}
}

// OutcomeWord is how far a change has come, for people.
func OutcomeWord(outcome plan.Outcome) string {
	switch outcome {
	case plan.Planned:
		return words.Sprintf("planned")
	case plan.Applied:
		return words.Sprintf("applied")
	case plan.Undone:
		return words.Sprintf("undone")
	}
	return words.Sprintf("failed")
}

func (r *Report) canUndo() bool {
	return r.Undo != "" && slices.ContainsFunc(r.Changes, func(c Change) bool { return c.State == plan.Applied })
}
