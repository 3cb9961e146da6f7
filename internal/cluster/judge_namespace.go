package cluster

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

func (j judge) namespaceFindings() []report.Finding {
	if j.namespaces.err != nil {
		summary := words.Sprintf("Namespaces could not be checked: %s.", cause(j.namespaces.err))
		return []report.Finding{j.unread(report.ClusterNamespace, "", summary, j.namespaces.err)}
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
	count := len(j.namespaces.items)
	summary := words.Plural(count, "%d namespace, none terminating", "%d namespaces, none terminating", count)
	return []report.Finding{{ID: report.ClusterNamespace, Status: report.Pass, Summary: summary}}
}

func (j judge) terminatingFinding(ns namespace) report.Finding {
	name := ns.Metadata.Name
	finding := report.Finding{ID: report.ClusterNamespace, Status: report.Warn, Subject: name, Remedy: j.kubectl("describe", "namespace", name)}
	stuck := j.overdue(ns.Metadata.Deleted)
	for _, reported := range ns.Status.Conditions {
		if reported.Status == "True" {
			finding.Evidence = append(finding.Evidence, reported.Type+": "+reported.Message)
			// Content that remains is normal for a while. A failure does not pass by waiting.
			stuck = stuck || strings.HasSuffix(reported.Type, "Failure")
		}
	}
	finalizers := slices.Concat(ns.Spec.Finalizers, ns.Metadata.Finalizers)
	if len(finding.Evidence) == 0 && len(finalizers) > 0 {
		finding.Evidence = []string{words.Sprintf("The namespace's status gives no cause. Its finalizers: %s", strings.Join(finalizers, ", "))}
	}
	since := stamp(ns.Metadata.Deleted)
	finding.Summary = words.Sprintf("Namespace %s has been terminating since %s. Nothing can be created in it.", name, since)
	if stuck {
		finding.Summary = words.Sprintf("Namespace %s has been stuck in Terminating since %s. Nothing can be created in it.", name, since)
	}
	if stuck || j.namedReleaseUses(name) {
		finding.Status = report.Fail
	}
	return finding
}

func (j judge) namedReleaseUses(namespace string) bool {
	named := j.namedRelease()
	if named == nil {
		return false
	}
	return named.Namespace == namespace || slices.ContainsFunc(named.sightings, func(s sighting) bool { return s.Namespace == namespace })
}
