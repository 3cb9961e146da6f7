//go:build real

package cluster

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

func TestRealKubernetes134(t *testing.T) {
	const withMutatingPolicies = "--feature-gates=MutatingAdmissionPolicy=true --runtime-config=admissionregistration.k8s.io/v1beta1=true"
	onCluster(t, "1.34", withMutatingPolicies, everyCase)
}

func TestRealKubernetes118(t *testing.T) { onCluster(t, "1.18", "", everyCase) }

// Kubernetes 1.18 without the v1 API stands in for 1.15.
func TestRealBetaWebhooks(t *testing.T) {
	const withoutV1 = "--runtime-config=admissionregistration.k8s.io/v1=false " +
		"--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook" // these two need v1
	onCluster(t, "1.18", withoutV1, func(s site) {
		s.apply(webhookObject(validating.beta(), "old", "old.example.org", goneService, "failurePolicy: Fail, "+creating("", "pods")))
		s.want(1, "kubectl get --raw "+validating.path(""), "NotFound")
		s.finds(1, "old", report.Fail, "does not exist")
		s.want(0, "gapready cluster --remove old")
		s.want(0, "gapready undo")
		s.finds(1, "old", report.Fail, "does not exist")
	})
}

func everyCase(s site) {
	s.startControllers()
	s.step("an empty cluster is ready", func(s site) {
		s.want(0, "gapready cluster", "Ready.", "Not covered:", "--manifest")
		s.want(0, "gapready cluster --strict --ignore cluster.helm-ownership:manifest")
		s.want(0, "gapready cluster --strict --manifest testdata/rendered.yaml --helm-release devops", "Ready.")
	})
	s.step("a CRD is held or shut out", unusableDefinitions)
	s.step("a webhook serves, but cannot be called", uncallableWebhooks)
	if !s.old {
		s.step("a policy has lost its parameter", admissionPolicies)
		s.step("KubeSphere's own cure for an Argo CD", installersCure)
		s.step("Helm 3", func(s site) { helmCases(s, 3) })
		s.step("Helm 4", func(s site) { helmCases(s, 4) })
	}
	s.step("KubeSphere's webhook outlives its Service", kubeSphereWebhook)
	s.step("Istio's Service outlives its pods", istioWebhooks)
	s.step("DevOps meets an Argo CD", helmConflict)
	s.step("a backend starts, serves and crashes", backendLife)
	s.step("a dead webhook on everything", wildcardWebhook)
	s.step("a deletion hits only what was judged", preconditions)
	s.step("the documented roles", documentedRoles)
	s.step("more than a page", manyNamespaces)
	s.step("a dead conversion webhook", conversionWebhook)
	s.step("a dead API holds a namespace", deadAPIService)
	s.step("an unreachable server", func(s site) {
		flag := " --kubeconfig " + s.kubeconfigAs(":6443", ":6444")
		s.want(3, "gapready cluster"+flag, "connection refused")
		s.want(4, "gapready cluster --remove any"+flag, "cannot remove any")
	})
}

