package installer

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// IsOnController reports whether this machine is the one that will run the installer. A run from facts files may be in the office.
func (r Request) IsOnController(nodes []*facts.Node) bool {
	return r.Top != "" && slices.ContainsFunc(nodes, func(node *facts.Node) bool { return node.FromInventory || node.IsThisMachine() })
}

// FailController notes a fault of this machine, and a command for it. A run on one node leaves it out.
func (p *Plan) FailController(subject, summary, command string, evidence ...string) {
	finding := report.Finding{ID: report.Prerequisites, Status: report.Fail, Subject: "controller/" + subject, Summary: summary, Evidence: evidence}
	finding.Remedy = report.Shell(report.Here, command)
	finding.NotCovered = words.Sprintf("the controller")
	p.Findings = append(p.Findings, finding)
}
