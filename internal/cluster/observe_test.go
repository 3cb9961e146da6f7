package cluster

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

// These tests give the answers that a real API server cannot be made to give. The real tests cover the usual ones.

func kubeconfig(t *testing.T, server, user string) string {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{"config": fmt.Sprintf(`
current-context: test
clusters: [{name: test, cluster: {server: %q, insecure-skip-tls-verify: true}}]
users: [{name: test, user: {%s}}]
contexts: [{name: test, context: {cluster: test, user: test, namespace: home}}, {name: lost, context: {cluster: gone}}]
`, server, user)})
	return filepath.Join(dir, "config")
}

func serve(t *testing.T, user string, handler http.HandlerFunc) *Client {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // spare connections end in mid-handshake
	server.StartTLS()
	t.Cleanup(server.Close)
	client, err := Connect(Target{Kubeconfig: kubeconfig(t, server.URL, cmp.Or(user, "token: hunter2"))})
	rig.Must(t, err)
	return client
}

// answers serves JSON by path, a version, and a bare 404 for the rest.
func answers(byPath map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, known := byPath[r.URL.Path]
		switch {
		case known:
			_, _ = io.WriteString(w, body)
		case r.URL.Path == "/version":
			_, _ = io.WriteString(w, `{"gitVersion": "v1.15.5"}`)
		default:
			http.NotFound(w, r)
		}
	}
}

func TestConnectNamesWhatIsWrong(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("KUBECONFIG", missing)
	config := kubeconfig(t, "https://127.0.0.1:1", "")
	broken := filepath.Join(t.TempDir(), "broken")
	rig.Must(t, os.WriteFile(broken, []byte("a: b: c"), 0o600))
	for target, want := range map[Target]string{
		{}:                    "no kubeconfig in " + missing,
		{Kubeconfig: missing}: "cannot read the kubeconfig " + missing + ": no such file",
		{Kubeconfig: broken}:  "cannot read the kubeconfig " + broken,
		{config, "other"}:     `has no context "other"`,
		{config, "lost"}:      `has no cluster "gone"`,
	} {
		if _, err := Connect(target); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", target, err, want)
		}
	}
	t.Setenv("KUBECONFIG", missing+":"+kubeconfig(t, "https://me:hunter2@127.0.0.1:1/k8s/", ""))
	if client, err := Connect(Target{}); err != nil || client.Server() != "https://127.0.0.1:1/k8s" || client.Namespace != "home" {
		t.Errorf("from KUBECONFIG: got %+v, %v", client, err)
	}
}

func TestOddServerIsNeverReady(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"not that of a Kubernetes API server": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"cannot list namespaces: the answer":  func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"gitVersion": "v1"}`) },
		"404 Not Found":                       answers(nil),
		"does not accept":                     func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "hunter2", http.StatusUnauthorized) },
		"502 Bad Gateway":                     func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "hunter2", http.StatusBadGateway) },
		"302 Found":                           func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
	} {
		findings := Judge(serve(t, "", handler).Observe(t.Context(), knownReleases()), Target{})
		text := fmt.Sprint(findings)
		if report.VerdictOf(findings) != report.Incomplete || strings.Contains(text, " pass ") || !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("want only unknowns, with %q: %s", want, text)
		}
	}
}

func TestSilentServerTimesOut(t *testing.T) {
	client := serve(t, "", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	client.timeout = 200 * time.Millisecond
	if err := client.Observe(t.Context(), nil).Unreachable; err == nil || !strings.Contains(err.Error(), "no answer within 200ms") {
		t.Errorf("got %v", err)
	}
}

func TestCredentialPlugin(t *testing.T) {
	plugin := func(mode, script string) string {
		return fmt.Sprintf("exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: %s, command: sh, args: [-c, %q]}", mode, script)
	}
	const credential = `echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "hunter2"}}'`
	for user, want := range map[string]string{
		plugin("IfAvailable", credential): "<nil>",
		plugin("Always", credential):      "cannot support interactive mode",
		plugin("Never", "echo hunter2"):   "no valid ExecCredential",
	} {
		client := serve(t, user, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") == "Bearer hunter2" {
				answers(nil)(w, r)
			}
		})
		if got := fmt.Sprint(client.greet(t.Context(), &State{})); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %s, want %s", user, got, want)
		}
	}
}