func helmConflict(s site) {
	const (
		flags   = "--manifest - --helm-release devops --namespace argocd"
		install = "helm install devops testdata/chart --namespace argocd"
		shared  = "serviceaccount/argocd-application-controller secret/argocd-secret configmap/argocd-cm clusterrole/sample:reader --namespace argocd"
	)
	s.apply(namespaceObject("name: argocd"),
		object("v1", "ServiceAccount", "namespace: argocd, name: argocd-application-controller, labels: {app.kubernetes.io/part-of: argocd}", ""),
		object("v1", "Secret", "namespace: argocd, name: argocd-secret", "stringData: {password: hunter2}"),
		object("v1", "ConfigMap", "namespace: argocd, name: argocd-cm, annotations: {"+releaseName+": argo, "+releaseNamespace+": argocd}", ""),
		object("rbac.authorization.k8s.io/v1", "ClusterRole", "name: 'sample:reader'", ""),
		// Helm checks neither its hooks nor what is in crds/.
		object("v1", "ConfigMap", "namespace: argocd, name: migration", ""),
		crdObject("example.org", "Gadget", "scope: Namespaced, versions: [{name: v1, storage: true, "+anySchema+"}]"))
	s.want(1, install, `ServiceAccount "argocd-application-controller" in namespace "argocd" exists and cannot be imported into the current release`)

	s.finds(0, "devops", report.Warn, "Enabling DevOps will fail", "3 existing objects",
		"ServiceAccount argocd/argocd-application-controller: made with kubectl apply, part of argocd", "argocd-cm: belongs to Helm release argo in argocd")
	s.want(1, "gapready cluster --helm-release devops", "Installing will fail")
	rendered := s.want(0, "helm template devops testdata/chart --namespace argocd --include-crds")
	got := s.cluster(rendered, flags)
	expect(s.T, got.about("devops"), report.Fail, "4 existing objects", "ClusterRole sample:reader:", "Secret argocd/argocd-secret:")
	if leaked := regexp.MustCompile("hunter2|aHVudGVyMg|chart-password").FindString(got.Stdout + got.Stderr); got.Exit != 1 || leaked != "" {
		s.Errorf("exit %d, leaked %q", got.Exit, leaked)
	}
	s.want(0, got.about("devops").Next, "part-of=argocd")

	// A version that the cluster does not serve must not hide the object.
	other := object("rbac.authorization.k8s.io/v9", "ClusterRole", "name: 'sample:reader'", "")
	s.cluster(other, flags).reports(s, 1, report.HelmOwnership, report.Fail, "1 existing object")

	// Once we pass, Helm installs; and the risk that we name is real.
	s.want(0, "kubectl annotate --overwrite "+shared+" "+releaseName+"=devops "+releaseNamespace+"=argocd")
	expect(s.T, s.cluster(rendered, flags).about("devops"), report.Fail, "without the label")
	s.want(1, install, "cannot be imported")
	s.want(0, "kubectl label "+shared+" "+managedBy+"=Helm")
	expect(s.T, s.cluster(rendered, flags).about("devops"), report.Pass, "4 objects, 4 already its own")
	s.want(0, install)
	s.want(0, "helm uninstall devops --namespace argocd")
	s.want(1, "kubectl get secret argocd-secret --namespace argocd", "not found")
}

type grant struct {
	Verbs         []string `json:"verbs"`
	Groups        []string `json:"apiGroups"`
	Resources     []string `json:"resources"`
	ResourceNames []string `json:"resourceNames,omitempty"`
}

