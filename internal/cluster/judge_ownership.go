package cluster

import (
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
		findings = append(findings, j.releaseOwnership(release)...)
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

func (j judge) releaseOwnership(release releaseState) []report.Finding {
	if release.setting.isSet {
		setting := release.skippedBy
		summary := words.Sprintf("%s will not be installed: %s is %s in %s %s", release.title(), setting.Field, setting.Value, setting.Kind, setting.Name)
		return []report.Finding{{ID: report.HelmOwnership, Status: report.Pass, Subject: release.Name, Summary: summary}}
	}
	var conflicts, owned, hooks, crds, failed []sighting
	for _, seen := range release.sightings {
		switch {
		case seen.err != nil:
			failed = append(failed, seen)
		case seen.existing == nil:
		case seen.isHook():
			hooks = append(hooks, seen)
		case seen.InCRDFolder:
			crds = append(crds, seen)
		case release.owns(seen.existing):
			owned = append(owned, seen)
		default:
			conflicts = append(conflicts, seen)
		}
	}
	findings := slices.Concat(
		j.conflictFindings(release, conflicts),
		j.hookFindings(release.Release, hooks),
		j.unreadObjectFindings(release.Release, failed),
	)
	if len(findings) == 0 {
		summary := noConflict(release, len(owned))
		findings = []report.Finding{{ID: report.HelmOwnership, Status: report.Pass, Subject: release.Name, Summary: summary}}
	}
	return slices.Concat(
		findings,
		j.unreadSettingFindings(release, conflicts),
		j.deletedObjectFindings(release.Release, owned),
		j.fieldConflictFindings(release.Release, slices.Concat(owned, crds)),
	)
}

// show is the command that gets the object.
func (j judge) show(seen sighting, flags ...string) report.Remedy {
	args := append([]string{"get", seen.resource + "/" + seen.Name}, flags...)
	return j.kubectl(inNamespace(seen.Namespace, args...)...)
}

// deletedObjectFindings is for the release's own objects that an uninstall has not yet got rid of.
func (j judge) deletedObjectFindings(release Release, owned []sighting) []report.Finding {
	going := slices.DeleteFunc(slices.Clone(owned), func(seen sighting) bool { return seen.existing.Deleted.IsZero() })
	if len(going) == 0 {
		return nil
	}
	finding := report.Finding{
		ID: report.HelmOwnership, Status: report.Fail, Subject: release.Name,
		Summary: words.Plural(len(going),
			"%d object of %s is still being deleted. Helm will take it over without an error, and lose it later.",
			"%d objects of %s are still being deleted. Helm will take them over without an error, and lose them later.", len(going), release.title()),
		Remedy: j.show(going[0]),
	}
	for _, seen := range going {
		finding.Evidence = append(finding.Evidence, words.Sprintf("%s waits for the finalizers %s", seen, strings.Join(seen.existing.Finalizers, ", ")))
	}
	return []report.Finding{finding}
}

// fieldConflictFindings warns of objects that Helm 4 will apply on the server, where their fields belong to others.
func (j judge) fieldConflictFindings(release Release, overwritten []sighting) []report.Finding {
	foreign := slices.DeleteFunc(slices.Clone(overwritten), func(seen sighting) bool { return !seen.existing.onlyOthersWrote() })
	if len(foreign) == 0 {
		return nil
	}
	finding := report.Finding{
		ID: report.HelmOwnership, Status: report.Warn, Subject: release.Name,
		Summary: words.Plural(len(foreign),
			"%d object of %s was not written by Helm. If a field differs from the chart's, Helm 4 stops unless it is given --force-conflicts.",
			"%d objects of %s were not written by Helm. If a field differs from the chart's, Helm 4 stops unless it is given --force-conflicts.",
			len(foreign), release.title()),
		Remedy: j.show(foreign[0]),
	}
	for _, seen := range foreign {
		finding.Evidence = append(finding.Evidence, seen.String())
	}
	return []report.Finding{finding}
}

// onlyOthersWrote is false where the server keeps no record. Helm signs with the name of its file, which may be helm3.
func (m *metadata) onlyOthersWrote() bool {
	isHelm := func(writer fieldManager) bool { return strings.HasPrefix(writer.Manager, "helm") }
	return len(m.ManagedFields) > 0 && !slices.ContainsFunc(m.ManagedFields, isHelm)
}

func noConflict(release releaseState, owned int) string {
	count := 0
	for _, seen := range release.sightings {
		if seen.isTemplate() {
			count++
		}
	}
	if owned == 0 {
		return words.Plural(count, "%s: no conflict among %d object", "%s: no conflict among %d objects", release.title(), count)
	}
	return words.Plural(count,
		"%s: no conflict among %d object, %d already its own",
		"%s: no conflict among %d objects, %d already its own", release.title(), count, owned)
}

func (j judge) unreadObjectFindings(release Release, failed []sighting) []report.Finding {
	if len(failed) == 0 {
		return nil
	}
	summary := words.Plural(len(failed),
		"%d object of %s could not be checked: %s.",
		"%d objects of %s could not be checked: %s.", len(failed), release.title(), cause(failed[0].err))
	finding := j.unread(report.HelmOwnership, release.Name, summary, failed[0].err)
	var causes []string
	for _, seen := range failed {
		causes = append(causes, seen.err.Error())
	}
	finding.Evidence = append(finding.Evidence, distinct(causes)[1:]...)
	return []report.Finding{finding}
}
