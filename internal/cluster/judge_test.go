package cluster

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

// The judging is tested at noon. Times in these tests are either a minute or two hours earlier.
const (
	justNow = `"2024-05-01T11:59:00Z"`
	longAgo = `"2024-05-01T10:00:00Z"`
)

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	rig.Must(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

func emptyCluster(t *testing.T) *State {
	state := &State{now: time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC), backends: map[serviceName]backend{}}
	state.namespaces.items = decode[[]namespace](t, `
- metadata: {name: default}
- metadata: {name: kube-system, uid: cluster-uid}
- metadata: {name: workers, labels: {inject: "yes"}}`)
	return state
}

func forbidden(verb string, r resource, namespace string) error {
	return &accessError{verb, r, namespace, &refusal{code: http.StatusForbidden, Kind: "Status", Message: "forbidden for viewer"}}
}

// only returns the one finding of a check.
func only(t *testing.T, findings []report.Finding, id report.ID) report.Finding {
	t.Helper()
	found := slices.DeleteFunc(slices.Clone(findings), func(f report.Finding) bool { return f.ID != id })
	if len(found) != 1 {
		t.Fatalf("want one %s finding, got %+v", id, found)
	}
	return finished(found[0])
}

// finished is the finding as a report shows it, with its commands spelled.
func finished(finding report.Finding) report.Finding {
	r := report.Report{Findings: []report.Finding{finding}}
	r.Spell = func(command report.Command, _ report.Machine) string {
		return "gapready " + words.Command(command.Args...)
	}
	r.Finish(nil)
	return r.Findings[0]
}

