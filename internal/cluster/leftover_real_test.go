//go:build real

package cluster

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

func unusableDefinitions(s site) {
	const name = "pipelines.held.example.org"
	crd := crdObject("held.example.org", "Pipeline", "scope: Namespaced, versions: [{name: v1, storage: true, "+anySchema+"}]")
	another := object("held.example.org/v1", "Pipeline", "generateName: a-", "")
	s.apply(crd)
	s.admits(object("held.example.org/v1", "Pipeline", "name: build, finalizers: [example.org/hold]", ""))

	s.apply(strings.ReplaceAll(crd, "pipelines", "twins"))
	s.finds(1, "twins.held.example.org", report.Fail, "is not served", "already in use")
	s.want(1, "kubectl get --raw /apis/held.example.org/v1/twins", "NotFound")
	s.follow(s.cluster("", "").about("twins.held.example.org"))
	s.want(0, "kubectl delete customresourcedefinition twins.held.example.org")

	s.want(0, "kubectl delete customresourcedefinition "+name+" --wait=false")
	s.admits(another, "while custom resource definition is terminating")
	holders := s.follow(s.cluster("", "").reports(s, 1, report.ClusterCRD, report.Fail, name+" has been terminating"))
	if !strings.Contains(holders, "build") || !strings.Contains(holders, "example.org/hold") {
		s.Errorf("the next command does not show what holds the CRD:\n%s", holders)
	}
	s.want(0, "kubectl patch "+name+` build --type merge --patch {"metadata":{"finalizers":null}}`)
	s.until(func() (bool, any) {
		got := s.cluster("", "")
		return got.Exit == 0, got.Result
	})
}

// uncallableWebhooks has one server that answers, and each way in which the API server still cannot call it.
func uncallableWebhooks(s site) {
	guarded := object("v1", "ResourceQuota", "generateName: a-", "")
	service := func(name, spec string) (address string) {
		s.apply(object("v1", "Service", "name: "+name, "spec: {ports: [{port: 443}], "+spec+"}"),
			object("v1", "Endpoints", "name: "+name, "subsets: [{addresses: [{ip: 10.244.0.9}], ports: [{port: 443}]}]"))
		return s.want(0, "kubectl get service "+name+" --output jsonpath={.spec.clusterIP}")
	}
	call := func(name string, bundle []byte) {
		client := fmt.Sprintf("service: {namespace: default, name: %s}, caBundle: %q", name, base64.StdEncoding.EncodeToString(bundle))
		s.apply(webhookObject(validating, "quota", "quota.example.org", client, creating("", "resourcequotas")))
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey("sound.default.svc", nil, nil)
	rig.Must(s, err)
	s.serveWebhook(service("sound", ""), certificate, key)

	service("headless", "clusterIP: None")
	call("headless", certificate)
	s.admits(guarded, `cannot route to service with ClusterIP "None"`)
	s.finds(1, "quota", report.Fail, "default/headless, which is headless")
	s.want(4, "gapready cluster --remove quota", "not known to be a leftover")

	call("sound", nil)
	s.admits(guarded, "unknown authority")
	s.finds(3, "quota", report.Warn, "without a caBundle")

	call("sound", []byte("\n"))
	s.admits(guarded, "failed calling webhook")
	s.finds(1, "quota", report.Fail, "holds no certificate")

	// The generator starts a certificate's life an hour ago.
	expired, expiredKey, err := cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{Host: "expired.default.svc", MaxAge: time.Minute})
	rig.Must(s, err)
	s.serveWebhook(service("expired", ""), expired, expiredKey)
	call("expired", expired)
	s.admits(guarded, "certificate has expired")
	s.finds(1, "quota", report.Fail, "caBundle that expired")

	call("sound", certificate)
	s.admits(guarded)
	s.finds(0, "quota", report.Pass, "1 ready endpoint")
	s.want(0, "kubectl delete validatingwebhookconfiguration quota")
}

// admissionPolicies has one policy for each case, which covers the ConfigMaps that are labelled with its name.
func admissionPolicies(s site) {
	const (
		gone    = "paramKind: {apiVersion: gone.example.org/v1, kind: Limit}"
		served  = "paramKind: {apiVersion: v1, kind: ServiceAccount}"
		needs   = "paramRef: {parameterNotFoundAction: Deny, "
		present = needs + "namespace: default, name: limits}"
		absent  = needs + "namespace: default, name: absent}"
		noKind  = "failed to find resource referenced by paramKind"
		noParam = "no params found"
	)
	cases := []struct {
		name, kind, policy, binding string
		rejection                   []string
		status                      report.Status
	}{
		{"kind-gone", "Validating", gone, present, []string{noKind}, report.Fail},
		{"mutating", "Mutating", gone, present, []string{noKind}, report.Fail},
		{"object-gone", "Validating", served, absent, []string{noParam}, report.Fail},
		{"none-selected", "Validating", served, needs + "namespace: default, selector: {matchLabels: {a: b}}}", []string{noParam}, report.Fail},
		{"elsewhere", "Validating", served, needs + "name: far}", []string{noParam}, report.Warn},
		{"fails-open", "Validating", gone + ", failurePolicy: Ignore", present, nil, report.Warn},
		{"optional", "Validating", served, strings.Replace(absent, "Deny", "Allow", 1), nil, ""},
		{"sound", "Validating", served, present, nil, ""},
		{"unbound", "Validating", gone, "", nil, ""},
	}
	objects := []string{object("v1", "ServiceAccount", "name: limits", ""), object("v1", "ServiceAccount", "namespace: kube-system, name: far", "")}
	for _, c := range cases {
		// The bindings only warn, and the requests are rejected all the same.
		version, effect, actions := "/v1", "validations: [{expression: 'true'}]", "validationActions: [Warn], "
		if c.kind == "Mutating" {
			version, effect, actions = "/v1beta1", "reinvocationPolicy: Never, mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: 'Object{}'}}]", ""
		}
		rules := strings.Replace(creating("", "configmaps"), "rules", "resourceRules", 1)
		objects = append(objects, object(admissionGroup+version, c.kind+"AdmissionPolicy", "name: "+c.name,
			fmt.Sprintf("spec: {%s, %s, matchConstraints: {objectSelector: {matchLabels: {policy: %s}}, %s}}", c.policy, effect, c.name, rules)))
		if c.binding != "" {
			objects = append(objects, object(admissionGroup+version, c.kind+"AdmissionPolicyBinding", "name: "+c.name,
				fmt.Sprintf("spec: {policyName: %s, %s%s}", c.name, actions, c.binding)))
		}
	}
	s.apply(objects...)
	covered := func(name string) string {
		return object("v1", "ConfigMap", "generateName: a-, labels: {policy: "+name+"}", "")
	}
	got := s.cluster("", "")
	for _, c := range cases {
		s.admits(covered(c.name), c.rejection...)
		expect(s.T, got.about(c.name), c.status)
	}
	finding := got.reports(s, 1, report.AdmissionPolicy, report.Fail, "CREATE of configmaps", "delete validatingadmissionpolicybinding/kind-gone instead.")
	s.follow(finding)
	s.want(0, "kubectl delete validatingadmissionpolicybindings,mutatingadmissionpolicybindings --all")
	s.admits(covered("kind-gone"))
	s.want(0, "gapready cluster")
}
