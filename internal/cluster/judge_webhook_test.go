package cluster

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

var hookService = serviceName{"system", "hook"}

const (
	guardsPods = `rules: [{operations: [CREATE, UPDATE], apiGroups: [""], resources: [pods]}]`
	urlGuard   = `{name: url.example.org, clientConfig: {url: "https://example.org/key-123"}, ` + guardsPods + `}`
)

var (
	hookClient   = "{service: {namespace: system, name: hook}, caBundle: " + caBundle(2030) + "}"
	callsService = "clientConfig: " + hookClient
	podGuard     = "{name: guard.example.org, failurePolicy: Fail, " + callsService + ", " + guardsPods + "}"
)

// caBundle has a certificate that expires at the start of each of the years.
func caBundle(years ...int) string {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	var bundle []byte
	for _, year := range years {
		template := &x509.Certificate{NotAfter: time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)}
		encoded, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
		if err != nil {
			panic(err)
		}
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: encoded})...)
	}
	return base64.StdEncoding.EncodeToString(bundle)
}

func selecting(t *testing.T) *serviceSpec {
	return decode[*serviceSpec](t, `{selector: {app: hook}, ports: [{port: 443}]}`)
}

func healthy(t *testing.T) backend { return backend{service: selecting(t), ready: 1} }

func configured(t *testing.T, r resource, text string) []configuration {
	object, err := yaml.YAMLToJSON([]byte(text))
	rig.Must(t, err)
	config, err := decodeConfiguration(r, object)
	rig.Must(t, err)
	return []configuration{config}
}

func clusterWith(t *testing.T, hooks string, behind backend) *State {
	state := emptyCluster(t)
	state.validating.items = configured(t, validating, `{metadata: {name: guard}, webhooks: [`+hooks+`]}`)
	state.backends[hookService] = behind
	return state
}

func TestOnlyALeftoverMayBeRemoved(t *testing.T) {
	idle := func(podList, workloadList string) backend {
		seen := backend{service: selecting(t), pods: decode[[]pod](t, podList), workloads: decode[[]workload](t, workloadList)}
		for i := range seen.workloads {
			seen.workloads[i].kind = "Deployment"
		}
		return seen
	}
	onePod := func(created, status string) string {
		return "- {metadata: {name: p, creationTimestamp: " + created + "}, status: {" + status + "}}\n"
	}
	oneWorkload := func(created, replicas string) string {
		return "- {metadata: {name: w, creationTimestamp: " + created + "}, spec: {replicas: " + replicas + "}}"
	}
	headless := decode[*serviceSpec](t, "{clusterIP: None, ports: [{port: 443}]}")
	crashing := onePod(justNow, "containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]")
	for name, c := range map[string]struct {
		backend   backend
		status    report.Status
		phrase    string
		removable bool
	}{
		"no Service":          {backend{}, report.Fail, "Service system/hook, which does not exist", true},
		"nothing behind":      {idle("", ""), report.Fail, "no endpoint, pod or workload", true},
		"only an evicted pod": {idle(onePod(longAgo, "phase: Failed"), ""), report.Fail, "leftover", true},
		"healthy":             {healthy(t), report.Pass, "1 ready endpoint", false},
		"unready address":     {backend{service: selecting(t), unready: 1}, report.Warn, "not ready yet", false},
		"new pod":             {idle(onePod(justNow, "containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]"), ""), report.Warn, "Pod p is starting", false},
		"restarted node":      {idle(onePod(longAgo, `conditions: [{type: Ready, status: "False", lastTransitionTime: `+justNow+`}]`), ""), report.Warn, "starting", false},
		"rolling out a cure":  {idle(crashing+onePod(justNow, ""), ""), report.Warn, "CrashLoopBackOff", false},
		"new workload":        {idle("", oneWorkload(justNow, "1")), report.Warn, "Deployment w has no pod yet", false},
		"crashing":            {idle(crashing, ""), report.Fail, "kubectl describe pod p --namespace system", false},
		"between back-offs":   {idle(onePod(justNow, "containerStatuses: [{restartCount: 4}]"), ""), report.Fail, "4 restarts", false},
		"no ISO":              {idle(onePod(justNow, "initContainerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]"), ""), report.Fail, "ImagePullBackOff", false},
		"never ready":         {idle(onePod(longAgo, "phase: Pending"), ""), report.Fail, "not been ready since 2024-05-01 10:00", false},
		"pod being deleted":   {idle("- metadata: {name: p, deletionTimestamp: "+justNow+"}", ""), report.Fail, "being deleted", false},
		"scaled to zero":      {idle("", oneWorkload(justNow, "0")), report.Fail, "scaled to zero", false},
		"makes no pods":       {idle("", oneWorkload(longAgo, "null")), report.Fail, "has no pod", false},
		"wrong port":          {backend{service: decode[*serviceSpec](t, "ports: [{port: 80}]"), ready: 1}, report.Fail, "no port 443", false},
		"headless":            {backend{service: headless, ready: 1}, report.Fail, "which is headless", false},
		"headless, starting":  {backend{service: headless, unready: 1}, report.Fail, "which is headless", false},
		"headless, abandoned": {backend{service: headless}, report.Fail, "The webhook is a leftover", true},
		"external name":       {backend{service: &serviceSpec{ExternalName: "example.org"}}, report.Skip, "not tested", false},
		"Service unreadable":  {backend{err: errors.New("timed out")}, report.Unknown, "timed out", false},
		"pods forbidden": {
			backend{service: selecting(t), err: forbidden("list", pods, "system")}, report.Unknown, "kubectl auth can-i list pods --namespace system", false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			state := clusterWith(t, podGuard, c.backend)
			finding := only(t, Judge(state, Target{}), report.ClusterWebhook)
			expect(t, finding, c.status, c.phrase)
			plan, err := PlanRemoval(state, []string{"guard"})
			offered := finding.Next == "gapready cluster --remove guard"
			if offered != c.removable || (err == nil) != c.removable || (len(plan) == 1) != c.removable {
				t.Errorf("removable is %v, but next is %q and the plan is %v, %v", c.removable, finding.Next, plan, err)
			}
		})
	}
}

