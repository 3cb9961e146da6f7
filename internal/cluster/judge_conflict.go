package cluster

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// conflictFindings is for the objects that Helm refuses to take over.
func (j judge) conflictFindings(release releaseState, conflicts []sighting) []report.Finding {
	count := len(conflicts)
	if count == 0 {
		return nil
	}
	finding := report.Finding{
		ID: report.HelmOwnership, Status: report.Fail, Subject: release.Name,
		Summary: words.Plural(count,
			"Installing will fail: %s would have to take over %d existing object that it does not own.",
			"Installing will fail: %s would have to take over %d existing objects that it does not own.", release.title(), count),
		Remedy: j.show(conflicts[0], "--show-labels"),
	}
	if release.Component != "" {
		finding.Status = report.Warn
		finding.Summary = words.Plural(count,
			"Enabling %s will fail: %s would have to take over %d existing object that it does not own.",
			"Enabling %s will fail: %s would have to take over %d existing objects that it does not own.", release.Component, release.title(), count)
	}
	// The choices come first, since a report may cut a long list short.
	for i, choice := range release.choices() {
		finding.Evidence = append(finding.Evidence, words.Sprintf("Choice %d: %s", i+1, choice))
	}
	finding.Evidence = append(finding.Evidence,
		words.Sprintf("If you adopt the objects, the release overwrites them, and `helm uninstall` deletes them."))
	for _, conflict := range conflicts {
		finding.Evidence = append(finding.Evidence, conflict.String()+": "+release.likelyOwner(conflict.existing))
	}
	if release.setting.resource != "" {
		finding.Remedy = j.patchSetting(release)
	}
	return []report.Finding{finding}
}

// unreadSettingFindings is for a conflict that the installer's setting may already avoid.
func (j judge) unreadSettingFindings(release releaseState, conflicts []sighting) []report.Finding {
	err := release.setting.err
	if err == nil || len(conflicts) == 0 {
		return nil
	}
	summary := words.Sprintf("The setting %s could not be checked: %s.", release.skippedBy.Field, cause(err))
	return []report.Finding{j.unreadExtra(report.HelmOwnership, release.Name, summary, err)}
}

// choices are the ways out of a conflict, the safest first.
func (r releaseState) choices() []string {
	var choices []string
	if setting := r.skippedBy; setting.Kind != "" {
		choices = append(choices, words.Sprintf("have the installer use the existing install. In %s %s, set %s to %s and %s to %s.",
			setting.Kind, setting.Name, setting.Field, setting.Value, setting.NamespaceField, r.Namespace))
	}
	if r.Component != "" {
		choices = append(choices, words.Sprintf("leave %s off.", r.Component))
	} else {
		choices = append(choices, words.Sprintf("install the release under other names or in another namespace."))
	}
	return append(choices,
		words.Sprintf("move the other install to another namespace, or remove it."),
		words.Sprintf("adopt the objects, with the label %s=Helm and the annotations %s=%s and %s=%s. Helm 4 also needs --force-conflicts.",
			managedBy, releaseName, r.Name, releaseNamespace, r.Namespace))
}

// patchSetting is the command for the first choice.
func (j judge) patchSetting(release releaseState) report.Remedy {
	setting := release.skippedBy
	patch := map[string]any{}
	setField(patch, setting.Field, setting.Value)
	setField(patch, setting.NamespaceField, release.Namespace)
	text, _ := json.Marshal(patch) // maps and strings cannot fail
	return j.kubectl("patch", release.setting.resource+"/"+setting.Name, "--namespace", setting.Namespace, "--type", "merge", "--patch", string(text))
}

// setField sets the field at a path with dots.
func setField(object map[string]any, path, value string) {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		object[key] = value
		return
	}
	inner, exists := object[key].(map[string]any)
	if !exists {
		inner = map[string]any{}
		object[key] = inner
	}
	setField(inner, rest, value)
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
	return words.Sprintf("no owner is recorded")
}
