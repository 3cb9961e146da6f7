package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"io"

	"github.com/gapready/gapready/internal/base/words"
)

var (
	//go:embed html.tmpl
	pageTemplate string
	//go:embed html.css
	pageStyle string
)

// commandWidth is how many columns of a command fit across a printed page.
const commandWidth = 96

// WriteHTML writes the report as one page that needs no network and no script.
func (r *Report) WriteHTML(w io.Writer) error {
	layout, err := template.New("page").Funcs(template.FuncMap{
		// The template escapes markup, but would pass on control characters and bidirectional overrides.
		"text":     func(value any) string { return words.Printable(fmt.Sprint(value)) },
		"style":    func() template.CSS { return template.CSS(pageStyle) },
		"fold":     func(line string) string { return words.FoldCommand(words.Printable(line), commandWidth) },
		"hosts":    hostList,
		"say":      words.Say,
		"language": words.Spoken,
		"name":     func(id ID) string { return checkNames[id].String() },
		"markOf":   Finding.mark,
		"entry":    entryWord,
		"outcome":  OutcomeWord,
		"packagesFor": func(count int, system string) string {
			return words.Plural(count, "%d package for %s", "%d packages for %s", count, system)
		},
		"size": words.Size,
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
	Headline string
	Tally    []tally
	Matrix   matrix
	Sections []section
	Closing  []step
	Bring    []shipment
	Entries  []entryRow
	// Passed are the checks that passed or do not apply. Of many nodes, the matrix alone tells.
	Passed  []Finding
	CanUndo bool

	FactsDate, NotCoveredLine string
}

type tally struct {
	Mark  mark
	Nodes int
}

func (r *Report) page() page {
	problems := r.problems()
	p := page{
		Report: r, Subject: r.subject(), Mark: r.verdictStatus().mark(), Headline: r.headline(problems),
		Sections: r.sections(problems), Closing: r.closingSteps(problems), Bring: r.shipments(), Entries: r.entryRows(), CanUndo: r.canUndo(),
		FactsDate: r.factsDate(), NotCoveredLine: r.notCoveredLine(),
	}
	for _, finding := range r.Findings {
		if isListed := finding.Node == "" || len(r.Nodes) == 1; isListed && !finding.isWorthTelling() {
			p.Passed = append(p.Passed, finding)
		}
	}
	if len(r.Nodes) > 0 {
		p.Matrix = r.matrix(problems)
	}
	if len(r.Nodes) > 1 {
		p.Tally = r.tally()
	}
	return p
}

// worstFirst is the order of verdicts on the page.
func worstFirst() []Verdict { return []Verdict{NotReady, Incomplete, Ready} }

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