func TestOldServerAndABare404(t *testing.T) {
	client := serve(t, "", answers(map[string]string{
		namespaces.path(""):         `{"kind": "NamespaceList", "items": [{"metadata": {"name": "kube-system"}}]}`,
		mutating.beta().path(""):    `{"kind": "MutatingWebhookConfigurationList"}`,
		definitions.beta().path(""): `{"kind": "CustomResourceDefinitionList", "items": null}`,
		validating.beta().path(""): `{"kind": "ValidatingWebhookConfigurationList", "items": [{"metadata": {"name": "guard"},
			"webhooks": [{"name": "h", "clientConfig": {"service": {"namespace": "system", "name": "hook"}}}]}]}`,
	}))
	state := client.Observe(t.Context(), nil)
	expect(t, only(t, Judge(state, Target{}), report.ClusterWebhook), report.Unknown, "guard calls", "cannot get services in namespace system")
	if plan, err := PlanRemoval(state, []string{"guard"}); err == nil {
		t.Errorf("a 404 that names no Service justified %v", plan)
	}
}

func TestEveryShapeOfEndpoints(t *testing.T) {
	sliced := func(endpoints string) string {
		return `{"kind": "EndpointSliceList", "items": [{"endpoints": ` + endpoints + `}]}`
	}
	const addresses = `{"kind": "Endpoints", "subsets": [{"addresses": [{}], "notReadyAddresses": [{}, {}]}]}`
	for _, c := range []struct {
		slices, endpoints string
		ready, unready    int
	}{
		{sliced("null"), addresses, 0, 0},
		{sliced(`[{}, {"conditions": {"ready": true}}, {"conditions": {"ready": false}}]`), "", 2, 1},
		{`{"kind": "EndpointSliceList"}`, addresses, 1, 2},
		{"", addresses, 1, 2},
		{"", `{"kind": "Endpoints"}`, 0, 0},
	} {
		byPath := map[string]string{endpoints.path("system") + "/hook": c.endpoints}
		if c.slices != "" {
			byPath[endpointSlices.path("system")] = c.slices
		}
		ready, unready, err := serve(t, "", answers(byPath)).countEndpoints(t.Context(), hookService)
		if ready != c.ready || unready != c.unready || err != nil {
			t.Errorf("%+v: got %d, %d, %v", c, ready, unready, err)
		}
	}
}

func TestBusyServerIsAskedAgain(t *testing.T) {
	var calls atomic.Int32
	client := serve(t, "", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", "Wed, 01 May 2024 12:00:00 GMT")
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		answers(nil)(w, r)
	})
	var state State
	if err := client.greet(t.Context(), &state); err != nil || calls.Load() != 2 || stamp(state.now) != "2024-05-01 12:00 UTC" {
		t.Errorf("got %v after %d calls, at %s", err, calls.Load(), state.now)
	}
}

func TestSecretIsAskedForAsMetadataOnly(t *testing.T) {
	secret := answers(map[string]string{
		"/api/v1":                        `{"kind": "APIResourceList", "resources": [{"name": "secrets", "kind": "Secret", "namespaced": true}]}`,
		"/api/v1/namespaces/n/secrets/s": `{"kind": "PartialObjectMetadata", "metadata": {"annotations": {"` + lastApplied + `": "hunter2"}}}`,
	})
	client := serve(t, "", func(w http.ResponseWriter, r *http.Request) {
		if accept := r.Header.Get("Accept"); strings.Contains(r.URL.Path, "secrets") && accept != metadataOnly {
			t.Errorf("asked for %s", accept)
		}
		secret(w, r)
	})
	seen := client.release(t.Context(), Release{Namespace: "n", Objects: []Object{{APIVersion: "v1", Kind: "Secret", Name: "s"}}}).sightings[0]
	if kept, _ := json.Marshal(seen.existing); seen.existing == nil || strings.Contains(string(kept), "hunter2") {
		t.Errorf("kept %s, %v", kept, seen.err)
	}
}

func TestOnlyWebhookConfigurationsAreWritten(t *testing.T) {
	client := serve(t, "", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("sent %s %s", r.Method, r.URL) })
	collection := validating.path("")
	for _, path := range []string{"/api/v1/namespaces/default", collection, collection + "/", collection + "/..", collection + "/a/b"} {
		if client.Delete(t.Context(), path, "uid", "1") == nil || client.Create(t.Context(), path, []byte("{}")) == nil {
			t.Errorf("%s was not refused", path)
		}
	}
}

func TestAllAnswersTogetherHaveALimit(t *testing.T) {
	padding := strings.Repeat(" ", 400<<10)
	for name, answer := range map[string]string{
		"every list is large": `{"kind": "NamespaceList"}` + padding,
		"pages without end":   `{"kind": "NamespaceList", "metadata": {"continue": "more"}}` + padding[:50<<10],
	} {
		client := serve(t, "", func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/version" {
				answers(nil)(w, r)
				return
			}
			_, _ = io.WriteString(w, answer)
		})
		client.limit = 1 << 20
		s := client.Observe(t.Context(), nil)
		err := errors.Join(s.namespaces.err, s.apiServices.err, s.definitions.err, s.validating.err, s.mutating.err, s.policies.err, s.revisions.err)
		if !errors.Is(err, textfile.ErrTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
