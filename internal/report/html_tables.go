package report

import (
	"fmt"
	"path"
	"slices"

	"github.com/gapready/gapready/internal/deps"
)

// matrix has a row for each group of nodes, and a column for each check that was made on a node.
type matrix struct {
	Columns []ID
	Rows    []row
	// Shared are the checks of the bundle and the controller, which count for every node.
	Shared []cell
}

type row struct {
	Names         []string
	System, Image string
	Mark          mark
	Cells         []cell
}

// cell shows the most urgent finding of one check, and is empty when there is none.
type cell struct {
	ID      ID
	Mark    mark
	Summary string
	// Problems are the numbers of its problems, the most urgent first.
	Problems []int
	// Span is the number of columns that it covers, if that is more than one.
	Span int
}

func (r *Report) matrix(problems []*problem) matrix {
	var m matrix
	var shared []ID
	onNodes := map[ID]bool{}
	onBundle := map[ID]bool{}
	for _, finding := range r.Findings {
		switch {
		case finding.Status == Skip && !finding.NotMade: // it does not apply
		case finding.Node != "":
			onNodes[finding.ID] = true
		default:
			onBundle[finding.ID] = true
		}
	}
	for _, id := range IDs() {
		if onNodes[id] {
			m.Columns = append(m.Columns, id)
		}
		if onBundle[id] {
			shared = append(shared, id)
		}
	}
	numbers := map[string]int{}
	for _, p := range problems {
		numbers[p.cause()] = p.Number
	}
	groups := r.nodeGroups()
	slices.SortStableFunc(groups, func(a, b *nodeGroup) int {
		return slices.Index(worstFirst(), a.Verdict) - slices.Index(worstFirst(), b.Verdict)
	})
	for _, group := range groups {
		_, image := path.Split(group.Image.Chosen)
		own := cells(m.Columns, group.Findings, numbers)
		if i := slices.IndexFunc(group.Findings, Finding.saysNodeWasNotRead); i >= 0 {
			// No check was made on a node that gave no facts, so one cell stands for all.
			own = cells([]ID{NodeReachable}, group.Findings[i:i+1], numbers)
			own[0].Span = len(m.Columns)
		}
		m.Rows = append(m.Rows, row{group.Names, group.System(), image, group.Verdict.mark(), own})
	}
	m.Shared = cells(shared, r.findingsByNode()[""], numbers)
	return m
}

func (f Finding) saysNodeWasNotRead() bool {
	return f.ID == NodeReachable && (f.Status == Unknown || f.Status == Fail)
}

func cells(ids []ID, findings []Finding, numbers map[string]int) []cell {
	row := make([]cell, len(ids))
	for _, finding := range byUrgency(findings) {
		column := slices.Index(ids, finding.ID)
		if column < 0 {
			continue
		}
		c := &row[column]
		if c.Mark == (mark{}) {
			*c = cell{ID: finding.ID, Mark: finding.mark(), Summary: finding.Summary}
		}
		if number := numbers[finding.cause()]; number > 0 && !slices.Contains(c.Problems, number) {
			c.Problems = append(c.Problems, number)
		}
	}
	return row
}

// shipment is the packages that some nodes of one system lack.
type shipment struct {
	System   string
	Names    []string
	Packages []deps.Step
	// Download gets them with the plain package manager.
	Download string
}

func (r *Report) shipments() []shipment {
	var shipments []shipment
	index := map[string]int{}
	for _, node := range r.Nodes {
		if node.Packages == nil || len(node.Packages.Missing) == 0 {
			continue
		}
		key := fmt.Sprintf("%q %q", node.System(), node.Packages.Missing)
		if _, known := index[key]; !known {
			index[key] = len(shipments)
			shipments = append(shipments, shipment{System: node.System(), Packages: node.Packages.Missing, Download: node.Packages.Download})
		}
		same := &shipments[index[key]]
		same.Names = append(same.Names, node.Name)
	}
	return shipments
}

// entryRow is an image or link of the bundle, with the nodes that it is wanted or chosen for.
type entryRow struct {
	Entry
	Mark  mark
	Names []string
}

func (r *Report) entryRows() []entryRow {
	if r.Bundle == nil {
		return nil
	}
	users := map[string][]string{}
	for _, node := range r.Nodes {
		for _, image := range slices.Compact([]string{node.Image.Wanted, node.Image.Chosen}) {
			users[image] = append(users[image], node.Name)
		}
	}
	rows := make([]entryRow, len(r.Bundle.Entries))
	for i, entry := range r.Bundle.Entries {
		// How much a fault matters is for the findings to say.
		state := Warn.mark()
		if entry.State == "ok" {
			state = Pass.mark()
		}
		state.Word = entryWord(entry.State)
		rows[i] = entryRow{entry, state, users[entry.Path]}
	}
	return rows
}