func TestWhatAWebhookBlocks(t *testing.T) {
	for fields, c := range map[string]struct {
		status report.Status
		phrase string
	}{
		guardsPods:                             {report.Fail, "h blocks CREATE and UPDATE of pods, in every namespace"},
		guardsPods + `, failurePolicy: Ignore`: {report.Warn, "failurePolicy is Ignore"},
		`rules: []`:                            {report.Warn, "blocks nothing"},
		guardsPods + `, namespaceSelector: {}`: {report.Fail, "in every namespace"},
		guardsPods + `, namespaceSelector: {matchLabels: {inject: "yes"}}`:                              {report.Fail, "labelled inject=yes (now workers)"},
		guardsPods + `, namespaceSelector: {matchLabels: {inject: never}}`:                              {report.Fail, "(now none)"},
		guardsPods + `, namespaceSelector: {matchExpressions: [{key: inject, operator: DoesNotExist}]}`: {report.Fail, "(now default and kube-system)"},
		guardsPods + `, objectSelector: {matchLabels: {a: b}}, matchConditions: [{name: x}]`:            {report.Fail, "for objects labelled a=b, where its matchConditions hold"},
		`rules: [{operations: ["*"], apiGroups: ["*"], resources: ["*"]}]`:                              {report.Fail, "rejects every change of every resource."},
		`rules: [{operations: [CREATE], apiGroups: [x.org], resources: [users], scope: Cluster}]`:       {report.Fail, "h blocks CREATE of users.x.org\n"},
	} {
		state := clusterWith(t, "{name: h, "+callsService+", "+fields+"}", backend{})
		expect(t, only(t, Judge(state, Target{}), report.ClusterWebhook), c.status, c.phrase)
	}
}

