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
	state.releases = []releaseState{{release, seen}}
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
		"":                                      "no mark of an owner",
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
		expect(t, finding, report.Fail, "ServiceAccount argocd/a: "+owner, "`helm uninstall` then deletes them")
	}
}

func TestOptionalComponentOnlyWarns(t *testing.T) {
	finding := only(t, judgeRelease(t, Release{Component: "DevOps"}, taken(t, ""), taken(t, "")), report.HelmOwnership)
	expect(t, finding, report.Warn, "Enabling DevOps will fail", "2 existing objects", "leave DevOps off", "move the other install", "adopt")
}

func TestUnreadObjectIsUnknownBesideAConflict(t *testing.T) {
	denied := sighting{Object: account, resource: "secrets", err: forbidden("get", resource{name: "secrets"}, "argocd")}
	expect(t, only(t, judgeRelease(t, Release{}, denied), report.HelmOwnership), report.Unknown, "permission to get secrets in namespace argocd")
	if findings := judgeRelease(t, Release{Component: "DevOps"}, denied, taken(t, "")); report.VerdictOf(findings) != report.Undetermined || len(findings) != 2 {
		t.Errorf("got %+v", findings)
	}
}

func TestUnservedKindWarnsUnlessTheReleaseDefinesIt(t *testing.T) {
	gadget := sighting{Object: Object{APIVersion: "x.org/v1", Kind: "Gadget", Name: "g"}}
	findings := judgeRelease(t, Release{}, gadget)
	expect(t, findings[len(findings)-1], report.Warn, "does not serve Gadget.x.org")
	expect(t, only(t, judgeRelease(t, Release{Objects: []Object{{Defines: "Gadget.x.org"}}}, gadget), report.HelmOwnership), report.Pass)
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
