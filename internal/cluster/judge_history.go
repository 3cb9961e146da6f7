package cluster

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

func (j judge) helmReleaseFindings() []report.Finding {
	findings := j.historyFindings()
	named := j.namedRelease()
	if named != nil && !named.setting.isSet {
		findings = slices.Concat(findings,
			j.takenNameFindings(named.Release),
			j.storedKindFindings(*named),
			j.chartKindFindings(*named),
			j.missingNamespaceFindings(*named),
		)
	}
	return findings
}

// historyFindings judges the newest revision of every release.
func (j judge) historyFindings() []report.Finding {
	if err := j.revisions.err; err != nil {
		summary := words.Sprintf("Helm's records of its releases could not be checked: %s.", cause(err))
		return []report.Finding{j.unreadExtra(report.HelmRelease, "", summary, err)}
	}
	sameRelease := func(a, b revision) bool { return a.namespace == b.namespace && a.release == b.release }
	newest := slices.CompactFunc(slices.Clone(j.revisions.items), sameRelease)
	var findings []report.Finding
	for _, last := range newest {
		if last.isUnfinished() {
			findings = append(findings, j.unfinishedFinding(last))
		}
	}
	if len(findings) > 0 {
		return findings
	}
	summary := words.Plural(len(newest), "%d Helm release, none pending", "%d Helm releases, none pending", len(newest))
	return []report.Finding{{ID: report.HelmRelease, Status: report.Pass, Summary: summary}}
}

// unfinishedFinding fails unless the user gave another release's chart, since an installer may bring any.
func (j judge) unfinishedFinding(last revision) report.Finding {
	release := Release{Name: last.release, Namespace: last.namespace}
	finding := report.Finding{
		ID: report.HelmRelease, Status: report.Fail, Subject: release.Name,
		Summary: words.Sprintf("%s has been %s since %s. Helm will neither install nor upgrade it.", release.title(), last.status, stamp(last.written)),
	}
	named := j.namedRelease()
	if named != nil && named.rendered && !last.isOf(named.Release) {
		finding.Status = report.Warn
	}
	// helm uninstall would also end a pending install, but it deletes the objects, adopted ones too.
	cure := j.kubectl("delete", "secret", last.secret, "--namespace", last.namespace)
	advice := words.Sprintf("If no helm command is still running, delete the record of revision %d. The release's objects are kept.", last.number)
	if last.status == uninstalling {
		cure = j.helm("uninstall", release.Name, "--namespace", release.Namespace)
		advice = words.Sprintf("If no helm command is still running, finish the uninstall.")
	}
	finding.Evidence = []string{advice}
	finding.Remedy = cure
	if !j.overdue(last.written) {
		finding.AtOwnRisk = report.Offer{Title: words.Sprintf("The release changed a moment ago. Make sure that Helm has stopped, then run:"), Remedy: cure}
		finding.Remedy = j.helm("history", release.Name, "--namespace", release.Namespace)
	}
	return finding
}

// takenNameFindings warns of a release that is not installed, but whose record still holds the name.
func (j judge) takenNameFindings(release Release) []report.Finding {
	history := j.history(release)
	if len(history) == 0 || history[0].isUnfinished() {
		return nil
	}
	finding := report.Finding{
		ID: report.HelmRelease, Status: report.Warn, Subject: release.Name,
		Summary: words.Sprintf("%s exists, with the status %s. `helm install` will refuse the name. Use `helm upgrade --install`.",
			release.title(), history[0].status),
		Remedy: j.helm("history", release.Name, "--namespace", release.Namespace),
	}
	if history[0].status == deployed {
		finding.Status = report.Pass
		finding.Summary = words.Sprintf("%s is deployed, so use `helm upgrade`, not `helm install`", release.title())
		finding.Remedy = report.Remedy{}
	}
	return []report.Finding{finding}
}

// storedKindFindings is for an installed release that a cluster's upgrade, or a deleted CRD, has left unreadable.
func (j judge) storedKindFindings(release releaseState) []report.Finding {
	if err := release.stored.err; err != nil {
		summary := words.Sprintf("The installed revision of %s could not be checked: %s.", release.title(), cause(err))
		return []report.Finding{j.unreadExtra(report.HelmRelease, release.Name, summary, err)}
	}
	var kinds []string
	for _, seen := range release.stored.items {
		if seen.isUnserved() {
			kinds = append(kinds, seen.groupVersionKind())
		}
	}
	if len(kinds) == 0 {
		return nil
	}
	return []report.Finding{{
		ID: report.HelmRelease, Status: report.Fail, Subject: release.Name,
		Summary: words.Sprintf("Upgrading will fail: the installed revision of %s has %s, which the cluster no longer serves.",
			release.title(), words.List(distinct(kinds), mostNames)),
		Evidence: []string{words.Sprintf("If a CRD was deleted, restore it. If Kubernetes removed the API, update the release with Helm's plugin mapkubeapis.")},
		Remedy:   j.helm("history", release.Name, "--namespace", release.Namespace),
	}}
}
