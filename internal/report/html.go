package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"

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
	Steps    []step
	Tally    []tally
	Matrix   matrix
	Problems []card
	Bring    []shipment
	Entries  []entryRow
	// Quiet are the passed and skipped checks. Of many nodes, the matrix alone tells.
	Quiet   []card
	CanUndo bool

	FactsDate, NotCoveredLine string
	NotAttempted              []Unchecked
}

// card is a finding with its nodes. Number is what the matrix links to.
type card struct {
	problem
	Number int
	Mark   mark
	// Where is set for a command that is not among the page's steps, or on an earlier card.
	Where string
}

type tally struct {
	Mark  mark
	Nodes int
}

func (r *Report) page() page {
	p := page{
		Report: r, Subject: r.subject(), Mark: r.verdictStatus().mark(), Headline: r.headline(), Steps: r.nextSteps(),
		Bring: r.shipments(), Entries: r.entryRows(), CanUndo: r.canUndo(),
		FactsDate: r.factsDate(), NotCoveredLine: r.notCoveredLine(), NotAttempted: r.notAttempted(),
	}
	shown := map[string]bool{"": true}
	newCard := func(problem problem, number int) card {
		c := card{problem: problem, Number: number, Mark: problem.mark()}
		if !problem.Open() && !shown[problem.Next] && !anyHas(p.Steps, problem.Next) {
			shown[problem.Next] = true
			c.Where = where(problem.RunOn, problem.Names)
		}
		return c
	}
	problems := r.problems(hostList)
	slices.SortStableFunc(problems, func(a, b problem) int { return a.urgency() - b.urgency() })
	for i, problem := range problems {
		p.Problems = append(p.Problems, newCard(problem, i+1))
	}
	for _, finding := range r.Findings {
		isListed := finding.Node == "" || len(r.Nodes) == 1
		if finding.quiet() && !finding.NotMade && isListed {
			p.Quiet = append(p.Quiet, newCard(problem{Finding: finding, Names: []string{finding.Node}}, 0))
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
		return words.Sprintf("cluster %s", r.Cluster.Context)
	case len(r.Nodes) == 1:
		return r.Nodes[0].Name
	}
	return words.Plural(len(r.Nodes), "%d node", "%d nodes", len(r.Nodes))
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
