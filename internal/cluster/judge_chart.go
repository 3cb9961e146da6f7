package cluster

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// missingManifestFindings has no command, since only the operator knows the chart.
func (j judge) missingManifestFindings() []report.Finding {
	named := j.namedRelease()
	if named != nil && (named.rendered || named.setting.isSet) {
		return nil
	}
	reason := words.Sprintf("No chart was given. To check its objects, give the output of helm template with --manifest, and name it with --helm-release.")
	finding := report.NotChecked(report.HelmOwnership, reason, report.Remedy{})
	finding.Subject = "manifest"
	if named == nil {
		finding.NotCovered = words.Sprintf("the objects of your own chart (--manifest and --helm-release name it)")
	}
	return []report.Finding{finding}
}

// chartKindFindings is for the kinds that Helm will find no match for.
func (j judge) chartKindFindings(release releaseState) []report.Finding {
	var refused, reasons, doubtful []string
	events := j.comingEvents(release.Release)
	for _, seen := range release.sightings {
		isCreated := !seen.isHook() || seen.runsOn(events)
		if !isCreated || !seen.isUnserved() || release.definesInTime(seen) {
			continue
		}
		if reason := j.whyUnserved(release.Release, seen); reason != "" {
			refused = append(refused, seen.groupVersionKind())
			reasons = append(reasons, reason)
		} else {
			doubtful = append(doubtful, seen.groupVersionKind())
		}
	}
	var findings []report.Finding
	if len(refused) > 0 {
		findings = append(findings, report.Finding{
			ID: report.HelmRelease, Status: report.Fail, Subject: release.Name,
			Summary: words.Sprintf("Installing will fail: the cluster does not serve %s, which %s uses.",
				words.List(distinct(refused), mostNames), release.title()),
			Evidence: append(distinct(reasons),
				words.Sprintf("If the chart adapts to the cluster, give helm template the flags --kube-version and --api-versions, and check again.")),
			Remedy: j.kubectl("api-resources"),
		})
	}
	if len(doubtful) > 0 {
		findings = append(findings, j.doubtfulKindFindings(release.Release, distinct(doubtful))...)
	}
	return findings
}

// definer returns the chart's own CRD for the object's kind and version.
func (r Release) definer(object Object) (crd Object, found bool) {
	i := slices.IndexFunc(r.Objects, func(o Object) bool { return slices.Contains(o.Defines, object.groupVersionKind()) })
	if i < 0 {
		return Object{}, false
	}
	return r.Objects[i], true
}

// definesInTime reports whether the chart brings the kind before Helm looks it up.
// Helm creates what crds/ has and the cluster lacks, then looks up every template, and each hook only when its turn comes.
func (r Release) definesInTime(seen sighting) bool {
	crd, found := r.definer(seen.Object)
	switch {
	case !found:
		return false
	case crd.InCRDFolder:
		return seen.otherVersion == ""
	}
	return seen.isHook()
}

// whyUnserved is empty when a crds/ folder that the manifest does not show may yet bring the kind.
func (j judge) whyUnserved(release Release, seen sighting) string {
	kind := seen.groupVersionKind()
	group, _ := splitAPIVersion(seen.APIVersion)
	crd, defined := release.definer(seen.Object)
	switch {
	case defined && crd.InCRDFolder:
		return words.Sprintf("%s: the installed CRD serves it as %s, and Helm 3 does not update a CRD from crds/. Apply the chart's CRD first.", kind, seen.otherVersion)
	case defined:
		return words.Sprintf("%s: its CRD is in templates/, so Helm cannot create the CRD in time. Apply that CRD first.", kind)
	case seen.otherVersion != "":
		return words.Sprintf("%s: the cluster serves that kind as %s.", kind, seen.otherVersion)
	case !strings.Contains(group, "."): // the group of a CRD must have a dot
		return words.Sprintf("%s: Kubernetes %s has no such kind in that group.", kind, j.Version)
	case slices.ContainsFunc(release.Objects, func(o Object) bool { return o.InCRDFolder }):
		return words.Sprintf("%s: neither the cluster nor the chart's crds/ folder has its CRD.", kind)
	}
	return ""
}

func (j judge) doubtfulKindFindings(release Release, kinds []string) []report.Finding {
	reason := words.Sprintf("The manifest shows no crds/ folder. Give helm template the flag --include-crds.")
	folder := report.NotChecked(report.HelmRelease, reason, report.Remedy{})
	folder.Subject = release.Name
	warning := report.Finding{
		ID: report.HelmRelease, Status: report.Warn, Subject: release.Name,
		Summary: words.Sprintf("The cluster does not serve %s, which %s uses. Helm will fail unless the chart's crds/ folder has the CRD.",
			words.List(kinds, mostNames), release.title()),
		Remedy: j.kubectl("api-resources"),
	}
	return []report.Finding{folder, warning}
}

// missingNamespaceFindings leaves out the release's own namespace, which --create-namespace makes.
func (j judge) missingNamespaceFindings(release releaseState) []report.Finding {
	if j.namespaces.err != nil {
		return nil // cluster.namespace says so
	}
	present := map[string]bool{release.Namespace: true}
	for _, ns := range j.namespaces.items {
		present[ns.Metadata.Name] = true
	}
	for _, object := range release.Objects {
		if object.Kind == namespaces.kind {
			present[object.Name] = true
		}
	}
	var findings []report.Finding
	for _, seen := range release.sightings {
		isNamespaced := seen.resource != "" && seen.Namespace != ""
		if !isNamespaced || present[seen.Namespace] {
			continue
		}
		present[seen.Namespace] = true // one finding for each
		findings = append(findings, report.Finding{
			ID: report.HelmRelease, Status: report.Fail, Subject: release.Name,
			Summary: words.Sprintf("Installing will fail: %s puts %s into namespace %s, which does not exist.", release.title(), seen, seen.Namespace),
			Remedy:  j.kubectl("create", "namespace", seen.Namespace),
		})
	}
	return findings
}
