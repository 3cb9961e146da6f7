package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// The three marks by which Helm, from 3.2 on, knows an object as its own.
const (
	managedBy        = "app.kubernetes.io/managed-by"
	releaseName      = "meta.helm.sh/release-name"
	releaseNamespace = "meta.helm.sh/release-namespace"
)

func (j judge) ownershipFindings() []report.Finding {
	var findings []report.Finding
	for _, release := range j.releases {
		findings = append(findings, j.releaseFindings(release)...)
	}
	return findings
}

func (r Release) title() string { return "Helm release " + r.Name + " in " + r.Namespace }

func (r Release) owns(existing *metadata) bool {
	return existing.Labels[managedBy] == "Helm" &&
		existing.Annotations[releaseName] == r.Name && existing.Annotations[releaseNamespace] == r.Namespace
}

func (s sighting) String() string {
	return s.Kind + " " + strings.TrimPrefix(s.Namespace+"/"+s.Name, "/")
}

func (j judge) releaseFindings(release releaseState) []report.Finding {
	var conflicts, failed, unserved []sighting
	owned := 0
	for _, seen := range release.sightings {
		switch {
		case seen.err != nil:
			failed = append(failed, seen)
		case seen.resource == "":
			unserved = append(unserved, seen)
		case seen.existing == nil:
		case release.owns(seen.existing):
			owned++
		default:
			conflicts = append(conflicts, seen)
		}
	}
	var findings []report.Finding
	if len(conflicts) > 0 {
		findings = append(findings, j.conflictFinding(release.Release, conflicts))
	}
	if len(failed) > 0 {
		findings = append(findings, j.unreadObjectsFinding(release.Release, failed))
	}
	if len(findings) == 0 {
		summary := release.title() + ": no conflict among " + words.Count(len(release.sightings), "object")
		if owned > 0 {
			summary += fmt.Sprintf(", %d already its own", owned)
		}
		findings = append(findings, report.Finding{ID: report.HelmOwnership, Status: report.Pass, Subject: release.Name, Summary: summary})
	}
	return append(findings, j.unservedFindings(release.Release, unserved)...)
}

func (j judge) conflictFinding(release Release, conflicts []sighting) report.Finding {
	first := conflicts[0]
	finding := report.Finding{
		ID: report.HelmOwnership, Status: report.Fail, Subject: release.Name,
		Next: j.kubectl(inNamespace(first.Namespace, "get", first.resource+"/"+first.Name, "--show-labels")...),
	}
	doomed, abstain := "Installing", "install the release under other names or in another namespace"
	if release.Component != "" {
		finding.Status = report.Warn
		doomed, abstain = "Enabling "+release.Component, "leave "+release.Component+" off"
	}
	finding.Summary = fmt.Sprintf("%s will fail: %s would have to take over %s that it does not own.",
		doomed, release.title(), words.Count(len(conflicts), "existing object"))
	for _, conflict := range conflicts {
		finding.Evidence = append(finding.Evidence, conflict.String()+": "+release.likelyOwner(conflict.existing))
	}
	finding.Evidence = append(finding.Evidence,
		"Choice 1: "+abstain+".",
		"Choice 2: move the other install to another namespace, or remove it.",
		fmt.Sprintf("Choice 3: adopt the objects, with the label %s=Helm and the annotations %s=%s and %s=%s.",
			managedBy, releaseName, release.Name, releaseNamespace, release.Namespace),
		"The risk of adopting: the release overwrites those objects, and `helm uninstall` then deletes them.")
	return finding
}

// likelyOwner reads the marks that the common deployment tools leave, the most telling first.
func (r Release) likelyOwner(existing *metadata) string {
	labels, notes := existing.Labels, existing.Annotations
	other := Release{Name: notes[releaseName], Namespace: notes[releaseNamespace]}
	tracked, _, _ := strings.Cut(notes["argocd.argoproj.io/tracking-id"], ":")
	application := cmp.Or(tracked, labels["argocd.argoproj.io/instance"])
	kustomization := labels["kustomize.toolkit.fluxcd.io/name"]
	_, applied := notes[lastApplied]
	var owner string
	switch {
	case other.Name == r.Name && other.Namespace == r.Namespace:
		return "annotated for this release, but without the label " + managedBy + "=Helm"
	case other.Name != "" && other.Namespace == "":
		return "annotated for Helm release " + other.Name + ", but without " + releaseNamespace
	case other.Name != "":
		return "belongs to " + other.title()
	case len(existing.Owners) > 0:
		return "belongs to " + existing.Owners[0].Kind + " " + existing.Owners[0].Name
	case application != "":
		return "belongs to Argo CD application " + application
	case kustomization != "":
		return "belongs to Flux kustomization " + kustomization
	case labels[managedBy] != "":
		owner = "labelled as managed by " + labels[managedBy] + ", with no release annotations"
	case applied:
		owner = "made with kubectl apply"
	case len(existing.ManagedFields) > 0:
		owner = "written by " + existing.ManagedFields[0].Manager
	default:
		owner = "no mark of an owner"
	}
	if whole := labels["app.kubernetes.io/part-of"]; whole != "" {
		owner += ", part of " + whole
	}
	return owner
}

func (j judge) unreadObjectsFinding(release Release, failed []sighting) report.Finding {
	what := words.Count(len(failed), "object") + " of " + release.title()
	finding := j.unread(report.HelmOwnership, release.Name, what, failed[0].err)
	var causes []string
	for _, seen := range failed {
		causes = append(causes, seen.err.Error())
	}
	finding.Evidence = append(finding.Evidence, distinct(causes)[1:]...)
	return finding
}

// unservedFindings warns of kinds that neither the cluster nor the release defines.
func (j judge) unservedFindings(release Release, unserved []sighting) []report.Finding {
	var kinds []string
	for _, seen := range unserved {
		group, _ := splitAPIVersion(seen.APIVersion)
		kinds = append(kinds, qualified(seen.Kind, group))
	}
	kinds = slices.DeleteFunc(distinct(kinds), func(kind string) bool {
		return slices.ContainsFunc(release.Objects, func(o Object) bool { return o.Defines == kind })
	})
	if len(kinds) == 0 {
		return nil
	}
	return []report.Finding{{
		ID: report.HelmOwnership, Status: report.Warn, Subject: release.Name, Next: j.kubectl("api-resources"),
		Summary: fmt.Sprintf("The cluster does not serve %s, which %s uses. Helm stops unless the chart's crds/ folder brings the definition.",
			words.List(kinds, mostNames), release.title()),
	}}
}
