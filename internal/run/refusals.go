package run

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repair"
	"github.com/gapready/gapready/internal/report"
)

// This file adds to the findings what only the plan knows.

// showRefusals puts each refusal beside the finding that it is about, or else in a finding of its own.
func showRefusals(r *report.Report, cures repair.Plan) {
	for _, cure := range cures {
		if cure.Refusal == "" {
			continue
		}
		i := slices.IndexFunc(r.Findings, func(finding report.Finding) bool {
			return finding.ID == cure.ID && finding.Subject == cure.Subject && finding.Refused == ""
		})
		if i >= 0 {
			r.Findings[i].Refused = cure.Refusal
			continue
		}
		var node string // of several nodes, the repair was for none but this machine
		if len(r.Nodes) == 1 {
			node = r.Nodes[0].Name
		}
		r.Findings = append(r.Findings, report.Finding{
			ID: cure.ID, Status: report.Warn, Node: node, Subject: cure.Subject,
			Summary: words.Sprintf("%s changed nothing.", cure.Subject),
			Refused: cure.Refusal,
			Remedy:  cure.Instead,
		})
	}
}

// showWaiting says why a dry run lists no more than the changes of --clean.
func showWaiting(r *report.Report, node string) {
	for i, finding := range r.Findings {
		if finding.ID == report.Leftovers && finding.Node == node {
			r.Findings[i].Evidence = append(r.Findings[i].Evidence, words.Sprintf("The other repairs of mounts and sources wait for --clean, so their changes are not listed."))
			return
		}
	}
}

// showObstaclesToClean keeps a report from promising a --clean that would be refused.
func showObstaclesToClean(r *report.Report, nodes []*facts.Node) {
	type leftover struct{ node, subject string }
	obstacles := map[leftover]string{}
	for _, node := range nodes {
		for _, cure := range repair.Clean(node.System) {
			obstacles[leftover{node.Name, cure.Subject}] = cure.Refusal
		}
	}
	for i, finding := range r.Findings {
		if obstacle := obstacles[leftover{finding.Node, finding.Subject}]; obstacle != "" && finding.ID == report.Leftovers {
			r.Findings[i].Evidence = append(r.Findings[i].Evidence, words.Sprintf("--clean will refuse for now: %s.", obstacle))
			r.Findings[i].Remedy.Partial = true
		}
	}
}
