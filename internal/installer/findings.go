package installer

import (
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// Fail notes something that stops the install, or leaves its cluster broken. The subject names the rule, for --ignore.
func (p *Plan) Fail(id report.ID, subject, summary string, evidence ...string) {
	p.Findings = append(p.Findings, report.Finding{ID: id, Status: report.Fail, Subject: subject, Summary: summary, Evidence: evidence})
}

// FailOutsideCluster notes the hosts that have a role in the cluster, and are not in the group on which the installer's plays run.
func (p *Plan) FailOutsideCluster(hosts []string, advice string) {
	if len(hosts) > 0 {
		p.Fail(report.Config, "k8s_cluster", words.Sprintf("The group k8s_cluster lacks %s, so Kubernetes will not be installed there.", words.List(hosts, 5)), advice)
	}
}

// Warn notes something that the install gets through with.
func (p *Plan) Warn(id report.ID, subject, summary string, evidence ...string) {
	p.Findings = append(p.Findings, report.Finding{ID: id, Status: report.Warn, Subject: subject, Summary: summary, Evidence: evidence})
}

// Unlisted notes a part of the install whose needs cannot be listed. The report prints the --ignore that accepts it.
func (p *Plan) Unlisted(id report.ID, subject, reason string) {
	p.NotChecked(id, subject, reason, report.Accept(id, subject))
}

// NotChecked notes something that could not be worked out. next is the command that would check it, if there is one.
func (p *Plan) NotChecked(id report.ID, subject, reason string, next report.Remedy) {
	finding := report.NotChecked(id, reason, next)
	finding.Subject = subject
	p.Findings = append(p.Findings, finding)
}
