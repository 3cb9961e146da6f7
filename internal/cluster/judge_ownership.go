package cluster

import (
	"cmp"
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

func (r Release) title() string { return words.Sprintf("Helm release %s in %s", r.Name, r.Namespace) }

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
		summary := noConflict(release, owned)
		findings = append(findings, report.Finding{ID: report.HelmOwnership, Status: report.Pass, Subject: release.Name, Summary: summary})
	}
	return append(findings, j.unservedFindings(release.Release, unserved)...)
}

func noConflict(release releaseState, owned int) string {
	count := len(release.sightings)
	if owned == 0 {
		return words.Plural(count, "%s: no conflict among %d object", "%s: no conflict among %d objects", release.title(), count)
	}
	return words.Plural(count,
		"%s: no conflict among %d object, %d already its own",
		"%s: no conflict among %d objects, %d already its own", release.title(), count, owned)
}

func (j judge) conflictFinding(release Release, conflicts []sighting) report.Finding {
	first := conflicts[0]
	count := len(conflicts)
	finding := report.Finding{
		ID: report.HelmOwnership, Status: report.Fail, Subject: release.Name,
		Summary: words.Plural(count,
			"Installing will fail: %s would have to take over %d existing object that it does not own.",
			"Installing will fail: %s would have to take over %d existing objects that it does not own.", release.title(), count),
		Next: j.kubectl(inNamespace(first.Namespace, "get", first.resource+"/"+first.Name, "--show-labels")...),
	}
	firstChoice := words.Sprintf("Choice 1: install the release under other names or in another namespace.")
	if release.Component != "" {
		finding.Status = report.Warn
		finding.Summary = words.Plural(count,
			"Enabling %s will fail: %s would have to take over %d existing object that it does not own.",
			"Enabling %s will fail: %s would have to take over %d existing objects that it does not own.", release.Component, release.title(), count)
		firstChoice = words.Sprintf("Choice 1: leave %s off.", release.Component)
	}
	for _, conflict := range conflicts {
		finding.Evidence = append(finding.Evidence, conflict.String()+": "+release.likelyOwner(conflict.existing))
	}
	finding.Evidence = append(finding.Evidence,
		firstChoice,
		words.Sprintf("Choice 2: move the other install to another namespace, or remove it."),
		words.Sprintf("Choice 3: adopt the objects, with the label %s=Helm and the annotations %s=%s and %s=%s.",
			managedBy, releaseName, release.Name, releaseNamespace, release.Namespace),
		words.Sprintf("The risk of adopting: the release overwrites those objects, and `helm uninstall` then deletes them."))
	return finding
}

// likelyOwner reads the marks that the common deployment tools leave, the most telling first.
func (r Release) likelyOwner(existing *metadata) string {
	other := Release{Name: existing.Annotations[releaseName], Namespace: existing.Annotations[releaseNamespace]}
	tracked, _, _ := strings.Cut(existing.Annotations["argocd.argoproj.io/tracking-id"], ":")
	application := cmp.Or(tracked, existing.Labels["argocd.argoproj.io/instance"])
	kustomization := existing.Labels["kustomize.toolkit.fluxcd.io/name"]
	partOf := existing.Labels["app.kubernetes.io/part-of"]
	switch {
	case other.Name == r.Name && other.Namespace == r.Namespace:
		return words.Sprintf("annotated for this release, but without the label %s=Helm", managedBy)
	case other.Name != "" && other.Namespace == "":
		return words.Sprintf("annotated for Helm release %s, but without %s", other.Name, releaseNamespace)
	case other.Name != "":
		return words.Sprintf("belongs to Helm release %s in %s", other.Name, other.Namespace)
	case len(existing.Owners) > 0:
		return words.Sprintf("belongs to %s %s", existing.Owners[0].Kind, existing.Owners[0].Name)
	case application != "":
		return words.Sprintf("belongs to Argo CD application %s", application)
	case kustomization != "":
		return words.Sprintf("belongs to Flux kustomization %s", kustomization)
	case partOf != "":
		return words.Sprintf("%s, part of %s", likelyWriter(existing), partOf)
	}
	return likelyWriter(existing)
}

// likelyWriter is for an object that names no owner.
func likelyWriter(existing *metadata) string {
	_, applied := existing.Annotations[lastApplied]
	switch {
	case existing.Labels[managedBy] != "":
		return words.Sprintf("labelled as managed by %s, with no release annotations", existing.Labels[managedBy])
	case applied:
		return words.Sprintf("made with kubectl apply")
	case len(existing.ManagedFields) > 0:
		return words.Sprintf("written by %s", existing.ManagedFields[0].Manager)
	}
	return words.Sprintf("no mark of an owner")
}

func (j judge) unreadObjectsFinding(release Release, failed []sighting) report.Finding {
	summary := words.Plural(len(failed),
		"%d object of %s could not be checked: %s.",
		"%d objects of %s could not be checked: %s.", len(failed), release.title(), cause(failed[0].err))
	finding := j.unread(report.HelmOwnership, release.Name, summary, failed[0].err)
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
		Summary: words.Sprintf("The cluster does not serve %s, which %s uses. Helm stops unless the chart's crds/ folder brings the definition.",
			words.List(kinds, mostNames), release.title()),
	}}
}
