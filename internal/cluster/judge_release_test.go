package cluster

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/report"
)

var web = Release{Name: "web", Namespace: "default"}

// withHistory has revisions of web with those statuses, the newest first, all an hour old.
func withHistory(t *testing.T, statuses ...string) *State {
	state := emptyCluster(t)
	for i, status := range statuses {
		number := len(statuses) - i
		state.revisions.items = append(state.revisions.items, revision{
			release: web.Name, namespace: web.Namespace, secret: fmt.Sprint("web.v", number),
			number: number, status: status, written: state.now.Add(-time.Hour),
		})
	}
	return state
}

// lastOfRelease is the finding that says most, since those about the named release follow the one about all.
func lastOfRelease(state *State) report.Finding {
	findings := judge{State: state, Target: Target{Context: "prod"}}.helmReleaseFindings()
	return findings[len(findings)-1]
}

func TestHistory(t *testing.T) {
	elsewhere := Release{Name: "web", Namespace: "workers", rendered: true}
	optional := Release{Name: "devops", Namespace: "argocd", Component: "DevOps"}
	for name, c := range map[string]struct {
		history []string
		release Release
		status  report.Status
		phrase  string
	}{
		"none named":        {[]string{"pending-install"}, optional, report.Fail, "kubectl delete secret web.v1 --namespace default --context prod"},
		"named":             {[]string{"pending-rollback", deployed}, web, report.Fail, "kubectl delete secret web.v2"},
		"another named":     {[]string{"pending-install"}, elsewhere, report.Warn, "pending-install since 2024-05-01 11:00"},
		"a known one named": {[]string{"pending-install"}, Release{Name: "devops"}, report.Fail, "neither install nor upgrade"},
		"uninstalling":      {[]string{uninstalling}, web, report.Fail, "helm uninstall web --namespace default --kube-context prod"},
		"overtaken":         {[]string{deployed, "pending-upgrade"}, optional, report.Pass, "1 Helm release, none pending"},
		"failed":            {[]string{"failed"}, web, report.Warn, "`helm install` will refuse the name"},
		"deployed":          {[]string{deployed}, web, report.Pass, "use `helm upgrade`"},
	} {
		t.Run(name, func(t *testing.T) {
			state := withHistory(t, c.history...)
			state.releases = []releaseState{{Release: c.release}}
			expect(t, lastOfRelease(state), c.status, c.phrase)
		})
	}
}

func TestNextLeavesAHelmThatMayBeRunningAlone(t *testing.T) {
	state := withHistory(t, "pending-install")
	state.revisions.items[0].written = state.now
	expect(t, lastOfRelease(state), report.Fail, "\nhelm history web")
}

func TestOnlyADeniedHistoryLeavesTheVerdictAlone(t *testing.T) {
	state := emptyCluster(t)
	state.revisions.err = forbidden("list", secrets, "")
	expect(t, lastOfRelease(state), report.Skip, "permission to list secrets")
	state.revisions.err = errors.New("timed out")
	expect(t, lastOfRelease(state), report.Unknown, "timed out")
}

func TestUpgradeBase(t *testing.T) {
	for want, histories := range map[int][][]string{
		0: {nil, {"pending-install"}, {uninstalled, "superseded"}},
		1: {{"failed"}, {"failed", deployed}, {"pending-upgrade", deployed}},
		2: {{deployed, "superseded"}, {"failed", "failed"}},
	} {
		for _, statuses := range histories {
			base, found := upgradeBase(withHistory(t, statuses...).revisions.items)
			if found != (want > 0) || (found && base.number != want) {
				t.Errorf("%v: got %d, %v", statuses, base.number, found)
			}
		}
	}
}

func TestKindsOfAChart(t *testing.T) {
	gadget := Object{APIVersion: "x.org/v2", Kind: "Gadget", Name: "g"}
	hook := Object{APIVersion: "x.org/v2", Kind: "Gadget", Name: "g", HookEvents: []string{"post-install"}}
	template := Object{Defines: []string{"x.org/v2/Gadget"}}
	early := Object{Defines: template.Defines, InCRDFolder: true}
	for name, c := range map[string]struct {
		seen   sighting
		crd    Object
		status report.Status
		phrase string
	}{
		"served":             {sighting{Object: gadget, resource: "gadgets"}, Object{}, report.Pass, ""},
		"in another version": {sighting{Object: gadget, resource: "gadgets", otherVersion: "x.org/v1"}, Object{}, report.Fail, "serves that kind as x.org/v1"},
		"removed":            {sighting{Object: Object{APIVersion: "policy/v1beta1", Kind: "PodSecurityPolicy"}}, Object{}, report.Fail, "no such kind"},
		"crds/ not shown":    {sighting{Object: gadget}, Object{}, report.Warn, "unless the chart's crds/"},
		"not in crds/":       {sighting{Object: gadget}, Object{InCRDFolder: true}, report.Fail, "neither the cluster nor"},
		"in crds/":           {sighting{Object: gadget}, early, report.Pass, ""},
		"an older CRD":       {sighting{Object: gadget, resource: "gadgets", otherVersion: "x.org/v1"}, early, report.Fail, "does not update a CRD"},
		"defined too late":   {sighting{Object: gadget}, template, report.Fail, "cannot create the CRD in time"},
		"a hook can wait":    {sighting{Object: hook}, template, report.Pass, ""},
	} {
		t.Run(name, func(t *testing.T) {
			state := emptyCluster(t)
			state.releases = []releaseState{{Release: Release{Name: "web", Objects: []Object{c.crd}}, sightings: []sighting{c.seen}}}
			expect(t, lastOfRelease(state), c.status, c.phrase)
		})
	}
}

func TestNamespacesOfAChart(t *testing.T) {
	for namespace, want := range map[string]report.Status{"own": report.Pass, "workers": report.Pass, "made": report.Pass, "absent": report.Fail} {
		state := emptyCluster(t)
		state.releases = []releaseState{{
			Release:   Release{Name: "web", Namespace: "own", Objects: []Object{{Kind: "Namespace", Name: "made"}}},
			sightings: []sighting{{Object: Object{Namespace: namespace}, resource: "pods"}},
		}}
		expect(t, lastOfRelease(state), want)
	}
}

func TestStoredObjectsRefusesWhatIsNoRelease(t *testing.T) {
	for _, record := range []string{"", "not base64", "aHVudGVyMg==", "H4sIAAAA"} {
		if objects, err := storedObjects([]byte(record)); err == nil {
			t.Errorf("%q gave %v", record, objects)
		}
	}
}
