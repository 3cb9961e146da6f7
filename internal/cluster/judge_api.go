package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// conversionFindings has one finding for each backend, since one operator often converts dozens of kinds.
func (j judge) conversionFindings() []report.Finding {
	var clauses []string
	callers := map[string][]definition{}
	for _, crd := range j.definitions.items {
		if converter := crd.converter(); converter != nil {
			clause := j.diagnose(*converter).clause
			clauses = append(clauses, clause)
			callers[clause] = append(callers[clause], crd)
		}
	}
	var findings []report.Finding
	for _, clause := range distinct(clauses) {
		findings = append(findings, j.conversionFinding(callers[clause]))
	}
	return findings
}

func (j judge) conversionFinding(crds []definition) report.Finding {
	backend := j.diagnose(*crds[0].converter())
	names := make([]string, len(crds))
	for i, crd := range crds {
		names[i] = crd.Metadata.Name
	}
	const mostInSummary = 2
	finding := report.Finding{
		ID: report.ClusterWebhook, Status: backend.status(), Subject: names[0], Evidence: backend.evidence, Next: backend.inspect,
		Summary: fmt.Sprintf("The conversion webhook of CRD %s calls %s.", words.List(names, mostInSummary), backend.clause),
	}
	if severity(finding.Status) < severity(report.Warn) {
		return finding
	}
	if len(names) > mostInSummary {
		finding.Evidence = append(finding.Evidence, "CRDs: "+strings.Join(names, ", "))
	}
	if backend.health == leftover {
		finding.Evidence = append(finding.Evidence, "Reinstall what served the webhook. Deleting a CRD would also delete every object of its kind.")
		finding.Next = j.kubectl("get", "customresourcedefinition", names[0], "--output", "yaml")
	}
	if finding.Status == report.Fail {
		if slices.ContainsFunc(crds, func(crd definition) bool { return len(crd.Spec.Versions) > 1 }) {
			finding.Summary += " Objects cannot be read or written in any version but the stored one."
		} else {
			finding.Status = report.Warn
			finding.Summary += " With only one version, nothing is converted yet."
		}
	}
	return finding
}

func (j judge) apiServiceFindings() []report.Finding {
	if j.apiServices.err != nil {
		return []report.Finding{j.unread(report.ClusterAPIService, "", "aggregated APIs", j.apiServices.err)}
	}
	var findings []report.Finding
	aggregated := 0
	for _, api := range j.apiServices.items {
		if api.Spec.Service == nil {
			continue // the API server serves it itself
		}
		aggregated++
		if available := findCondition(api.Status.Conditions, "Available"); available.Status != "True" {
			findings = append(findings, j.unavailableFinding(api, available))
		}
	}
	if len(findings) > 0 {
		return findings
	}
	summary := "no aggregated APIs"
	if aggregated > 0 {
		summary = words.Count(aggregated, "aggregated API") + ", none unavailable"
	}
	return []report.Finding{{ID: report.ClusterAPIService, Status: report.Pass, Summary: summary}}
}

func (j judge) unavailableFinding(api apiService, available condition) report.Finding {
	name := api.Metadata.Name
	backend := j.diagnose(clientConfig{Service: api.Spec.Service})
	finding := report.Finding{
		ID: report.ClusterAPIService, Status: report.Fail, Subject: name,
		Summary: fmt.Sprintf("APIService %s is unavailable (%s). Until it is back, API discovery is incomplete and no namespace can be deleted.",
			name, available.Reason),
		Evidence: append([]string{"It calls " + backend.clause}, backend.evidence...),
		Next:     j.kubectl("describe", "apiservice", name),
	}
	if available.Message != "" {
		finding.Evidence = append(finding.Evidence, available.Reason+": "+available.Message)
	}
	switch {
	case available.Status != "False":
		finding.Status, finding.Summary = report.Unknown, "The server has not yet said whether APIService "+name+" is available."
	case backend.health == starting:
		finding.Status = report.Warn
	case backend.health == leftover:
		finding.Evidence = append(finding.Evidence, "This is a leftover: reinstall what served it, or delete the APIService.")
	}
	return finding
}
