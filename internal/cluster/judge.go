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
	// journalFlags keep a suggested removal in the journal that this run was given.
	journalFlags []string
}

// Judge turns what was seen into findings, with at least one for each check. Whatever is unknown is also unchecked.
func Judge(state *State, target Target, journalFlags ...string) []report.Finding {
	j := judge{state, target, journalFlags}
	findings := j.findings()
	for i, finding := range findings {
		findings[i].NotMade = finding.NotMade || finding.Status == report.Unknown
	}
	return findings
}

func (j judge) findings() []report.Finding {
	if j.Unreachable != nil {
		return j.unreachable()
	}
	return slices.Concat(
		j.webhookFindings(),
		j.policyFindings(),
		j.apiServiceFindings(),
		j.definitionFindings(),
		j.namespaceFindings(),
		j.ownershipFindings(),
		j.missingManifestFindings(),
		j.helmReleaseFindings(),
	)
}

// unreachable leaves every check unknown, so that ignoring one cannot make the cluster ready.
func (j judge) unreachable() []report.Finding {
	findings := []report.Finding{{
		ID: report.ClusterWebhook, Status: report.Unknown,
		Summary: words.Sprintf("Cannot read the cluster at %s: %s.", j.server, cause(j.Unreachable)),
		Remedy:  j.kubectl("version"),
	}}
	others := []report.ID{
		report.AdmissionPolicy, report.ClusterAPIService, report.ClusterCRD, report.ClusterNamespace, report.HelmOwnership, report.HelmRelease,
	}
	for _, id := range others {
		summary := words.Sprintf("Not checked, because the cluster could not be read.")
		findings = append(findings, report.Finding{ID: id, Status: report.Unknown, Summary: summary})
	}
	return findings
}

// unread is the finding for something that could not be read.
func (j judge) unread(id report.ID, subject, summary string, err error) report.Finding {
	finding := report.Finding{ID: id, Status: report.Unknown, Subject: subject, Summary: summary, Remedy: j.canI(err)}
	if denied := deniedAccess(err); denied != nil {
		finding.Evidence = []string{denied.cause.Error()}
	}
	return finding
}

// unreadExtra is unread for what lies beyond the smallest role. A user who is denied it still gets a verdict on the rest.
func (j judge) unreadExtra(id report.ID, subject, summary string, err error) report.Finding {
	finding := j.unread(id, subject, summary, err)
	if deniedAccess(err) != nil {
		finding.Status = report.Skip
		finding.NotMade = true
	}
	return finding
}

// canI is the command that asks for the permission that a call lacked, or empty if it failed for another reason.
func (j judge) canI(err error) report.Remedy {
	denied := deniedAccess(err)
	if denied == nil {
		return report.Remedy{}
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