func TestCABundle(t *testing.T) {
	for bundle, c := range map[string]struct {
		status report.Status
		phrase string
	}{
		caBundle(2030, 2020): {report.Pass, "1 ready endpoint"},
		caBundle(2020, 2024): {report.Fail, "expired at 2024-01-01"},
		"Cg==":               {report.Fail, "holds no certificate"},
		"null":               {report.Warn, "without a caBundle"},
	} {
		state := clusterWith(t, "{name: h, clientConfig: {service: {namespace: system, name: hook}, caBundle: "+bundle+"}, "+guardsPods+"}", healthy(t))
		expect(t, only(t, Judge(state, Target{}), report.ClusterWebhook), c.status, c.phrase)
	}
}

func TestURLWebhookIsListedWithoutItsPath(t *testing.T) {
	finding := only(t, Judge(clusterWith(t, urlGuard, backend{}), Target{}), report.ClusterWebhook)
	expect(t, finding, report.Skip, "calls https://example.org, which was not tested")
}

func TestSuggestedCommandReachesTheSameCluster(t *testing.T) {
	finding := only(t, Judge(clusterWith(t, podGuard, backend{}), Target{"/my config", "prod"}), report.ClusterWebhook)
	expect(t, finding, report.Fail, "gapready cluster --remove guard --kubeconfig '/my config' --context prod")
}

func TestRemovalIsRefusedAsAWhole(t *testing.T) {
	for want, alter := range map[string]func(*State){
		"url.example.org is not known to be a leftover": func(s *State) { *s = *clusterWith(t, podGuard+","+urlGuard, backend{}) },
		"it has no webhooks":                            func(s *State) { s.validating.items[0].Webhooks = nil },
		"finalizers (x.org/hold)":                       func(s *State) { s.validating.items[0].Metadata.Finalizers = []string{"x.org/hold"} },
		"no webhook configuration of that name":         func(s *State) { s.validating.items = nil },
		"permission to list mutating":                   func(s *State) { s.mutating.err = forbidden("list", mutating, "") },
		"no namespace kube-system":                      func(s *State) { s.namespaces.items = nil },
		"was not read":                                  func(s *State) { s.backends = nil },
		"no route":                                      func(s *State) { s.Unreachable = errors.New("no route") },
	} {
		state := clusterWith(t, podGuard, backend{})
		alter(state)
		state.mutating.items = configured(t, mutating, `{metadata: {name: other}, webhooks: [`+podGuard+`]}`)
		if plan, err := PlanRemoval(state, []string{"other", "guard"}); plan != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, %v; want %q", plan, err, want)
		}
	}
}

func TestPartlyLeftoverIsNotOffered(t *testing.T) {
	finding := only(t, Judge(clusterWith(t, urlGuard+","+podGuard, backend{}), Target{}), report.ClusterWebhook)
	expect(t, finding, report.Fail, "--remove will not delete it", "kubectl edit validatingwebhookconfiguration/guard")
}

func TestOneNameForBothKinds(t *testing.T) {
	state := clusterWith(t, podGuard, backend{})
	state.mutating.items = configured(t, mutating, `{metadata: {name: guard}, webhooks: [`+podGuard+`]}`)
	if plan, err := PlanRemoval(state, []string{"guard", "guard"}); err != nil || len(plan) != 2 {
		t.Errorf("both are leftovers: got %v, %v", plan, err)
	}

	state.mutating.items = configured(t, mutating, `{metadata: {name: guard}, webhooks: [`+urlGuard+`]}`)
	if _, err := PlanRemoval(state, []string{"guard"}); err == nil || !strings.Contains(err.Error(), "mutatingwebhookconfiguration/guard must stay") {
		t.Errorf("one is not a leftover: got %v", err)
	}
	expect(t, Judge(state, Target{})[0], report.Fail, "--remove validatingwebhookconfiguration/guard")
	plan, err := PlanRemoval(state, []string{"validatingwebhookconfiguration.admissionregistration.k8s.io/guard"})
	if err != nil || len(plan) != 1 || plan[0].Path != "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/guard" {
		t.Fatalf("by kind: got %v, %v", plan, err)
	}
	if saved := plan[0].Before; saved.Target != "cluster-uid" || !strings.Contains(string(saved.Content), `"kind":"ValidatingWebhookConfiguration"`) {
		t.Errorf("saved %s of %s", saved.Content, saved.Target)
	}
}
