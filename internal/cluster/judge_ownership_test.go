package cluster

import (
	"strconv"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/report"
)

var account = Object{APIVersion: "v1", Kind: "ServiceAccount", Namespace: "argocd", Name: "a"}

func judgeRelease(t *testing.T, release Release, seen ...sighting) []report.Finding {
	state := emptyCluster(t)
	release.Name, release.Namespace = "devops", "argocd"
	state.releases = []releaseState{{Release: release, sightings: seen}}
	return judge{State: state}.ownershipFindings()
}

func taken(t *testing.T, marks string) sighting {
	return sighting{Object: account, resource: "serviceaccounts", existing: decode[*metadata](t, "{"+marks+"}")}
}

func TestOwnershipNeedsAllThreeMarks(t *testing.T) {
	const label = "labels: {app.kubernetes.io/managed-by: Helm}, "
	annotated := func(name, namespace string) string {
		return "annotations: {meta.helm.sh/release-name: " + name + ", meta.helm.sh/release-namespace: " + namespace + "}"
	}
	owned := judgeRelease(t, Release{}, taken(t, label+annotated("devops", "argocd")), sighting{Object: account, resource: "serviceaccounts"})
	expect(t, only(t, owned, report.HelmOwnership), report.Pass, "2 objects, 1 already its own")

	for marks, owner := range map[string]string{
		"":                                      "no owner is recorded",
		label:                                   "labelled as managed by Helm, with no release annotations",
		annotated("devops", "argocd"):           "annotated for this release, but without the label",
		label + annotated("devops", `""`):       "annotated for Helm release devops, but without meta.helm.sh/release-namespace",
		label + annotated("argo", "argocd"):     "belongs to Helm release argo in argocd",
		label + annotated("devops", "other"):    "belongs to Helm release devops in other",
		"ownerReferences: [{kind: A, name: b}]": "belongs to A b",
		`annotations: {argocd.argoproj.io/tracking-id: "app:/K:n/a"}`:                        "belongs to Argo CD application app\n",
		"labels: {kustomize.toolkit.fluxcd.io/name: infra}":                                  "belongs to Flux kustomization infra",
		"annotations: {" + lastApplied + `: ""}`:                                             "made with kubectl apply",
		"managedFields: [{manager: terraform}], labels: {app.kubernetes.io/part-of: argocd}": "written by terraform, part of argocd",
	} {
		finding := only(t, judgeRelease(t, Release{}, taken(t, marks)), report.HelmOwnership)
		expect(t, finding, report.Fail, "ServiceAccount argocd/a: "+owner, "`helm uninstall` deletes them")
	}
}

func TestOptionalComponentOnlyWarns(t *testing.T) {
	finding := only(t, judgeRelease(t, Release{Component: "DevOps"}, taken(t, ""), taken(t, "")), report.HelmOwnership)
	expect(t, finding, report.Warn, "Enabling DevOps will fail", "2 existing objects", "leave DevOps off", "move the other install", "adopt")
}

func TestUnreadObjectIsUnknownBesideAConflict(t *testing.T) {
	denied := sighting{Object: account, resource: "secrets", err: forbidden("get", resource{name: "secrets"}, "argocd")}
	expect(t, only(t, judgeRelease(t, Release{}, denied), report.HelmOwnership), report.Unknown, "permission to get secrets in namespace argocd")
	if findings := judgeRelease(t, Release{Component: "DevOps"}, denied, taken(t, "")); report.VerdictOf(findings) != report.Incomplete || len(findings) != 2 {
		t.Errorf("got %+v", findings)
	}
}

func TestInstallersOwnCureComesFirst(t *testing.T) {
	judged := func(setting settingState) report.Finding {
		state := emptyCluster(t)
		state.releases = []releaseState{{Release: knownReleases()[0], sightings: []sighting{taken(t, "")}, setting: setting}}
		return only(t, judge{State: state}.ownershipFindings(), report.HelmOwnership)
	}
	const cure = "Choice 1: have the installer use the existing install. In ClusterConfiguration ks-installer, set spec.devops.argocd.installation to custom"
	expect(t, judged(settingState{}), report.Warn, cure, "Choice 2: leave DevOps off", "--force-conflicts", "kubectl get serviceaccounts/a")
	expect(t, judged(settingState{resource: "cc"}), report.Warn, cure,
		`kubectl patch cc/ks-installer --namespace kubesphere-system --type merge --patch '{"spec":{"devops":{"argocd":{"installation":"custom","namespace":"argocd"}}}}'`)
	expect(t, judged(settingState{resource: "cc", isSet: true}), report.Pass, "will not be installed")

	releases, err := Releases(Release{Name: "devops", Objects: []Object{account}}, "")
	if err != nil || releases[0].skippedBy.Kind != "" {
		t.Errorf("a chart that the user installs heeds no installer's setting: got %+v, %v", releases, err)
	}
}

