package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

func (j judge) namespaceFindings() []report.Finding {
	if j.namespaces.err != nil {
		return []report.Finding{j.unread(report.ClusterNamespace, "", "namespaces", j.namespaces.err)}
	}
	var findings []report.Finding
	for _, ns := range j.namespaces.items {
		if !ns.Metadata.Deleted.IsZero() {
			findings = append(findings, j.terminatingFinding(ns))
		}
	}
	if len(findings) > 0 {
		return findings
	}
	summary := words.Count(len(j.namespaces.items), "namespace") + ", none terminating"
	return []report.Finding{{ID: report.ClusterNamespace, Status: report.Pass, Summary: summary}}
}

func (j judge) terminatingFinding(ns namespace) report.Finding {
	name := ns.Metadata.Name
	finding := report.Finding{ID: report.ClusterNamespace, Status: report.Warn, Subject: name, Next: j.kubectl("describe", "namespace", name)}
	stuck := j.overdue(ns.Metadata.Deleted)
	for _, cause := range ns.Status.Conditions {
		if cause.Status == "True" {
			finding.Evidence = append(finding.Evidence, cause.Type+": "+cause.Message)
			// Content that remains is normal for a while. A failure does not pass by waiting.
			stuck = stuck || strings.HasSuffix(cause.Type, "Failure")
		}
	}
	if finalizers := slices.Concat(ns.Spec.Finalizers, ns.Metadata.Finalizers); len(finding.Evidence) == 0 && len(finalizers) > 0 {
		finding.Evidence = []string{"No condition gives a cause. Its finalizers: " + strings.Join(finalizers, ", ")}
	}
	state := "terminating"
	if stuck {
		state = "stuck in Terminating"
	}
	finding.Summary = fmt.Sprintf("Namespace %s has been %s since %s. Nothing can be created in it.", name, state, stamp(ns.Metadata.Deleted))
	needed := slices.ContainsFunc(j.releases, func(r releaseState) bool { return r.Component == "" && r.Namespace == name })
	if stuck || needed {
		finding.Status = report.Fail
	}
	return finding
}
