package cluster

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// conversionFindings has one finding for each backend, since one operator often converts dozens of kinds.
func (j judge) conversionFindings() []report.Finding {
	var callees []string
	callers := map[string][]definition{}
	for _, crd := range j.definitions.items {
		if crd.converter() != nil {
			callee := j.diagnoseConverter(crd).callee
			callees = append(callees, callee)
			callers[callee] = append(callers[callee], crd)
		}
	}
	var findings []report.Finding
	for _, callee := range distinct(callees) {
		findings = append(findings, j.conversionFinding(callers[callee]))
	}
	return findings
}

func (j judge) diagnoseConverter(crd definition) diagnosis {
	return j.withGrace(j.diagnoseWebhook(*crd.converter()), crd.Metadata, *crd.converter())
}

func (j judge) conversionFinding(crds []definition) report.Finding {
	backend := j.diagnoseConverter(crds[0])
	names := make([]string, len(crds))
	for i, crd := range crds {
		names[i] = crd.Metadata.Name
	}
	const mostInSummary = 2
	finding := report.Finding{
		ID: report.ClusterWebhook, Status: backend.status(), Subject: names[0], Evidence: backend.evidence, Remedy: backend.inspect,
		Summary: words.Sprintf("The conversion webhook of CRD %s calls %s.", words.List(names, mostInSummary), backend.callee),
	}
	converts := slices.ContainsFunc(crds, func(crd definition) bool { return len(crd.Spec.Versions) > 1 })
	finding.NotMade = backend.mayNotAnswer() && converts
	if severity(finding.Status) < severity(report.Warn) {
		return finding
	}
	if len(names) > mostInSummary {
		finding.Evidence = append(finding.Evidence, words.Sprintf("CRDs: %s", strings.Join(names, ", ")))
	}
	if backend.health == leftover {
		finding.Evidence = append(finding.Evidence,
			words.Sprintf("Reinstall the component that served the webhook. Do not delete the CRD: that deletes every object of its kind."))
		finding.Remedy = j.kubectl("get", "customresourcedefinition", names[0], "--output", "yaml")
	}
	if finding.Status == report.Fail {
		if converts {
			finding.Summary = words.Join(finding.Summary, words.Sprintf("Objects can be read and written only in the stored version."))
		} else {
			finding.Status = report.Warn
			finding.Summary = words.Join(finding.Summary, words.Sprintf("The CRD has only one version, so nothing needs converting yet."))
		}
	}
	return finding
}

func (j judge) apiServiceFindings() []report.Finding {
	if j.apiServices.err != nil {
		summary := words.Sprintf("Aggregated APIs could not be checked: %s.", cause(j.apiServices.err))
		return []report.Finding{j.unread(report.ClusterAPIService, "", summary, j.apiServices.err)}
	}
	var findings []report.Finding
	aggregated := 0
	for _, api := range j.apiServices.items {
		if api.Spec.Service == nil {
			continue // the API server serves it itself
		}
		aggregated++
		available := findCondition(api.Status.Conditions, "Available")
		if available.Status != "True" {
			findings = append(findings, j.unavailableFinding(api, available))
		}
	}
	if len(findings) > 0 {
		return findings
	}
	summary := words.Sprintf("no aggregated APIs")
	if aggregated > 0 {
		summary = words.Plural(aggregated, "%d aggregated API, available", "%d aggregated APIs, all available", aggregated)
	}
	return []report.Finding{{ID: report.ClusterAPIService, Status: report.Pass, Summary: summary}}
}

func (j judge) unavailableFinding(api apiService, available condition) report.Finding {
	name := api.Metadata.Name
	client := clientConfig{Service: api.Spec.Service}
	backend := j.withGrace(j.diagnose(client), api.Metadata, client)
	finding := report.Finding{
		ID: report.ClusterAPIService, Status: report.Fail, Subject: name,
		Summary: words.Sprintf("APIService %s is unavailable (%s). Until it is back, API discovery is incomplete and no namespace can be deleted.",
			name, available.Reason),
		Evidence: append([]string{words.Sprintf("It calls %s", backend.callee)}, backend.evidence...),
		Remedy:   j.kubectl("describe", "apiservice", name),
	}
	if available.Message != "" {
		finding.Evidence = append(finding.Evidence, available.Reason+": "+available.Message)
	}
	switch {
	case available.Status != "False":
		finding.Status = report.Unknown
		finding.Summary = words.Sprintf("The server has not yet said whether APIService %s is available.", name)
	case backend.health == starting:
		finding.Status = report.Warn
		finding.NotMade = true
	case backend.health == leftover:
		finding.Evidence = append(finding.Evidence, words.Sprintf("The APIService is a leftover. Reinstall its backend, or delete the APIService."))
	}
	return finding
}
