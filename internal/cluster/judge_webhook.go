package cluster

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

func (s *State) configurations() []configuration {
	return slices.Concat(s.validating.items, s.mutating.items)
}

func (j judge) webhookFindings() []report.Finding {
	var findings []report.Finding
	for _, config := range j.configurations() {
		if len(config.Webhooks) > 0 {
			findings = append(findings, j.configurationFinding(config))
		}
	}
	findings = append(findings, j.conversionFindings()...)
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return cmp.Compare(a.Subject, b.Subject) })
	if err := j.validating.err; err != nil {
		summary := words.Sprintf("Validating webhooks could not be checked: %s.", cause(err))
		findings = append(findings, j.unread(report.ClusterWebhook, validating.name, summary, err))
	}
	if err := j.mutating.err; err != nil {
		summary := words.Sprintf("Mutating webhooks could not be checked: %s.", cause(err))
		findings = append(findings, j.unread(report.ClusterWebhook, mutating.name, summary, err))
	}
	if err := j.definitions.err; err != nil {
		summary := words.Sprintf("Conversion webhooks could not be checked: %s.", cause(err))
		findings = append(findings, j.unread(report.ClusterWebhook, definitions.name, summary, err))
	}
	if len(findings) == 0 {
		return []report.Finding{{ID: report.ClusterWebhook, Status: report.Pass, Summary: words.Sprintf("no admission or conversion webhooks")}}
	}
	return findings
}

// judgedHook is one webhook of a configuration.
type judgedHook struct {
	webhook
	backend diagnosis
	status  report.Status
}

func (h webhook) failsOpen() bool { return h.FailurePolicy == "Ignore" }

func (h judgedHook) mayRejectUnseen() bool {
	return h.backend.mayNotAnswer() && !h.failsOpen() && len(h.Rules) > 0
}

func (j judge) judgeHooks(config configuration) []judgedHook {
	hooks := make([]judgedHook, len(config.Webhooks))
	for i, hook := range config.Webhooks {
		backend := j.withGrace(j.diagnoseWebhook(hook.Client), config.Metadata, hook.Client)
		status := backend.status()
		if status == report.Fail && (hook.failsOpen() || len(hook.Rules) == 0) {
			status = report.Warn
		}
		hooks[i] = judgedHook{hook, backend, status}
	}
	return hooks
}

// configurationFinding tells of the worst webhook in its summary, and of each that does not serve in its evidence.
func (j judge) configurationFinding(config configuration) report.Finding {
	hooks := j.judgeHooks(config)
	worst := slices.MaxFunc(hooks, func(a, b judgedHook) int { return severity(a.status) - severity(b.status) })
	finding := report.Finding{
		ID: report.ClusterWebhook, Status: worst.status, Subject: config.Metadata.Name, Remedy: worst.backend.inspect,
		Summary: words.Sprintf("%s %s calls %s", config.kind, config.Metadata.Name, worst.backend.callee),
	}
	finding.NotMade = worst.status != report.Fail && slices.ContainsFunc(hooks, judgedHook.mayRejectUnseen)
	if worst.status == report.Pass {
		return finding
	}
	finding.Summary = words.Sprintf("%s %s calls %s.", config.kind, config.Metadata.Name, worst.backend.callee)
	if worst.backend.health == leftover {
		finding.Summary = words.Join(finding.Summary, words.Sprintf("The webhook is a leftover."))
	}
	if worst.backend.isKnown() {
		finding.Summary = words.Join(finding.Summary, consequence(worst))
	}
	for _, hook := range hooks {
		if hook.backend.callee != worst.backend.callee {
			finding.Evidence = append(finding.Evidence, words.Sprintf("%s calls %s", hook.Name, hook.backend.callee))
		}
		if hook.backend.health != serving {
			finding.Evidence = append(finding.Evidence, j.reach(hook))
		}
		finding.Evidence = append(finding.Evidence, hook.backend.evidence...)
	}
	finding.Evidence = distinct(finding.Evidence)
	obstacle := j.obstacle(config)
	if obstacle == nil {
		finding.Remedy = j.again(append([]string{"--remove", j.removalName(config)}, j.journalFlags...)...)
	} else if worst.backend.health == leftover {
		finding.Evidence = append(finding.Evidence, words.Sprintf("--remove will not delete it: %v", obstacle))
		finding.Remedy = j.kubectl("edit", config.fullName())
	}
	return finding
}

