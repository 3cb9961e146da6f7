package cluster

import (
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

func (j judge) policyFindings() []report.Finding {
	var findings []report.Finding
	for _, inForce := range j.policies.items {
		findings = append(findings, j.parameterFindings(inForce)...)
	}
	if err := j.policies.err; err != nil {
		summary := words.Sprintf("Admission policies could not be checked: %s.", cause(err))
		findings = append(findings, j.unreadExtra(report.AdmissionPolicy, "", summary, err))
	}
	if len(findings) > 0 {
		return findings
	}
	count := len(j.policies.items)
	if count == 0 {
		return []report.Finding{{ID: report.AdmissionPolicy, Status: report.Skip, Summary: words.Sprintf("no admission policies in force")}}
	}
	summary := words.Plural(count, "%d admission policy in force, no parameter missing", "%d admission policies in force, no parameter missing", count)
	return []report.Finding{{ID: report.AdmissionPolicy, Status: report.Pass, Summary: summary}}
}

func (j judge) parameterFindings(p policyState) []report.Finding {
	paramKind := p.Spec.ParamKind
	switch {
	case paramKind == nil:
		return nil
	case p.parameters.err != nil:
		return []report.Finding{j.unreadParameter(p, p.parameters.err)}
	case p.parameters.name == "":
		problem := words.Sprintf("%s %s takes a parameter of kind %s in %s, which the cluster does not serve.",
			p.kind, p.Metadata.Name, paramKind.Kind, paramKind.APIVersion)
		return []report.Finding{j.missingParameter(p, p.bindings, problem)}
	}
	var findings []report.Finding
	for _, bound := range p.bindings {
		if bound.needsParameter() {
			findings = append(findings, j.bindingFindings(p, bound)...)
		}
	}
	return findings
}

func (j judge) bindingFindings(p policyState, bound bindingState) []report.Finding {
	ref := *bound.Spec.ParamRef
	switch {
	case bound.parameters.err != nil:
		return []report.Finding{j.unreadParameter(p, bound.parameters.err)}
	case len(bound.parameters.items) == 0:
		problem := words.Sprintf("%s %s needs the parameter %s %s, which does not exist.", p.kind, p.Metadata.Name, p.parameters.kind, ref)
		return []report.Finding{j.missingParameter(p, []bindingState{bound}, problem)}
	case p.parameters.namespaced && ref.Namespace == "" && !p.failsOpen():
		var having []string
		for _, parameter := range bound.parameters.items {
			having = append(having, parameter.Metadata.Namespace)
		}
		return []report.Finding{{
			ID: report.AdmissionPolicy, Status: report.Warn, Subject: p.Metadata.Name,
			Summary: words.Sprintf("%s %s needs the parameter %s %s in each namespace that it covers, but only %s has it. In the other namespaces, the policy rejects %s.",
				p.kind, p.Metadata.Name, p.parameters.kind, ref, words.List(distinct(having), mostNames), operations(p.Spec.Match.Rules)),
			Remedy: j.kubectl("get", p.bindingName(bound), "--output", "yaml"),
		}}
	}
	return nil
}

// missingParameter fails even for a binding that only warns or audits: the API server rejects before it looks at that.
func (j judge) missingParameter(p policyState, bindings []bindingState, problem string) report.Finding {
	names := make([]string, len(bindings))
	for i, bound := range bindings {
		names[i] = p.bindingName(bound)
	}
	finding := report.Finding{
		ID: report.AdmissionPolicy, Status: report.Fail, Subject: p.Metadata.Name,
		Summary:  words.Join(problem, words.Sprintf("Where its selectors match, it rejects %s.", operations(p.Spec.Match.Rules))),
		Evidence: []string{words.Sprintf("Restore the parameter. If the policy is a leftover, delete %s instead.", words.List(names, len(names)))},
		Remedy:   j.kubectl("get", names[0], "--output", "yaml"),
	}
	if p.failsOpen() {
		finding.Status = report.Warn
		finding.Summary = words.Join(problem, words.Sprintf("Its failurePolicy is Ignore, so requests pass without it."))
	}
	return finding
}

func (j judge) unreadParameter(p policyState, err error) report.Finding {
	summary := words.Sprintf("The parameter of %s %s could not be checked: %s.", p.kind, p.Metadata.Name, cause(err))
	return j.unreadExtra(report.AdmissionPolicy, p.Metadata.Name, summary, err)
}

func (p policy) failsOpen() bool { return p.Spec.FailurePolicy == "Ignore" }

// bindingName is the form that kubectl takes.
func (p policyState) bindingName(bound bindingState) string {
	return strings.ToLower(p.kind) + "binding/" + bound.Metadata.Name
}

// String is "namespace/name", with the selector in brackets where there is no name.
func (r paramRef) String() string {
	if r.Name != "" {
		return path.Join(r.Namespace, r.Name)
	}
	return path.Join(r.Namespace, "("+metav1.FormatLabelSelector(r.Selector)+")")
}
