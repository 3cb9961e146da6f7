package cluster

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/words"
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
		ID: report.ClusterWebhook, Status: report.Unknown,
		Summary: words.Sprintf("Cannot read the cluster at %s: %s.", j.server, cause(j.Unreachable)),
		Next:    j.kubectl("version"),
	}}
	for _, id := range []report.ID{report.ClusterAPIService, report.ClusterNamespace, report.HelmOwnership} {
		summary := words.Sprintf("Not checked, because the cluster could not be read.")
		findings = append(findings, report.Finding{ID: id, Status: report.Unknown, Summary: summary})
	}
	return findings
}

// unread is the finding for something that could not be read.
func (j judge) unread(id report.ID, subject, summary string, err error) report.Finding {
	finding := report.Finding{ID: id, Status: report.Unknown, Subject: subject, Summary: summary, Next: j.canI(err)}
	if denied := deniedAccess(err); denied != nil {
		finding.Evidence = []string{denied.cause.Error()}
	}
	return finding
}

// canI is the command that asks for the permission that a call lacked, or empty if it failed for another reason.
func (j judge) canI(err error) string {
	denied := deniedAccess(err)
	if denied == nil {
		return ""
	}
	return j.kubectl(inNamespace(denied.namespace, "auth", "can-i", denied.verb, denied.resource.String())...)
}

func deniedAccess(err error) *accessError {
	if !hasCode(err, http.StatusForbidden) {
		return nil
	}
	denied, _ := errors.AsType[*accessError](err)
	return denied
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

// cause is an error's text for the end of a sentence, which has a full stop of its own.
func cause(err error) string { return strings.TrimSuffix(err.Error(), ".") }

// sentences makes a paragraph of those that are not empty.
func sentences(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(one string) bool { return one == "" }), " ")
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
