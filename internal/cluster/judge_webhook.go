package cluster

import (
	"cmp"
	"fmt"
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
	for _, failed := range []struct {
		resource resource
		what     string
		err      error
	}{
		{validating, "validating webhooks", j.validating.err},
		{mutating, "mutating webhooks", j.mutating.err},
		{definitions, "conversion webhooks", j.definitions.err},
	} {
		if failed.err != nil {
			findings = append(findings, j.unread(report.ClusterWebhook, failed.resource.name, failed.what, failed.err))
		}
	}
	if len(findings) == 0 {
		return []report.Finding{{ID: report.ClusterWebhook, Status: report.Pass, Summary: "no admission or conversion webhooks"}}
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

func (j judge) judgeHooks(config configuration) []judgedHook {
	hooks := make([]judgedHook, len(config.Webhooks))
	for i, hook := range config.Webhooks {
		backend := j.diagnose(hook.Client)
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
		ID: report.ClusterWebhook, Status: worst.status, Subject: config.Metadata.Name, Next: worst.backend.inspect,
		Summary: fmt.Sprintf("%s %s calls %s", config.kind, config.Metadata.Name, worst.backend.clause),
	}
	if worst.status == report.Pass {
		return finding
	}
	finding.Summary += "." + consequence(worst)
	for _, hook := range hooks {
		if hook.backend.clause != worst.backend.clause {
			finding.Evidence = append(finding.Evidence, hook.Name+" calls "+hook.backend.clause)
		}
		if hook.backend.health != serving {
			finding.Evidence = append(finding.Evidence, hook.Name+" "+j.reach(hook))
		}
		finding.Evidence = append(finding.Evidence, hook.backend.evidence...)
	}
	finding.Evidence = distinct(finding.Evidence)
	if obstacle := j.obstacle(config); obstacle == "" {
		finding.Next = j.command(append([]string{j.program, "cluster", "--remove", j.removalName(config)}, j.journalFlags...)...)
	} else if worst.backend.health == leftover {
		finding.Evidence = append(finding.Evidence, "--remove will not delete it: "+obstacle)
		finding.Next = j.kubectl("edit", config.fullName())
	}
	return finding
}

func consequence(hook judgedHook) string {
	var effect string
	switch {
	case hook.backend.health == external || hook.backend.health == unread:
		return ""
	case len(hook.Rules) == 0:
		effect = "It has no rules, so it blocks nothing."
	case hook.failsOpen():
		effect = "Its failurePolicy is Ignore, so requests pass, but each may wait for it."
	case hook.backend.health == starting:
		effect = "Until it is ready, it rejects " + operations(hook.Rules) + "."
	default:
		effect = "It rejects " + operations(hook.Rules) + "."
	}
	if hook.backend.health == leftover {
		effect = "This is a leftover. " + effect
	}
	return " " + effect
}

// reach says which requests go to the webhook.
func (j judge) reach(hook judgedHook) string {
	if len(hook.Rules) == 0 {
		return "has no rules"
	}
	verb := "blocks "
	if hook.failsOpen() || hook.backend.health == external || hook.backend.health == unread {
		verb = "is asked about "
	}
	text := verb + operations(hook.Rules)
	if slices.ContainsFunc(hook.Rules, rule.heedsNamespaces) {
		text += ", " + j.matchedNamespaces(hook.NamespaceSelector)
	}
	if selector, err := metav1.LabelSelectorAsSelector(hook.ObjectSelector); err == nil && selector.String() != "" {
		text += ", for objects labelled " + selector.String()
	}
	if len(hook.MatchConditions) > 0 {
		text += ", where its matchConditions hold"
	}
	return text
}

// heedsNamespaces is false for cluster-scoped objects other than namespaces, which no namespace selector spares.
func (r rule) heedsNamespaces() bool {
	return r.Scope != "Cluster" || slices.Contains(r.Resources, "namespaces")
}

func (j judge) matchedNamespaces(given *metav1.LabelSelector) string {
	selector, err := metav1.LabelSelectorAsSelector(given)
	switch {
	case err != nil:
		return "with a namespace selector that is not valid"
	case selector.String() == "":
		return "whatever the namespace"
	case j.namespaces.err != nil:
		return "in namespaces labelled " + selector.String()
	}
	var matched []string
	for _, ns := range j.namespaces.items {
		if selector.Matches(labels.Set(ns.Metadata.Labels)) {
			matched = append(matched, ns.Metadata.Name)
		}
	}
	const mostNamespaces = 20
	return fmt.Sprintf("in namespaces labelled %s (now %s)", selector, cmp.Or(words.List(matched, mostNamespaces), "none"))
}

// operations is "CREATE and UPDATE of users.iam.kubesphere.io".
func operations(rules []rule) string {
	var parts []string
	for _, r := range rules {
		verbs := words.List(r.Operations, mostNames)
		if slices.Contains(r.Operations, "*") {
			verbs = "every change"
		}
		parts = append(parts, verbs+" of "+words.List(r.targets(), mostNames))
	}
	if parts = distinct(parts); len(parts) > mostNames {
		parts = append(parts[:mostNames], fmt.Sprintf("and %d more", len(parts)-mostNames))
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
				targets = append(targets, "every resource")
			case everything:
				targets = append(targets, "every resource in "+cmp.Or(group, "the core group"))
			case group == "*":
				targets = append(targets, name)
			default:
				targets = append(targets, qualified(name, group))
			}
		}
	}
	return distinct(targets)
}
