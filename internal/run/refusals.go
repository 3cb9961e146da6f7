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
func showRefusals(r *report.Report, repairs repair.Plan) {
	for _, fix := range repairs {
		if fix.Refusal == "" {
			continue
		}
		i := slices.IndexFunc(r.Findings, func(finding report.Finding) bool {
			return finding.ID == fix.ID && finding.Subject == fix.Subject && finding.Refused == ""
		})
		if i >= 0 {
			r.Findings[i].Refused = fix.Refusal
			continue
		}
		var node string // of several nodes, the repair was for none but this machine
		if len(r.Nodes) == 1 {
			node = r.Nodes[0].Name
		}
		r.Findings = append(r.Findings, report.Finding{
			ID: fix.ID, Status: report.Warn, Node: node, Subject: fix.Subject,
			Summary: words.Sprintf("%s changed nothing.", fix.Subject),
			Refused: fix.Refusal,
			Remedy:  fix.Instead,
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

// showObstaclesToClean adds to each leftover the reason why --clean would refuse it, if there is one.
func showObstaclesToClean(r *report.Report, nodes []*facts.Node) {
	type leftover struct{ node, subject string }
	obstacles := map[leftover]string{}
	for _, node := range nodes {
		for _, fix := range repair.Clean(node.System) {
			obstacles[leftover{node.Name, fix.Subject}] = fix.Refusal
		}
	}
	for i, finding := range r.Findings {
		if obstacle := obstacles[leftover{finding.Node, finding.Subject}]; obstacle != "" && finding.ID == report.Leftovers {
			r.Findings[i].Evidence = append(r.Findings[i].Evidence, words.Sprintf("--clean will refuse for now: %s.", obstacle))
			r.Findings[i].Remedy.Partial = true
		}
	}
}
