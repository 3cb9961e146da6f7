package report

import (
	"io"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// How much the text report shows before it points to the full one.
const (
	mostEvidence      = 40
	mostFleetEvidence = 4
	mostFleetProblems = 3
	mostChanges       = 12
)

// WriteText writes the report for people: the problems, what was not checked, what passed, and what to run.
func (r *Report) WriteText(w io.Writer, terminal Terminal) error {
	t := &textWriter{Terminal: terminal}
	for _, finding := range r.Findings {
		t.idWidth = max(t.idWidth, len(finding.ID))
	}
	if len(r.Nodes) > 1 {
		t.fleet(r)
	} else {
		t.single(r)
	}
	t.changes(r)
	t.closing(r)
	_, err := io.WriteString(w, t.String())
	return err
}

// heading is what the report is about, and against what.
func (r *Report) heading(subject string) string {
	const gap = "    "
	switch {
	case r.Bundle == nil && r.Profile == "":
		return subject
	case r.Bundle == nil:
		return subject + gap + words.Sprintf("no bundle, profile: %s", r.Profile)
	case !r.Bundle.Recognised:
		return subject + gap + words.Sprintf("bundle: %s (no installer was recognised)", r.Profile)
	}
	return subject + gap + words.Sprintf("bundle: %s", r.Profile)
}

func (t *textWriter) single(r *Report) {
	for _, node := range r.Nodes {
		t.paragraph(r.heading(node.Name + ": " + node.System()))
	}
	if c := r.Cluster; c != nil {
		t.paragraph(strings.TrimSpace(c.Context + ": " + c.Server + "    " + c.Version))
	}
	for _, finding := range byUrgency(r.Findings) {
		if !finding.quiet() {
			t.problem(problem{Finding: finding, Names: []string{finding.Node}}, "", mostEvidence)
		}
	}
	t.unchecked(r)
	t.passed(r.Findings)
}

// fleet shows each group of nodes and each problem once, and leaves out what passed.
func (t *textWriter) fleet(r *Report) {
	t.paragraph(r.heading(r.subject()))
	groups := r.nodeGroups()
	width := 0
	for _, group := range groups {
		width = max(width, words.Width(group.Verdict.word()))
	}
	for _, group := range groups {
		text := hostList(group.Names) + ": " + group.System()
		if group.Image.Chosen != "" {
			text += ", " + group.Image.Chosen
		}
		t.line("  "+t.paint(group.Verdict.status(), words.Pad(group.Verdict.word(), width))+"  ", text)
	}
	t.line("", "")
	for _, alike := range byKind(r.problems(shortHostList)) {
		t.fewOf(alike)
	}
	t.unchecked(r)
}

// byKind gathers the problems that share a check and a status, the most urgent first.
func byKind(problems []problem) [][]problem {
	slices.SortStableFunc(problems, func(a, b problem) int { return a.urgency() - b.urgency() })
	var kinds [][]problem
	for _, p := range problems {
		i := slices.IndexFunc(kinds, func(kind []problem) bool { return kind[0].ID == p.ID && kind[0].mark() == p.mark() })
		if i < 0 {
			kinds = append(kinds, []problem{p})
		} else {
			kinds[i] = append(kinds[i], p)
		}
	}
	return kinds
}

// fewOf shows the first problems of a kind, and counts the rest.
func (t *textWriter) fewOf(alike []problem) {
	for i, p := range alike {
		if rest := len(alike) - i; i == mostFleetProblems && rest > 1 {
			t.row(p.Status, p.ID, labelIgnored(andMore(rest), p.Ignored))
			return
		}
		t.problem(p, shortHostList(p.Names), mostFleetEvidence)
	}
}

func andMore(count int) string {
	return words.Sprintf("... and %d more, which --format html or json shows", count)
}

func labelIgnored(text string, ignored bool) string {
	if ignored {
		return words.Sprintf("(ignored) %s", text)
	}
	return text
}

func labelNodes(text, nodes string) string {
	if nodes == "" {
		return text
	}
	return nodes + ": " + text
}

func (t *textWriter) problem(p problem, nodes string, mostLines int) {
	t.row(p.Status, p.ID, labelIgnored(labelNodes(p.Summary, nodes), p.Ignored))
	for _, line := range shorten(p.Evidence, mostLines) {
		t.detail(line)
	}
	if p.Refused != "" {
		t.detail(words.Sprintf("Refused: %s", p.Refused))
	}
	// The closing lines have the commands for what is open.
	if p.Next != "" && !p.Open() {
		t.detail(where(p.RunOn, p.Names))
		t.detail("$ " + p.Next)
	}
}

// unchecked gives each reason one row, so that "ready" is never taken to cover it.
func (t *textWriter) unchecked(r *Report) {
	const mostRows = 8
	entries := r.notAttempted()
	for i, entry := range entries {
		reason := entry.Reason
		switch {
		case i == mostRows:
			t.row(Skip, entry.ID, andMore(len(entries)-i))
			return
		case i > 0 && reason == entries[i-1].Reason && slices.Equal(entry.Nodes, entries[i-1].Nodes):
			reason = words.Sprintf("The same.")
		case len(r.Nodes) > 1:
			reason = labelNodes(reason, shortHostList(entry.Nodes))
		}
		t.row(Skip, entry.ID, labelIgnored(reason, entry.Ignored))
	}
}

// passed gives a row only to the package plan and to what has a command or a refusal, and folds the rest into one.
func (t *textWriter) passed(findings []Finding) {
	shown := map[ID]bool{OSRelease: true} // the heading has it
	for _, finding := range findings {
		tells := finding.ID == Packages || finding.Next != ""
		getsRow := finding.Refused != "" || (finding.Status == Pass && tells)
		if finding.quiet() && getsRow {
			t.problem(problem{Finding: finding, Names: []string{finding.Node}}, "", -1)
			shown[finding.ID] = true
		}
		if finding.NotMade || !finding.quiet() {
			shown[finding.ID] = true
		}
	}
	var ids []string
	for _, finding := range findings {
		if finding.Status == Pass && !shown[finding.ID] {
			ids = lists.AppendNew(ids, string(finding.ID))
		}
	}
	if len(ids) > 0 {
		t.wrapped(t.label(Pass), words.Commas(ids))
	}
}

// shorten keeps so many lines, and counts the rest. A negative number keeps and counts none.
func shorten(lines []string, most int) []string {
	switch {
	case most < 0:
		return nil
	case len(lines) <= most+1:
		return lines
	}
	return append(slices.Clip(lines[:most]), andMore(len(lines)-most))
}

func (t *textWriter) changes(r *Report) {
	if len(r.Changes) == 0 {
		return
	}
	here, elsewhere := r.changeLines()
	t.line("", "")
	for _, line := range shorten(here, mostChanges) {
		t.line("  ", line)
	}
	for _, group := range elsewhere {
		t.line("  ", words.Sprintf("On %s:", group.Nodes))
		for _, line := range shorten(group.Lines, mostChanges) {
			t.line("    ", line)
		}
	}
	if r.canUndo() {
		t.line("  ", words.Sprintf("To take this back: %s", r.Undo))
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

func (t *textWriter) closing(r *Report) {
	t.line("", "")
	verdict := t.paint(r.verdictStatus(), words.Sentence(r.headline()))
	if date := r.factsDate(); date != "" {
		verdict = words.Join(verdict, date)
	}
	t.line(verdict, "")
	if line := r.notCoveredLine(); line != "" {
		t.line("", line)
	}
	for _, step := range r.nextSteps() {
		t.line("", step.Title)
		for _, command := range step.Commands {
			t.line("  ", command)
		}
	}
}
