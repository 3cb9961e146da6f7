package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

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

// Terminal is what the text report may use of the screen. The zero value is plain text.
type Terminal struct {
	Colour bool
	// Width is where summaries wrap, or 0 for never. Evidence may hold commands, and never wraps.
	Width int
}

type textWriter struct {
	Terminal
	strings.Builder
	idWidth int
}

// WriteText writes the report for people.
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

// line is the one way in which text reaches the screen.
func (t *textWriter) line(painted, text string) {
	t.WriteString(painted + words.Printable(text) + "\n")
}

func (t *textWriter) paint(status Status, text string) string {
	code := map[Status]string{Pass: "32", Warn: "33", Fail: "1;31", Unknown: "35"}[status]
	if !t.Colour || code == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (r *Report) profileLabel() string {
	switch {
	case r.Bundle == nil && r.Profile == "":
		return ""
	case r.Bundle == nil:
		return "    no bundle, profile: " + r.Profile
	case !r.Bundle.Recognised:
		return "    bundle: " + r.Profile + " (no installer was recognised)"
	}
	return "    bundle: " + r.Profile
}

func (t *textWriter) single(r *Report) {
	for _, node := range r.Nodes {
		t.line("", node.Name+": "+node.System()+r.profileLabel())
		t.line("", "")
	}
	if c := r.Cluster; c != nil {
		t.line("", strings.TrimSpace(c.Context+": "+c.Server+"    "+c.Version))
		t.line("", "")
	}
	for _, finding := range r.Findings {
		switch {
		case finding.Status == Skip: // listed last
		case finding.Status != Pass:
			t.finding(finding, "", mostEvidence)
		case finding.ID != OSRelease: // the heading has it
			finding.Evidence = nil
			t.finding(finding, "", 0)
		}
	}
	t.skipped(r.Findings)
}

// skipped gives each reason for not looking one line, so that "Ready" is never taken to cover it.
func (t *textWriter) skipped(findings []Finding) {
	var reasons []string
	ids := map[string][]string{}
	for _, finding := range findings {
		if finding.Status == Skip {
			reasons, ids[finding.Summary] = appendNew(reasons, finding.Summary), appendNew(ids[finding.Summary], string(finding.ID))
		}
	}
	for _, reason := range reasons {
		first, also := ids[reason][0], ids[reason][1:]
		if len(also) > 0 {
			reason = "Also " + words.List(also, len(also)) + ". " + reason
		}
		t.finding(Finding{ID: ID(first), Status: Skip, Summary: reason}, "", 0)
	}
}

// fleet shows each group of nodes and each problem once, and leaves out what passed.
func (t *textWriter) fleet(r *Report) {
	t.line("", r.subject()+r.profileLabel())
	t.line("", "")
	for _, group := range r.nodeGroups() {
		text := hostList(group.Names) + ": " + group.System()
		if group.Image.Chosen != "" {
			text += ", " + group.Image.Chosen
		}
		t.line("  "+t.paint(group.Verdict.status(), fmt.Sprintf("%-9s", group.Verdict))+"  ", text)
	}
	t.line("", "")
	for _, alike := range byKind(r.problems(shortHostList)) {
		t.fewOf(alike)
	}
	t.skipped(r.findingsByNode()[""])
}

// byKind gathers the problems that share a check and a status.
func byKind(problems []problem) [][]problem {
	var kinds [][]problem
	for _, p := range problems {
		i := slices.IndexFunc(kinds, func(kind []problem) bool { return kind[0].ID == p.ID && kind[0].mark() == p.mark() })
		if i < 0 {
			i, kinds = len(kinds), append(kinds, nil)
		}
		kinds[i] = append(kinds[i], p)
	}
	return kinds
}

// fewOf shows the first problems of a kind, and counts the rest.
func (t *textWriter) fewOf(alike []problem) {
	for i, p := range alike {
		if rest := len(alike) - i; i == mostFleetProblems && rest > 1 {
			t.finding(Finding{ID: p.ID, Status: p.Status, Ignored: p.Ignored, Summary: andMore(rest)}, "", 0)
			return
		}
		t.finding(p.Finding, shortHostList(p.Names), mostFleetEvidence)
	}
}

func andMore(count int) string {
	return fmt.Sprintf("... and %d more, which --format html or json shows", count)
}

func (v Verdict) status() Status {
	return map[Verdict]Status{Ready: Pass, NotReady: Fail, Undetermined: Unknown}[v]
}

func (t *textWriter) finding(f Finding, nodes string, mostLines int) {
	label := map[Status]string{Pass: "ok  ", Warn: "warn", Fail: "FAIL", Unknown: "??  ", Skip: "skip"}[f.Status]
	head := fmt.Sprintf("  %s  %-*s  ", t.paint(f.Status, label), t.idWidth, f.ID)
	indent := strings.Repeat(" ", len("  FAIL    ")+t.idWidth)
	summary := f.Summary
	if nodes != "" {
		summary = nodes + ": " + summary
	}
	if f.Ignored {
		summary = "(ignored) " + summary
	}
	for _, line := range wrap(summary, t.Width-len(indent)) {
		t.line(head, line)
		head = indent
	}
	for _, line := range shorten(f.Evidence, mostLines) {
		t.line(indent, line)
	}
	if f.Refused != "" {
		t.line(indent, "Refused: "+f.Refused)
	}
	// The closing lines have the commands for what is open.
	if f.Next != "" && !f.Open() {
		t.line(indent, "$ "+f.Next)
	}
}

func shorten(lines []string, most int) []string {
	if len(lines) <= most+1 {
		return lines
	}
	return append(slices.Clip(lines[:most]), andMore(len(lines)-most))
}

func wrap(text string, width int) []string {
	const narrowest = 30
	var lines []string
	for width >= narrowest && len(text) > width {
		cut := strings.LastIndexByte(text[:width+1], ' ')
		if cut <= 0 {
			cut = strings.IndexByte(text, ' ')
		}
		if cut <= 0 {
			break
		}
		lines, text = append(lines, text[:cut]), text[cut+1:]
	}
	return append(lines, text)
}

func (t *textWriter) changes(r *Report) {
	var lines []string
	applied := false
	for _, c := range r.Changes {
		lines = append(lines, fmt.Sprintf("%-7s  %s", c.State, c.Detail))
		applied = applied || c.State == plan.Applied
	}
	if len(lines) == 0 {
		return
	}
	t.line("", "")
	for _, line := range shorten(lines, mostChanges) {
		t.line("  ", line)
	}
	if applied && r.Undo != "" {
		t.line("  ", "To take this back: "+r.Undo)
	}
}

func (t *textWriter) closing(r *Report) {
	closing := r.closing()
	t.line("", "")
	if closing.Cures {
		t.line(t.paint(r.Verdict.status(), closing.Headline), ", which this fixes:")
	} else {
		t.line(t.paint(r.Verdict.status(), closing.Headline), ".")
	}
	for _, step := range closing.Steps {
		if !closing.Cures {
			t.line("", step.Title)
		}
		for _, command := range step.Commands {
			t.line("  ", command)
		}
	}
}