// expect wants the status, and each phrase somewhere in the summary, the evidence or the next command.
func expect(t *testing.T, finding report.Finding, status report.Status, phrases ...string) {
	t.Helper()
	finding = finished(finding)
	text := fmt.Sprintf("%s\n%s\n%s", finding.Summary, strings.Join(finding.Evidence, "\n"), finding.Next)
	if finding.Status != status {
		t.Errorf("got %s, want %s:\n%s", finding.Status, status, text)
	}
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

func TestEmptyClusterPasses(t *testing.T) {
	findings := Judge(emptyCluster(t), Target{})
	expect(t, only(t, findings, report.ClusterWebhook), report.Pass, "no admission")
	expect(t, only(t, findings, report.ClusterAPIService), report.Pass, "no aggregated")
	expect(t, only(t, findings, report.ClusterNamespace), report.Pass, "3 namespaces")
}

func TestUnreachableLeavesEveryCheckUnknown(t *testing.T) {
	findings := Judge(&State{server: "https://a", Unreachable: errors.New("refused")}, Target{Context: "a b"})
	expect(t, only(t, findings, report.ClusterWebhook), report.Unknown, "Cannot read the cluster at https://a: refused.", "kubectl version --context 'a b'")
	for _, id := range []report.ID{
		report.AdmissionPolicy, report.ClusterAPIService, report.ClusterCRD, report.ClusterNamespace, report.HelmOwnership, report.HelmRelease,
	} {
		expect(t, only(t, findings, id), report.Unknown)
	}
}

func TestForbiddenListNamesThePermission(t *testing.T) {
	for _, c := range []struct {
		resource resource
		id       report.ID
		field    func(*State) *error
	}{
		{validating, report.ClusterWebhook, func(s *State) *error { return &s.validating.err }},
		{mutating, report.ClusterWebhook, func(s *State) *error { return &s.mutating.err }},
		{definitions, report.ClusterWebhook, func(s *State) *error { return &s.definitions.err }},
		{definitions, report.ClusterCRD, func(s *State) *error { return &s.definitions.err }},
		{apiServices, report.ClusterAPIService, func(s *State) *error { return &s.apiServices.err }},
		{namespaces, report.ClusterNamespace, func(s *State) *error { return &s.namespaces.err }},
	} {
		state := emptyCluster(t)
		*c.field(state) = forbidden("list", c.resource, "")
		expect(t, only(t, Judge(state, Target{}), c.id), report.Unknown,
			"permission to list "+c.resource.String(), "kubectl auth can-i list "+c.resource.String(), "forbidden for viewer")
	}
}

func TestAPIService(t *testing.T) {
	const down = `[{type: Available, status: "False", reason: MissingEndpoints, message: no addresses}]`
	for name, c := range map[string]struct {
		conditions string
		backend    backend
		status     report.Status
		phrases    []string
	}{
		"available": {`[{type: Available, status: "True"}]`, healthy(t), report.Pass, []string{"1 aggregated API"}},
		"leftover":  {down, backend{}, report.Fail, []string{"v1.metrics", "MissingEndpoints: no addresses", "leftover"}},
		"starting":  {down, backend{service: selecting(t), unready: 1}, report.Warn, []string{"not ready yet"}},
		"deaf":      {down, healthy(t), report.Fail, []string{"1 ready endpoint"}},
		"untold":    {`[]`, healthy(t), report.Unknown, nil},
	} {
		t.Run(name, func(t *testing.T) {
			state := emptyCluster(t)
			state.backends[hookService] = c.backend
			state.apiServices.items = decode[[]apiService](t, `
- metadata: {name: v1.apps}
- metadata: {name: v1.metrics}
  spec: {service: {namespace: system, name: hook}}
  status: {conditions: `+c.conditions+`}`)
			expect(t, only(t, Judge(state, Target{}), report.ClusterAPIService), c.status, c.phrases...)
		})
	}
}

func TestTerminatingNamespace(t *testing.T) {
	const held = `{type: NamespaceFinalizersRemaining, status: "True", message: example.org/hold in 1}, {type: NamespaceDeletionContentFailure, status: "False"}`
	for name, c := range map[string]struct {
		since, conditions string
		release           Release
		status            report.Status
		phrase            string
	}{
		"going":              {justNow, held, Release{}, report.Warn, "example.org/hold in 1"},
		"held":               {longAgo, held, Release{}, report.Fail, "stuck in Terminating since 2024-05-01 10:00 UTC"},
		"failing":            {justNow, `{type: NamespaceDeletionDiscoveryFailure, status: "True", message: metrics}`, Release{}, report.Fail, "Failure: metrics"},
		"no cause":           {longAgo, "", Release{}, report.Fail, "finalizers: kubernetes"},
		"needed":             {justNow, "", Release{Name: "a", Namespace: "old"}, report.Fail, "Nothing can be created"},
		"needed by an extra": {justNow, "", Release{Name: "a", Namespace: "old", Component: "A"}, report.Warn, "terminating"},
	} {
		t.Run(name, func(t *testing.T) {
			state := emptyCluster(t)
			state.releases = []releaseState{{Release: c.release}}
			state.namespaces.items = decode[[]namespace](t,
				`[{metadata: {name: old, deletionTimestamp: `+c.since+`}, spec: {finalizers: [kubernetes]}, status: {conditions: [`+c.conditions+`]}}]`)
			expect(t, only(t, Judge(state, Target{}), report.ClusterNamespace), c.status, c.phrase)
		})
	}
}

func TestConversionWebhook(t *testing.T) {
	client := hookClient
	crd := func(name, versions, conversion string) string {
		return fmt.Sprintf("- {metadata: {name: %s}, spec: {versions: %s, conversion: %s}}\n", name, versions, conversion)
	}
	current := "{webhook: {clientConfig: " + client + "}}"
	for name, c := range map[string]struct {
		crds    string
		backend backend
		status  report.Status
		phrase  string
	}{
		"gone":        {crd("a", "[{}, {}]", current), backend{}, report.Fail, "CRD a calls Service system/hook, which does not exist"},
		"v1beta1":     {crd("a", "[{}, {}]", "{webhookClientConfig: "+client+"}"), backend{}, report.Fail, "does not exist"},
		"one version": {crd("a", "[{}]", current), backend{}, report.Warn, "only one version"},
		"shared":      {crd("a", "[{}]", current) + crd("b", "[{}, {}]", current) + crd("c", "[{}]", current), backend{}, report.Fail, "CRDs: a, b, c"},
		"healthy":     {crd("a", "[{}, {}]", current), healthy(t), report.Pass, "1 ready endpoint"},
		"none":        {crd("a", "[{}, {}]", "{strategy: None}"), backend{}, report.Pass, "no admission or conversion"},
	} {
		t.Run(name, func(t *testing.T) {
			state := emptyCluster(t)
			state.definitions.items, state.backends[hookService] = decode[[]definition](t, c.crds), c.backend
			finding := only(t, Judge(state, Target{}), report.ClusterWebhook)
			expect(t, finding, c.status, c.phrase)
			if strings.Contains(finding.Next, "--remove") {
				t.Errorf("offers %s", finding.Next)
			}
		})
	}
}

func TestDefinition(t *testing.T) {
	const clash = `{type: NamesAccepted, status: "False", reason: KindConflict, message: in use}`
	for crd, c := range map[string]struct {
		status report.Status
		phrase string
	}{
		"metadata: {name: a}": {report.Pass, "1 CRD, none terminating"},
		"metadata: {name: a, deletionTimestamp: " + justNow + ", finalizers: [" + cleanupFinalizer + "]}": {report.Fail, "kubectl get a --all-namespaces"},
		"metadata: {name: a, deletionTimestamp: " + longAgo + ", finalizers: [x.org/hold]}":               {report.Fail, "own finalizers: x.org/hold"},
		"status: {conditions: [" + clash + "]}":                                                           {report.Fail, "KindConflict: in use"},
		"status: {conditions: [" + clash + `, {type: Established, status: "True"}]}`:                      {report.Pass, "1 CRD"},
	} {
		state := emptyCluster(t)
		state.definitions.items = decode[[]definition](t, "- "+crd)
		expect(t, only(t, Judge(state, Target{}), report.ClusterCRD), c.status, c.phrase)
	}
}

func TestWhatIsUnchecked(t *testing.T) {
	unserved := []sighting{{Object: Object{APIVersion: "x.org/v1", Kind: "Gadget"}}}
	for want, alter := range map[string]func(*State){
		"":                       func(*State) {},
		"cluster.helm-ownership": func(s *State) { s.releases = nil },
		"cluster.helm-release":   func(s *State) { s.revisions.err = forbidden("list", secrets, "") },
		"cluster.admission-policy cluster.namespace": func(s *State) {
			s.policies.err = forbidden("list", resource{}, "")
			s.namespaces.err = errors.New("timed out")
		},
		"cluster.webhook cluster.helm-release": func(s *State) {
			s.validating = clusterWith(t, urlGuard, backend{}).validating
			s.releases[0].sightings = unserved
		},
		"cluster.helm-ownership cluster.helm-ownership": func(s *State) {
			s.releases = []releaseState{{Release: knownReleases()[0], sightings: []sighting{taken(t, "")}}}
			s.releases[0].setting.err = forbidden("get", resource{}, "")
		},
	} {
		state := emptyCluster(t)
		state.releases = []releaseState{{Release: Release{Name: "web", rendered: true}}}
		alter(state)
		r := report.Report{Findings: Judge(state, Target{}), Strict: true}
		r.Finish(nil)
		var ids []string
		for _, entry := range r.Unchecked {
			ids = append(ids, string(entry.ID))
		}
		if got := strings.Join(ids, " "); got != want || (r.Verdict == report.Ready) != (want == "") {
			t.Errorf("got %q and %s, want %q", got, r.Verdict, want)
		}
	}
}
