//go:build real

package cluster

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/util/cert"

	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

const goneService = "service: {namespace: kubesphere-system, name: ks-controller-manager}"

func kubeSphereWebhook(s site) {
	const name = "users.iam.kubesphere.io"
	const show = "kubectl get validatingwebhookconfiguration " + name + " --output jsonpath={.metadata.annotations}{.webhooks}"
	user := object("iam.kubesphere.io/v1alpha2", "User", "generateName: admin-", "")
	rejection := []string{`failed calling webhook "validating-user.kubesphere.io"`, `service "ks-controller-manager" not found`}
	s.apply(crdObject("iam.kubesphere.io", "User", "scope: Cluster, versions: [{name: v1alpha2, storage: true, "+anySchema+"}]"),
		webhookObject(validating, name, "validating-user.kubesphere.io", goneService, creating("iam.kubesphere.io", "users")))
	s.admits(user, rejection...)
	before := s.want(0, show)

	s.finds(1, name, report.Fail, "kubesphere-system/ks-controller-manager, which does not exist", "CREATE of users.iam.kubesphere.io", "gapready cluster --remove "+name+" --state-dir ")
	s.want(1, "gapready cluster", "1. Webhooks: failed", "Not ready: 1 problem")
	s.want(1, "gapready cluster --dry-run --remove "+name, "planned")
	s.want(4, "gapready cluster --remove "+name+" --remove mistyped", "cannot remove mistyped")
	s.want(0, show)

	cured := s.cluster("", "--remove "+name)
	if cured.Exit != 0 || cured.Verdict != report.Ready || len(cured.Changes) != 1 || cured.Changes[0].State != plan.Applied {
		s.Fatalf("%+v", cured.Result)
	}
	s.admits(user)

	s.want(0, "gapready undo --context test")
	s.admits(user, rejection...)
	if after := s.want(0, show); after != before {
		s.Errorf("undo restored\n%s\nand not\n%s", after, before)
	}
	s.want(0, "gapready cluster --remove "+name, "To undo them:", "gapready undo --state-dir")
}

func istioWebhooks(s site) {
	const (
		injector  = "istio-sidecar-injector-1-11-2"
		validator = "istio-validator-1-11-2-istio-system"
		istiod    = "service: {namespace: istio-system, name: istiod-1-11-2}"
	)
	agent := func(namespace string) string {
		return object("v1", "Pod", "generateName: agent-, namespace: "+namespace, "spec: {containers: [{name: a, image: a}]}")
	}
	rejection := []string{`failed calling webhook "rev.object.sidecar-injector.istio.io"`, "connection refused"}
	s.apply(namespaceObject("name: istio-system"), serviceObject("istio-system", "istiod-1-11-2"),
		namespaceObject("name: kubesphere-devops-worker, labels: {istio.io/rev: 1-11-2}"),
		webhookObject(mutating, injector, "rev.object.sidecar-injector.istio.io", istiod, "namespaceSelector: {matchLabels: {istio.io/rev: 1-11-2}}, "+creating("", "pods")),
		webhookObject(validating, validator, "rev.validation.istio.io", istiod, "failurePolicy: Ignore, "+creating("networking.istio.io", "*")))
	s.admits(agent("kubesphere-devops-worker"), rejection...)
	s.admits(agent("default"))

	s.finds(1, injector, report.Fail, "no endpoint, pod or workload", "CREATE of pods, in namespaces labelled istio.io/rev=1-11-2 (now kubesphere-devops-worker)")
	s.finds(1, validator, report.Warn, "failurePolicy is Ignore", "--remove "+validator)
	s.want(1, "gapready cluster", "1. Webhooks: failed", "Not ready: 1 problem")
	s.want(0, "gapready cluster --ignore cluster.webhook:"+injector)

	remove := "gapready cluster --remove " + injector + " --remove " + validator
	s.want(0, remove)
	s.admits(agent("kubesphere-devops-worker"))
	s.want(0, "gapready undo")
	s.admits(agent("kubesphere-devops-worker"), rejection...)
	s.want(0, "kubectl get validatingwebhookconfiguration "+validator)
	s.want(0, remove)
}

// backendLife follows one Deployment through the real controllers. At no stage may its webhook be removed, until it is deleted.
func backendLife(s site) {
	const name = "policy"
	guarded := object("v1", "LimitRange", "generateName: a-", "spec: {limits: []}")
	stage := func(exit int, status report.Status, phrase string) {
		s.Helper()
		s.finds(exit, name, status, phrase)
		s.want(4, "gapready cluster --remove "+name, "not known to be a leftover")
		if next := s.cluster("", "").about(name).Next; next != "" {
			s.want(0, next)
		}
	}
	s.apply(object("v1", "Node", "name: node", ""), serviceObject("default", name), object("apps/v1", "Deployment", "name: "+name,
		"spec: {selector: {matchLabels: {app: policy}}, template: {metadata: {labels: {app: policy}}, spec: {nodeName: node, containers: [{name: a, image: a}]}}}"))
	certificate, key, err := cert.GenerateSelfSignedCertKey(name+".default.svc", nil, nil)
	rig.Must(s, err)
	client := "service: {namespace: default, name: policy}, caBundle: " + base64.StdEncoding.EncodeToString(certificate)
	s.apply(webhookObject(validating, name, "policy.example.org", client, creating("", "limitranges")),
		webhookObject(mutating, "hosted", "hosted.example.org", "url: 'https://127.0.0.1:9/key'", creating("example.net", "nothings")))
	s.admits(guarded, "connection refused")
	stage(3, report.Warn, "is starting")
	s.want(3, "gapready cluster", "hosted calls https://127.0.0.1:9, which was not tested", "--ignore cluster.webhook:hosted")
	s.want(3, "gapready cluster --ignore cluster.webhook:hosted", "1 thing was not checked")
	s.want(0, "kubectl delete mutatingwebhookconfiguration hosted")

	s.serveWebhook(s.want(0, "kubectl get service policy --output jsonpath={.spec.clusterIP}"), certificate, key)
	s.reportPod(name, "True", `{"running": {}}`)
	s.admits(guarded)
	stage(0, report.Pass, "1 ready endpoint")

	s.reportPod(name, "False", `{"waiting": {"reason": "CrashLoopBackOff"}}`)
	stage(1, report.Fail, "is in CrashLoopBackOff")

	s.want(0, "kubectl scale deployment policy --replicas 0")
	s.until(func() (bool, any) { // the ReplicaSet may have made another pod before it was scaled down
		s.try("", "kubectl delete pods --selector app=policy --force --grace-period 0")
		finding := s.cluster("", "").about(name)
		return strings.Contains(finding.Summary, "scaled to zero"), finding
	})
	stage(1, report.Fail, "Deployment policy is scaled to zero")

	s.want(0, "kubectl delete deployment policy")
	s.finds(1, name, report.Fail, "The webhook is a leftover")
	s.want(0, "gapready cluster --remove "+name)
}