func TestExistingHook(t *testing.T) {
	const wasHook = "annotations: {helm.sh/hook: pre-install}"
	for name, c := range map[string]struct {
		kind, event, deletion, marks, history string
		status                                report.Status
		phrase                                string
	}{
		"replaced by default":   {"Job", "pre-install", "", wasHook, "", report.Pass, ""},
		"replaced when asked":   {"Job", "pre-install", "hook-succeeded before-hook-creation", wasHook, "", report.Pass, ""},
		"left by a run":         {"Job", "post-install", "hook-succeeded", wasHook, "", report.Fail, "kubectl delete"},
		"someone else's":        {"Job", "pre-install", "hook-succeeded", "", "", report.Fail, "kubectl get"},
		"meant to stay":         {"Secret", "pre-install", "hook-failed", wasHook, "", report.Fail, "kubectl get"},
		"a CRD is not replaced": {definitions.kind, "pre-install", "before-hook-creation hook-succeeded", wasHook, "", report.Fail, "kubectl get"},
		"not run by an install": {"Job", "pre-upgrade", "hook-succeeded", wasHook, "", report.Pass, ""},
		"not run by an upgrade": {"Job", "pre-install", "hook-succeeded", wasHook, deployed, report.Pass, ""},
		"run by an upgrade":     {"Job", "pre-upgrade", "hook-succeeded", wasHook, deployed, report.Fail, "already exists"},
		"after a failed run":    {"Job", "pre-install", "hook-succeeded", wasHook, "failed", report.Fail, "already exists"},
	} {
		t.Run(name, func(t *testing.T) {
			hook := taken(t, c.marks)
			hook.Kind, hook.HookEvents, hook.HookDeletion = c.kind, []string{c.event}, strings.Fields(c.deletion)
			state := withHistory(t, strings.Fields(c.history)...)
			state.releases = []releaseState{{Release: web, sightings: []sighting{hook}}}
			expect(t, only(t, judge{State: state}.ownershipFindings(), report.HelmOwnership), c.status, c.phrase)
		})
	}
}

func TestOwnObjectMayStillGoWrong(t *testing.T) {
	const own = "labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: devops, meta.helm.sh/release-namespace: argocd}, "
	for marks, c := range map[string]struct {
		status report.Status
		phrase string
	}{
		"managedFields: [{manager: kubectl}, {manager: helm}]":    {report.Pass, "1 already its own"},
		"managedFields: [{manager: kubectl}]":                     {report.Warn, "--force-conflicts"},
		"finalizers: [x.org/hold], deletionTimestamp: " + justNow: {report.Fail, "waits for the finalizers x.org/hold"},
	} {
		findings := judgeRelease(t, Release{}, taken(t, own+marks))
		expect(t, findings[len(findings)-1], c.status, c.phrase)
	}
}

func TestReleases(t *testing.T) {
	chart := []Object{account}
	for _, c := range []struct {
		named     Release
		namespace string
		want      string
	}{
		{Release{}, "ctx", "devops argocd DevOps 11;"},
		{Release{Name: "devops"}, "ctx", "devops argocd  11;"},
		{Release{Name: "devops", Namespace: "cd", Objects: chart}, "ctx", "devops cd  1;"},
		{Release{Name: "devops", Objects: []Object{}}, "ctx", "devops argocd  0;"},
		{Release{Name: "web", Objects: chart}, "ctx", "web ctx  1;devops argocd DevOps 11;"},
		{Release{Name: "web", Objects: chart}, "", "web default  1;devops argocd DevOps 11;"},
		{Release{Name: "web"}, "", "the objects of release web are not known (only those of devops are): give the output of helm template with --manifest"},
		{Release{Name: "devops", Namespace: "../a"}, "", `"../a" is not the name of a namespace`},
	} {
		releases, err := Releases(c.named, c.namespace)
		var got string
		for _, r := range releases {
			got += strings.Join([]string{r.Name, r.Namespace, r.Component, strconv.Itoa(len(r.Objects))}, " ") + ";"
		}
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%+v: got %q, want %q", c.named, got, c.want)
		}
	}
}
