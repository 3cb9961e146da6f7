package cluster

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// cleanupFinalizer holds a deleted CRD until every object of its kind is gone.
const cleanupFinalizer = "customresourcecleanup.apiextensions.k8s.io"

func (j judge) definitionFindings() []report.Finding {
	if err := j.definitions.err; err != nil {
		summary := words.Sprintf("CRDs could not be checked: %s.", cause(err))
		return []report.Finding{j.unread(report.ClusterCRD, "", summary, err)}
	}
	var findings []report.Finding
	for _, crd := range j.definitions.items {
		names := findCondition(crd.Status.Conditions, "NamesAccepted")
		established := findCondition(crd.Status.Conditions, "Established")
		switch {
		case !crd.Metadata.Deleted.IsZero():
			findings = append(findings, j.terminatingDefinition(crd))
		case names.Status == "False" && established.Status != "True":
			findings = append(findings, report.Finding{
				ID: report.ClusterCRD, Status: report.Fail, Subject: crd.Metadata.Name,
				Summary:  words.Sprintf("CRD %s is not served, because another CRD of its group has one of its names.", crd.Metadata.Name),
				Evidence: []string{names.Reason + ": " + names.Message},
				Remedy:   j.kubectl("get", "customresourcedefinitions", "--output", "custom-columns=NAME:.metadata.name,NAMES:.spec.names"),
			})
		}
	}
	if len(findings) > 0 {
		return findings
	}
	count := len(j.definitions.items)
	summary := words.Plural(count, "%d CRD, none terminating", "%d CRDs, none terminating", count)
	return []report.Finding{{ID: report.ClusterCRD, Status: report.Pass, Summary: summary}}
}

// terminatingDefinition fails at any age. A CRD that nothing holds goes in seconds, and takes along what an install has put in it.
func (j judge) terminatingDefinition(crd definition) report.Finding {
	name := crd.Metadata.Name
	finding := report.Finding{
		ID: report.ClusterCRD, Status: report.Fail, Subject: name,
		Summary: words.Sprintf("CRD %s has been terminating since %s. No object of its kind can be created.", name, stamp(crd.Metadata.Deleted)),
		Remedy:  j.kubectl("describe", "customresourcedefinition", name),
	}
	if slices.Contains(crd.Metadata.Finalizers, cleanupFinalizer) {
		finding.Evidence = append(finding.Evidence,
			words.Sprintf("The CRD waits until its objects are deleted. Restore their controller, or remove their finalizers, which skips the controller's cleanup."))
		const columns = "custom-columns=NAMESPACE:.metadata.namespace,NAME:.metadata.name,FINALIZERS:.metadata.finalizers"
		finding.Remedy = j.kubectl("get", name, "--all-namespaces", "--output", columns)
	}
	others := slices.DeleteFunc(slices.Clone(crd.Metadata.Finalizers), func(finalizer string) bool { return finalizer == cleanupFinalizer })
	if len(others) > 0 {
		finding.Evidence = append(finding.Evidence, words.Sprintf("The CRD's own finalizers: %s", strings.Join(others, ", ")))
	}
	return finding
}
