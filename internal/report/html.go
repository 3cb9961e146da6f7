package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

var (
	//go:embed html.tmpl
	pageTemplate string
	//go:embed html.css
	pageStyle string
)

// WriteHTML writes the report as one page that needs no network and no script.
func (r *Report) WriteHTML(w io.Writer) error {
	layout, err := template.New("page").Funcs(template.FuncMap{
		// The template escapes markup, but would pass on control characters and bidirectional overrides.
		"text":     func(value any) string { return words.Printable(fmt.Sprint(value)) },
		"style":    func() template.CSS { return template.CSS(pageStyle) },
		"hosts":    hostList,
		"commands": r.Spell.commands,
		"packages": func(count int) string { return words.Plural(count, "%d package", "%d packages", count) },
		"size":     words.Size,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if err := layout.Execute(&out, r.page()); err != nil {
		return err
	}
	_, err = out.WriteTo(w)
	return err
}

// page is a report, arranged for the template.
type page struct {
	*Report
	Subject  string
	Mark     mark
	Closing  closing
	Tally    []tally
	Matrix   matrix
	Problems []card
	Bring    []shipment
	Entries  []entryRow
	// Quiet are the passed and skipped checks. Of many nodes, the matrix alone tells.
	Quiet   []card
	CanUndo bool
}

// mark shows a status by a shape and a word, so that it needs no colour.
type mark struct {
	Class, Sign, Word string
}

func (s Status) mark() mark {
	sign := map[Status]string{Pass: "✓", Warn: "!", Fail: "✕", Unknown: "?", Skip: "–"}[s]
	if s == Pass {
		return mark{string(s), sign, "ok"}
	}
	return mark{string(s), sign, string(s)}
}

func (v Verdict) mark() mark {
	m := v.status().mark()
	m.Word = strings.ReplaceAll(string(v), "-", " ")
	return m
}

func (f Finding) quiet() bool { return f.Status == Pass || f.Status == Skip }

func (f Finding) mark() mark {
	m := f.Status.mark()
	if f.Ignored && !f.quiet() {
		m.Class, m.Word = "ignored", m.Word+", ignored"
	}
	return m
}

// urgency puts first what decides the verdict.
func (f Finding) urgency() int {
	return slices.Index([]string{"fail", "unknown", "warn", "ignored", "pass", "skip"}, f.mark().Class)
}

// card is a finding with its nodes. Number is what the matrix links to.
type card struct {
	problem
	Number int
	Mark   mark
}

type tally struct {
	Mark  mark
	Nodes int
}

func (r *Report) page() page {
	p := page{
		Report: r, Subject: r.subject(), Mark: r.Verdict.mark(), Closing: r.closing(), Bring: r.shipments(), Entries: r.entryRows(),
		CanUndo: r.Undo != "" && slices.ContainsFunc(r.Changes, func(c Change) bool { return c.State == plan.Applied }),
	}
	problems := r.problems(hostList)
	slices.SortStableFunc(problems, func(a, b problem) int { return a.urgency() - b.urgency() })
	for i, problem := range problems {
		p.Problems = append(p.Problems, card{problem, i + 1, problem.mark()})
	}
	for _, finding := range r.Findings {
		if finding.quiet() && (finding.Node == "" || len(r.Nodes) == 1) {
			p.Quiet = append(p.Quiet, card{problem: problem{Finding: finding}, Mark: finding.mark()})
		}
	}
	if len(r.Nodes) > 0 {
		p.Matrix = r.matrix(p.Problems)
	}
	if len(r.Nodes) > 1 {
		p.Tally = r.tally()
	}
	return p
}

// subject is what the report is about, in a few words.
func (r *Report) subject() string {
	switch {
	case r.Cluster != nil:
		return "cluster " + r.Cluster.Context
	case len(r.Nodes) == 1:
		return r.Nodes[0].Name
	}
	return words.Plural(len(r.Nodes), "%d node", "%d nodes", len(r.Nodes))
}

// worstFirst is the order of verdicts on the page.
func worstFirst() []Verdict { return []Verdict{NotReady, Undetermined, Ready} }

func (r *Report) tally() []tally {
	nodes := map[Verdict]int{}
	for _, node := range r.Nodes {
		nodes[node.Verdict]++
	}
	var tallies []tally
	for _, verdict := range worstFirst() {
		if nodes[verdict] > 0 {
			tallies = append(tallies, tally{verdict.mark(), nodes[verdict]})
		}
	}
	return tallies
}