func consequence(hook judgedHook) string {
	switch {
	case len(hook.Rules) == 0:
		return words.Sprintf("It has no rules, so it blocks nothing.")
	case hook.failsOpen():
		return words.Sprintf("Its failurePolicy is Ignore, so requests pass, but each may wait for a timeout.")
	case hook.backend.health == starting:
		return words.Sprintf("Until it is ready, it rejects %s.", operations(hook.Rules))
	}
	return words.Sprintf("It rejects %s.", operations(hook.Rules))
}

// reach says which requests go to the webhook.
func (j judge) reach(hook judgedHook) string {
	if len(hook.Rules) == 0 {
		return words.Sprintf("%s has no rules", hook.Name)
	}
	requests := []string{operations(hook.Rules)}
	if slices.ContainsFunc(hook.Rules, rule.heedsNamespaces) {
		requests = append(requests, j.matchedNamespaces(hook.NamespaceSelector))
	}
	selector, err := metav1.LabelSelectorAsSelector(hook.ObjectSelector)
	if err == nil && selector.String() != "" {
		requests = append(requests, words.Sprintf("for objects labelled %s", selector))
	}
	if len(hook.MatchConditions) > 0 {
		requests = append(requests, words.Sprintf("where its matchConditions hold"))
	}
	if hook.failsOpen() || !hook.backend.isKnown() {
		return words.Sprintf("%s is called for %s", hook.Name, strings.Join(requests, ", "))
	}
	return words.Sprintf("%s blocks %s", hook.Name, strings.Join(requests, ", "))
}

// heedsNamespaces is false for cluster-scoped objects other than namespaces, which no namespace selector spares.
func (r rule) heedsNamespaces() bool {
	return r.Scope != "Cluster" || slices.Contains(r.Resources, "namespaces")
}

func (j judge) matchedNamespaces(given *metav1.LabelSelector) string {
	selector, err := metav1.LabelSelectorAsSelector(given)
	switch {
	case err != nil:
		return words.Sprintf("with a namespace selector that is not valid")
	case selector.String() == "":
		return words.Sprintf("in every namespace")
	case j.namespaces.err != nil:
		return words.Sprintf("in namespaces labelled %s", selector)
	}
	var matched []string
	for _, ns := range j.namespaces.items {
		if selector.Matches(labels.Set(ns.Metadata.Labels)) {
			matched = append(matched, ns.Metadata.Name)
		}
	}
	if len(matched) == 0 {
		return words.Sprintf("in namespaces labelled %s (now none)", selector)
	}
	const mostNamespaces = 20
	return words.Sprintf("in namespaces labelled %s (now %s)", selector, words.List(matched, mostNamespaces))
}

// operations is "CREATE and UPDATE of users.iam.kubesphere.io".
func operations(rules []rule) string {
	var parts []string
	for _, r := range rules {
		targets := words.List(r.targets(), mostNames)
		if slices.Contains(r.Operations, "*") {
			parts = append(parts, words.Sprintf("every change of %s", targets))
		} else {
			parts = append(parts, words.Sprintf("%s of %s", words.List(r.Operations, mostNames), targets))
		}
	}
	parts = distinct(parts)
	if len(parts) > mostNames {
		parts = append(parts[:mostNames], words.Sprintf("and %d more", len(parts)-mostNames))
	}
	return strings.Join(parts, "; ")
}

func (r rule) targets() []string {
	var targets []string
	for _, group := range r.Groups {
		for _, name := range r.Resources {
			everything := name == "*" || name == "*/*"
			switch {
			case everything && group == "*":
				targets = append(targets, words.Sprintf("every resource"))
			case everything && group == "":
				targets = append(targets, words.Sprintf("every resource in the core group"))
			case everything:
				targets = append(targets, words.Sprintf("every resource in %s", group))
			case group == "*":
				targets = append(targets, name)
			default:
				targets = append(targets, qualified(name, group))
			}
		}
	}
	return distinct(targets)
}
