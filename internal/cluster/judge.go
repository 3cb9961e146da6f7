package cluster

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/report"
)

// patience is how long a pod may take to start, or a namespace to go, before it counts as stuck.
// It is the default progress deadline of a Deployment.
const patience = 10 * time.Minute

// mostNames is how many names a sentence lists.
const mostNames = 5

// judge is a State, and the target that its suggested commands must reach.
type judge struct {
	*State
	Target
	// program is how those commands name gapready.
	program string
	// journalFlags keep a suggested removal in the journal that this run was given.
	journalFlags []string
}

// Judge turns what was seen into findings, with at least one for each check.
func Judge(state *State, target Target, program string, journalFlags ...string) []report.Finding {
	j := judge{state, target, program, journalFlags}
	if state.Unreachable != nil {
		return j.unreachable()
	}
	return slices.Concat(j.webhookFindings(), j.apiServiceFindings(), j.namespaceFindings(), j.ownershipFindings())
}

// unreachable leaves every check unknown, so that ignoring one cannot make the cluster ready.
func (j judge) unreachable() []report.Finding {
	findings := []report.Finding{{
		ID: report.ClusterWebhook, Status: report.Unknown, Summary: sentence(j.Unreachable.Error()), Next: j.kubectl("version"),
	}}
	for _, id := range []report.ID{report.ClusterAPIService, report.ClusterNamespace, report.HelmOwnership} {
		findings = append(findings, report.Finding{ID: id, Status: report.Unknown, Summary: "Not checked, because the cluster could not be read."})
	}
	return findings
}

// unread is the finding for something that could not be read.
func (j judge) unread(id report.ID, subject, what string, err error) report.Finding {
	finding := report.Finding{ID: id, Status: report.Unknown, Subject: subject, Summary: sentence(what + " could not be checked: " + err.Error())}
	if denied, ok := errors.AsType[*accessError](err); ok && hasCode(err, http.StatusForbidden) {
		finding.Evidence = []string{denied.cause.Error()}
		finding.Next = j.kubectl(inNamespace(denied.namespace, "auth", "can-i", denied.verb, denied.resource.String())...)
	}
	return finding
}

func inNamespace(namespace string, args ...string) []string {
	if namespace == "" {
		return args
	}
	return append(args, "--namespace", namespace)
}

func (j judge) overdue(since time.Time) bool { return j.now.Sub(since) > patience }

// severity orders the statuses of the parts of one finding.
func severity(status report.Status) int {
	return slices.Index([]report.Status{report.Pass, report.Skip, report.Warn, report.Unknown, report.Fail}, status)
}

func findCondition(conditions []condition, kind string) condition {
	if i := slices.IndexFunc(conditions, func(c condition) bool { return c.Type == kind }); i >= 0 {
		return conditions[i]
	}
	return condition{}
}

// sentence is for text that starts with one of our own words.
func sentence(text string) string {
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}

func stamp(moment time.Time) string { return moment.UTC().Format("2006-01-02 15:04 UTC") }

// distinct keeps the first of each.
func distinct(items []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