// reportPod does a kubelet's part.
func (s site) reportPod(app, ready, state string) {
	name := s.want(0, "kubectl get pods --selector app="+app+" --output jsonpath={.items[0].metadata.name}")
	path := pods.path("default") + "/" + name + "/status"
	var fields map[string]json.RawMessage
	rig.Must(s, json.Unmarshal([]byte(s.want(0, "kubectl get --raw "+path)), &fields))
	fields["status"] = fmt.Appendf(nil, `{"phase": "Running", "podIP": "10.244.0.5", "qosClass": "BestEffort",
		"conditions": [{"type": "Ready", "status": %q}], "containerStatuses": [{"name": "a", "state": %s}]}`, ready, state)
	updated, err := json.Marshal(fields)
	rig.Must(s, err)
	s.feed(string(updated), "kubectl replace --raw "+path+" -f -")
}

// serveWebhook allows everything, at a ClusterIP, which with-cluster routes to its own loopback.
func (s site) serveWebhook(address string, certificate, key []byte) {
	pair, err := tls.X509KeyPair(certificate, key)
	rig.Must(s, err)
	listener, err := tls.Listen("tcp", address+":443", &tls.Config{Certificates: []tls.Certificate{pair}})
	rig.Must(s, err)
	s.Cleanup(func() { _ = listener.Close() })
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var review struct{ Request struct{ UID string } }
			_ = json.NewDecoder(r.Body).Decode(&review)
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": {"uid": %q, "allowed": true}}`, review.Request.UID)
		}))
	}()
}

func wildcardWebhook(s site) {
	anything := object("v1", "ConfigMap", "generateName: a-", "")
	s.apply(webhookObject(mutating, "all", "all.example.org", goneService, "rules: [{operations: ['*'], apiGroups: ['*'], apiVersions: ['*'], resources: ['*']}]"))
	s.admits(anything, "failed calling webhook")
	s.finds(1, "all", report.Fail, "every change of every resource")
	s.want(0, "gapready cluster --remove all")
	s.admits(anything)
}

func preconditions(s site) {
	config := webhookObject(validating, "racing", "racing.example.org", goneService, creating("example.net", "nothings"))
	s.apply(config)
	client, err := Connect(Target{})
	rig.Must(s, err)
	journal, err := change.Open(s.TempDir())
	rig.Must(s, err)
	defer journal.Close()
	journal.Connect = func(context.Context) (change.Cluster, error) { return client, nil }
	for what, meddle := range map[string]func(){
		"edited":   func() { s.want(0, "kubectl label validatingwebhookconfiguration racing edited=yes") },
		"replaced": func() { s.feed(config, "kubectl replace --force --validate=false -f -") },
	} {
		changes, err := PlanRemoval(client.Observe(s.Context(), nil), []string{"racing"})
		rig.Must(s, err)
		meddle()
		if _, err := journal.Apply(s.Context(), "cluster", changes); err == nil || !strings.Contains(err.Error(), "changed after gapready read it") {
			s.Errorf("%s: got %v", what, err)
		}
		s.want(0, "kubectl get validatingwebhookconfiguration racing")
	}

	// A journal that names another identity is what undo sees on another cluster.
	s.want(0, "gapready cluster --remove racing")
	identity := s.want(0, "kubectl get namespace kube-system --output jsonpath={.metadata.uid}")
	records, err := filepath.Glob(filepath.Join(s.stateDir, "*.json"))
	rig.Must(s, err)
	for _, record := range records {
		text, err := os.ReadFile(record)
		rig.Must(s, err)
		rig.Must(s, os.WriteFile(record, []byte(strings.ReplaceAll(string(text), identity, "another-uid")), 0o600))
	}
	s.want(4, "gapready undo", "but the current cluster is")
	s.want(1, "kubectl get validatingwebhookconfiguration racing", "not found")
}

func conversionWebhook(s site) {
	const name = "widgets.example.org"
	s.apply(crdObject("example.org", "Widget", "scope: Cluster, versions: [{name: v1, storage: true, "+anySchema+"}, {name: v2, storage: false, "+anySchema+"}], "+
		"conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {"+goneService+"}}}"))
	s.admits(object("example.org/v2", "Widget", "generateName: a-", ""), "conversion webhook for")
	s.finds(1, name, report.Fail, "conversion webhook of CRD "+name, "does not exist")
	s.want(0, "kubectl delete customresourcedefinition "+name)
}