// documentedRoles shows that the roles in the docs are enough, and that the reading one has nothing to spare.
func documentedRoles(s site) {
	file, err := os.ReadFile(rig.Source("docs", "cluster-roles.yaml"))
	rig.Must(s, err)
	roles := strings.Split(string(file), "---\n")
	viewer := " --kubeconfig " + s.kubeconfigAs("token: admin", "token: viewer")
	// A Service without a selector has no slices, so its Endpoints are read.
	s.apply(serviceObject("default", "idle"), object("v1", "Service", "name: bare", "spec: {ports: [{port: 443}]}"),
		webhookObject(validating, "idle", "idle.example.org", "service: {namespace: default, name: idle}", creating("example.net", "nothings")),
		webhookObject(mutating, "bare", "bare.example.org", "service: {namespace: default, name: bare}", creating("example.net", "nothings")))
	s.want(3, "gapready cluster"+viewer, "permission to list validatingwebhookconfigurations.admissionregistration.k8s.io is needed")

	s.apply(roles...)
	s.want(0, "kubectl create clusterrolebinding reads --clusterrole gapready --user viewer")
	s.until(func() (bool, any) { // what only the wider role may read is left unchecked
		got := s.cluster("", viewer)
		isUnknown := slices.ContainsFunc(got.Findings, func(f report.Finding) bool { return f.Status == report.Unknown })
		return !isUnknown && strings.Contains(fmt.Sprint(got.Unchecked), "permission to list secrets"), got.Result
	})
	s.want(0, "kubectl create clusterrolebinding reads-more --clusterrole gapready-wider --user viewer")
	gist := func(o outcome) (lines []string) {
		for _, f := range o.Findings {
			lines = append(lines, fmt.Sprint(f.ID, f.Status, f.Summary, f.Evidence))
		}
		return lines
	}
	asAdmin := gist(s.cluster("", ""))
	sameAsAdmin := func() (bool, any) {
		diff := cmp.Diff(asAdmin, gist(s.cluster("", viewer)))
		return diff == "", diff
	}
	s.until(sameAsAdmin)

	s.want(0, "kubectl delete clusterrolebinding reads-more")
	var role struct{ Rules []grant }
	rig.Must(s, yaml.Unmarshal([]byte(roles[0]), &role))
	for i, rule := range role.Rules {
		for k, dropped := range rule.Resources {
			fewer := slices.Clone(role.Rules)
			fewer[i].Resources = slices.Replace(slices.Clone(rule.Resources), k, k+1, "nothings")
			rules, err := yaml.Marshal(map[string]any{"rules": fewer})
			rig.Must(s, err)
			s.feed(object("rbac.authorization.k8s.io/v1", "ClusterRole", "name: gapready", string(rules)), "kubectl replace --validate=false -f -")
			s.until(func() (bool, any) {
				got := s.cluster("", viewer)
				return slices.ContainsFunc(got.Findings, func(f report.Finding) bool {
					return f.Status == report.Unknown && strings.Contains(f.Summary, "permission to "+rule.Verbs[0]+" "+dropped)
				}), got.Result
			})
		}
	}
	s.feed(roles[0], "kubectl replace --validate=false -f -")
	s.want(0, "kubectl create clusterrolebinding reads-more --clusterrole gapready-wider --user viewer")
	s.until(sameAsAdmin)

	s.want(4, "gapready cluster --remove idle"+viewer, "permission to get namespaces is needed")
	s.want(0, "kubectl create clusterrolebinding removes --clusterrole gapready-remove --user viewer")
	s.until(func() (bool, any) {
		result := s.try("", "kubectl auth can-i delete "+validating.String()+viewer)
		return result.Exit == 0, result
	})
	s.want(0, "gapready cluster --remove idle --remove bare"+viewer)
	s.want(0, "gapready undo"+viewer)
	s.want(0, "kubectl delete validatingwebhookconfiguration/idle mutatingwebhookconfiguration/bare")
}

func manyNamespaces(s site) {
	client, err := Connect(Target{})
	rig.Must(s, err)
	before := strings.Count(s.want(0, "kubectl get namespaces --output name"), "\n")
	for i := range pageSize {
		_, err := client.send(s.Context(), request{method: "POST", path: namespaces.path(""), body: fmt.Appendf(nil, `{"metadata": {"name": "n%d"}}`, i)})
		rig.Must(s, err)
	}
	s.want(0, "gapready cluster --format json", fmt.Sprintf("%d namespaces", before+pageSize))
}

func deadAPIService(s site) {
	const name = "v1beta1.metrics.k8s.io"
	s.apply(namespaceObject("name: monitoring"), object(apiServices.apiVersion(), apiServices.kind, "name: "+name,
		"spec: {group: metrics.k8s.io, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true, "+goneService+"}"))
	s.until(func() (bool, any) {
		result := s.try("", "kubectl get --raw /apis/metrics.k8s.io/v1beta1")
		return strings.Contains(result.Stderr, "ServiceUnavailable"), result
	})
	s.finds(1, name, report.Fail, "ServiceNotFound", "The APIService is a leftover")

	// The finalizer keeps the namespace until the controller has noticed the dead API.
	s.apply(object("v1", "ConfigMap", "namespace: monitoring, name: held, finalizers: [example.org/hold]", ""))
	s.want(0, "kubectl delete namespace monitoring --wait=false")
	s.admits(object("v1", "ConfigMap", "namespace: monitoring, generateName: a-", ""), "because it is being terminated")
	s.finds(1, "monitoring", report.Fail, "NamespaceDeletionDiscoveryFailure", "unable to retrieve the complete list of server APIs", "example.org/hold")
	s.want(4, "gapready cluster --remove "+name, "no webhook configuration of that name")
}
