package cluster

import (
	"errors"
	"testing"

	"github.com/gapready/gapready/internal/report"
)

func TestPolicyParameter(t *testing.T) {
	const needed = "name: limits, namespace: default, parameterNotFoundAction: Deny"
	served := place{resource: resource{name: "limits", kind: "Limit"}, namespaced: true}
	found := listing[partialObject]{items: []partialObject{{metadata{Namespace: "default"}}}}
	var none listing[partialObject]
	for name, c := range map[string]struct {
		failurePolicy, ref string
		at                 place
		parameters         listing[partialObject]
		status             report.Status
		phrase             string
	}{
		"there":             {"Fail", needed, served, found, report.Pass, "1 admission policy"},
		"kind gone":         {"Fail", "parameterNotFoundAction: Allow", place{}, none, report.Fail, "kind Limit in x.org/v1, which the cluster does not serve"},
		"fails open":        {"Ignore", needed, place{}, none, report.Warn, "requests pass"},
		"object gone":       {"Fail", needed, served, none, report.Fail, "Limit default/limits, which does not exist. Where its selectors match, it rejects CREATE of pods."},
		"object optional":   {"Fail", "name: limits, parameterNotFoundAction: Allow", served, none, report.Pass, ""},
		"in each namespace": {"Fail", "name: limits, parameterNotFoundAction: Deny", served, found, report.Warn, "but only default has it"},
		"kind unread":       {"Fail", needed, place{err: errors.New("timed out")}, none, report.Unknown, "timed out"},
		"object denied":     {"Fail", needed, served, listing[partialObject]{err: forbidden("list", served.resource, "")}, report.Skip, "permission to list limits"},
	} {
		t.Run(name, func(t *testing.T) {
			state := emptyCluster(t)
			state.policies.items = []policyState{{
				policy: decode[policy](t, "spec: {failurePolicy: "+c.failurePolicy+", paramKind: {apiVersion: x.org/v1, kind: Limit}, "+
					"matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [''], resources: [pods]}]}}"),
				parameters: c.at,
				bindings:   []bindingState{{decode[binding](t, "spec: {paramRef: {"+c.ref+"}}"), c.parameters}},
			}}
			expect(t, only(t, judge{State: state}.policyFindings(), report.AdmissionPolicy), c.status, c.phrase)
		})
	}
}
