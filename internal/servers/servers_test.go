package servers

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/dev/hub"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
)

// summary is "accepted", or "denied [a] absent []".
func summary(answer facts.ServerAnswer) string {
	if answer.Outcome == facts.ProjectsRefused {
		return fmt.Sprintf("denied %v absent %v", answer.Denied, answer.Absent)
	}
	return string(answer.Outcome)
}

// validAccess knows the registry's name and its authority, and may push.
func validAccess(server *hub.Registry) installer.Access {
	return installer.Access{Address: "127.0.0.1", CAFiles: []string{server.CAFile}, User: "admin", Password: hub.Password}
}

// askAsNode sends the questions through JSON, as the controller does.
func askAsNode(t *testing.T, plan *installer.Plan, gaps []need.Gap, runtimes ...facts.Runtime) facts.ServerAnswer {
	t.Helper()
	sent, err := json.Marshal(QuestionsFor(plan, gaps, nil, nil)["node1"])
	rig.Must(t, err)
	var questions Questions
	rig.Must(t, json.Unmarshal(sent, &questions))
	answers := questions.Ask(t.Context(), func(context.Context) []facts.Runtime { return runtimes })
	if len(answers) != 1 || strings.Contains(fmt.Sprint(answers), hub.Password) {
		t.Fatalf("got %v", answers)
	}
	return answers[0]
}

func pulling(registry installer.Registry, names ...string) *installer.Plan {
	registry.Nodes = []string{"node1"}
	plan := &installer.Plan{Registries: []installer.Registry{registry}}
	for _, name := range names {
		plan.Needs = append(plan.Needs, need.Need{Kind: need.Image, At: name})
	}
	return plan
}

type accessTest struct {
	name       string
	options    hub.Options
	edit       func(*installer.Access)
	push, pull string
}

var secured = hub.Options{TLS: true, Login: true, Private: true}

// accessTests hold for docker-registry too.
var accessTests = []accessTest{
	{"valid", secured, func(*installer.Access) {}, "accepted", "accepted"},
	{"name is unknown", secured, func(a *installer.Access) { a.Address = "" }, "unknown-name", "unknown-name"},
	{"port is closed", secured, func(a *installer.Access) { a.Address = "127.0.0.2" }, "down", "down"},
	{"authority is unknown", secured, func(a *installer.Access) { a.CAFiles = nil }, "unknown-ca", "unknown-ca"},
	{"certificate is not verified", secured, func(a *installer.Access) { a.CAFiles, a.SkipVerify = nil, true }, "accepted", "accepted"},
	{"authority is in Docker's folder", secured, func(a *installer.Access) { a.CertFolders, a.CAFiles = []string{filepath.Dir(a.CAFiles[0])}, nil }, "accepted", "accepted"},
	{"authority's file is absent", secured, func(a *installer.Access) { a.CAFiles[0] += ".gone" }, "bad-certificate-file", "bad-certificate-file"},
	{"wrong password", secured, func(a *installer.Access) { a.Password = "wrong" }, "login-refused", "login-refused"},
	{"no login", secured, func(a *installer.Access) { a.User, a.Password = "", "" }, "denied [a b] absent []", "denied [a b] absent []"},
	{"HTTP to HTTPS", secured, func(a *installer.Access) { a.PlainHTTP = true }, "speaks-https", "speaks-https"},
	{"HTTPS to HTTP", hub.Options{}, func(a *installer.Access) { a.CAFiles = nil }, "speaks-http", "speaks-http"},
	{"HTTP to HTTP", hub.Options{}, func(a *installer.Access) { a.CAFiles, a.PlainHTTP = nil, true }, "accepted", "accepted"},
	{"either scheme to HTTP", hub.Options{}, func(a *installer.Access) { a.CAFiles, a.EitherScheme = nil, true }, "accepted", "accepted"},
	{"either scheme still verifies", secured, func(a *installer.Access) { a.CAFiles, a.EitherScheme = nil, true }, "unknown-ca", "unknown-ca"},
}

func (test accessTest) run(t *testing.T, server *hub.Registry) {
	access := validAccess(server)
	test.edit(&access)
	names := []string{server.Host + "/a/one:1", server.Host + "/a/two:1", server.Host + "/b/three:1"}
	registry := installer.Registry{Host: server.Host, Push: access, Pull: access, Pushed: names}
	if got := TestPush(t.Context(), registry); summary(got) != test.push {
		t.Errorf("push: got %s (%s), want %s", summary(got), got.Cause, test.push)
	}
	if got := askAsNode(t, pulling(registry, names...), nil); summary(got) != test.pull {
		t.Errorf("pull: got %s (%s), want %s", summary(got), got.Cause, test.pull)
	}
}

func TestPushAndPull(t *testing.T) {
	same := func(*installer.Access) {}
	answering := func(handler http.HandlerFunc, method string) hub.Options {
		return hub.Options{TLS: true, Intercept: func(w http.ResponseWriter, r *http.Request) bool {
			if method == "" || r.Method == method {
				handler(w, r)
			}
			return method == "" || r.Method == method
		}}
	}
	uploadsTo := func(address string) hub.Options {
		return answering(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", address)
			w.WriteHeader(http.StatusAccepted)
		}, http.MethodPost)
	}
	tests := append([]accessTest{
		{"login may only pull", secured, func(a *installer.Access) { a.User = "reader" }, "denied [a b] absent []", "accepted"},
		{"public projects need no login", hub.Options{TLS: true, Login: true}, func(a *installer.Access) { a.User = "" }, "denied [a b] absent []", "accepted"},
		{"Harbor has the projects", hub.Options{TLS: true, Login: true, Projects: []string{"a", "b"}}, same, "accepted", "accepted"},
		{"Harbor lacks a project", hub.Options{TLS: true, Login: true, Projects: []string{"a"}}, same, "denied [] absent [b]", "denied [b] absent []"},
		{"Harbor lacks one project and denies another", hub.Options{TLS: true, Login: true, Projects: []string{"a"}},
			func(a *installer.Access) { a.User = "reader" }, "denied [a] absent [b]", "denied [b] absent []"},
		{"web page", answering(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }, ""), same, "not-a-registry", "not-a-registry"},
		{"redirect to the internet", answering(http.RedirectHandler("https://quay.io/v2/", http.StatusFound).ServeHTTP, ""), same, "internet", "internet"},
		{"uploads go to an address that is down", uploadsTo("https://127.0.0.1:1/upload"), same, "down", "accepted"},
	}, accessTests...)
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { test.run(t, hub.InMemory(t, test.options)) })
	}
}

func TestACertificateForAnotherName(t *testing.T) {
	server := hub.InMemory(t, secured)
	host := "other" + server.Host
	if got := askAsNode(t, pulling(installer.Registry{Host: host, Pull: validAccess(server)}, host+"/a/b:1"), nil); got.Outcome != facts.BadCertificate {
		t.Errorf("got %v", got)
	}
}

func TestTheLoginThatDockerStored(t *testing.T) {
	server, home := hub.InMemory(t, secured), t.TempDir()
	t.Setenv("HOME", home)
	login := base64.StdEncoding.EncodeToString([]byte("reader:" + hub.Password))
	rig.Write(t, home, map[string]string{".docker/config.json": fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, server.Host, login)})
	for isRead, want := range map[bool]facts.Outcome{true: facts.Accepted, false: facts.ProjectsRefused} {
		access := installer.Access{Address: "127.0.0.1", SkipVerify: true, StoredLogin: isRead}
		if got := askAsNode(t, pulling(installer.Registry{Host: server.Host, Pull: access}, server.Host+"/a/b:1"), nil); got.Outcome != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestCertificatesThatTheInstallerCopies(t *testing.T) {
	server := hub.InMemory(t, secured)
	access := validAccess(server)
	access.Copied = true
	question := QuestionsFor(pulling(installer.Registry{Host: server.Host, Pull: access}, server.Host+"/a/b:1"), nil, nil, nil)["node1"].Pulls[0]
	if got := question.ask(t.Context(), nil); got.Outcome != facts.Accepted || len(question.Registry.Pull.CAFiles) > 0 {
		t.Errorf("got %v with the files %v", got, question.Registry.Pull.CAFiles)
	}
}

func TestARunningRuntimeKeepsItsOwnSettings(t *testing.T) {
	server, plain := hub.InMemory(t, hub.Options{TLS: true}), hub.InMemory(t, hub.Options{})
	certs := func(name, text string) []string {
		folder := t.TempDir()
		rig.Write(t, folder, map[string]string{name: text})
		return []string{folder}
	}
	pem, err := os.ReadFile(server.CAFile)
	rig.Must(t, err)
	authority := string(pem)
	containerd := func(edit func(*facts.Runtime)) facts.Runtime {
		runtime := facts.Runtime{Name: "containerd", Version: "1.6.4", Running: true, ConfigFile: "/etc/runtime"}
		edit(&runtime)
		return runtime
	}
	docker := func(edit func(*facts.Runtime)) facts.Runtime {
		runtime := containerd(edit)
		runtime.Name = "docker"
		return runtime
	}
	hostsFile := func(text string) facts.Runtime {
		return containerd(func(r *facts.Runtime) { r.CertFolders = certs(server.Host+"/hosts.toml", text) })
	}
	unchanged := func(*facts.Runtime) {}
	tests := []struct {
		name        string
		runtime     facts.Runtime
		keptVersion string
		want        facts.Outcome
	}{
		{"containerd with no settings", containerd(unchanged), "", facts.UnknownCA},
		{"stopped", containerd(func(r *facts.Runtime) { r.Running = false }), "", facts.Accepted},
		{"version that is replaced", containerd(unchanged), "1.7.13", facts.Accepted},
		{"version that is kept", containerd(unchanged), "1.6.4", facts.UnknownCA},
		{"unread settings", containerd(func(r *facts.Runtime) { r.Unread = "no" }), "", facts.NotTested},
		{"ca_file", containerd(func(r *facts.Runtime) {
			r.Registries = map[string]facts.RuntimeRegistry{server.Host: {CAFile: server.CAFile}}
		}), "", facts.Accepted},
		{"skip_verify of another host", containerd(func(r *facts.Runtime) { r.Registries = map[string]facts.RuntimeRegistry{"x": {SkipVerify: true}} }), "", facts.UnknownCA},
		{"plain HTTP endpoint", containerd(func(r *facts.Runtime) { r.Mirrors = map[string][]string{server.Host: {"http://" + server.Host}} }), "", facts.SpeaksHTTPS},
		{"mirror for any host", containerd(func(r *facts.Runtime) { r.Mirrors = map[string][]string{"*": {"http://" + plain.Address}} }), "", facts.Accepted},
		{"config_path with ca.crt", containerd(func(r *facts.Runtime) { r.CertFolders = certs(server.Host+"/ca.crt", authority) }), "", facts.Accepted},
		{"hosts.toml with a ca", hostsFile(fmt.Sprintf("ca = [%q]", server.CAFile)), "", facts.Accepted},
		{"hosts.toml with skip_verify", hostsFile(fmt.Sprintf("[host.%q]\nskip_verify = true", "https://"+server.Host)), "", facts.Accepted},
		{"hosts.toml for pushing only", hostsFile(fmt.Sprintf("[host.%q]\nskip_verify = true\ncapabilities = ['push']", "https://"+server.Host)), "", facts.UnknownCA},
		{"hosts.toml that is no TOML", hostsFile("[host"), "", facts.NotTested},
		{"Docker with no settings", docker(unchanged), "", facts.UnknownCA},
		{"Docker's insecure-registries", docker(func(r *facts.Runtime) { r.Insecure = []string{server.Host} }), "", facts.Accepted},
		{"Docker's certs.d", docker(func(r *facts.Runtime) { r.CertFolders = certs(server.Host+"/ca.crt", authority) }), "", facts.Accepted},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			registry := installer.Registry{
				Host: server.Host, Pull: installer.Access{Address: "127.0.0.1", SkipVerify: true},
				Runtime: test.runtime.Name, KeepsRunningRuntime: true, KeptVersion: test.keptVersion,
			}
			got := askAsNode(t, pulling(registry, server.Host+"/a/b:1"), nil, test.runtime)
			if got.Outcome != test.want || got.Outcome == facts.UnknownCA && got.RuntimeConfig != "/etc/runtime" {
				t.Errorf("got %+v, want %s", got, test.want)
			}
		})
	}
	mirror := installer.Registry{Host: plain.Address, MirrorOf: []string{"docker.io"}, Runtime: "containerd", KeepsRunningRuntime: true}
	if got := askAsNode(t, pulling(mirror, "calico/node:1"), nil, containerd(unchanged)); got.Outcome != facts.LeadsToInternet {
		t.Errorf("a runtime without the planned mirror: got %+v", got)
	}
}

func TestWhichHostsGoThroughAProxy(t *testing.T) {
	for noProxy, want := range map[string]bool{"": true, "other.lan": true, "localhost,.lan": false, "hub.lan": false} {
		if got := isProxied(&facts.Proxy{NoProxy: noProxy}, "hub.lan:5000"); got != want {
			t.Errorf("NO_PROXY=%s: got %t", noProxy, got)
		}
	}
}

func TestFileServers(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status := map[string]int{"/kubelet": 200, "/private": 401, "/denied": 403, "/moved": 302}[r.URL.Path]
		if _, password, _ := r.BasicAuth(); password == hub.Password {
			status = http.StatusOK
		}
		w.Header().Set("Location", "https://github.com/kubelet")
		w.WriteHeader(cmp.Or(status, http.StatusNotFound))
	})
	plain, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	defer plain.Close()
	defer secure.Close()
	addresses := map[string]secret.Text{plain.URL + "/locked": secret.Text(strings.Replace(plain.URL, "//", "//u:"+hub.Password+"@", 1) + "/locked")}
	tests := []struct {
		name, at   string
		state      need.State
		skipVerify bool
		want       facts.Outcome
	}{
		{"valid", plain.URL + "/kubelet", need.Present, false, facts.Accepted},
		{"gets its password", plain.URL + "/locked", need.Present, false, facts.Accepted},
		{"wants a password", plain.URL + "/private", need.Present, false, facts.LoginRefused},
		{"denies the node", plain.URL + "/denied", need.Present, false, facts.RequestFailed},
		{"has the file only for the controller", plain.URL + "/other", need.Present, false, facts.RequestFailed},
		{"has the file for nobody", plain.URL + "/other", need.Missing, false, facts.Accepted},
		{"sends the node to the internet", plain.URL + "/moved", need.Present, false, facts.LeadsToInternet},
		{"authority is unknown", secure.URL + "/kubelet", need.Present, false, facts.UnknownCA},
		{"certificate is not verified", secure.URL + "/kubelet", need.Present, true, facts.Accepted},
		{"port is closed", "http://127.0.0.1:1/kubelet", need.Present, false, facts.ServerDown},
		{"name is unknown", "http://" + hub.Name + "/kubelet", need.Present, false, facts.UnknownName},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			gaps := []need.Gap{{Need: need.Need{Kind: need.File, At: test.at, Nodes: []string{"node1"}}, State: test.state}}
			if got := askAsNode(t, &installer.Plan{Downloads: installer.Downloads{SkipVerify: test.skipVerify, Addresses: addresses}}, gaps); got.Outcome != test.want {
				t.Errorf("got %+v, want %s", got, test.want)
			}
		})
	}
}

func TestWhatIsNotAsked(t *testing.T) {
	plans := map[string]*installer.Plan{
		"yet to be installed":    pulling(installer.Registry{Host: "hub.lan", Installed: true}, "hub.lan/a/b:1"),
		"public":                 pulling(installer.Registry{Host: "quay.io"}, "quay.io/a/b:1"),
		"mirror that has no use": pulling(installer.Registry{Host: "hub.lan", MirrorOf: []string{"quay.io"}}, "a/b:1"),
	}
	public := []need.Gap{{Need: need.Need{Kind: need.File, At: "https://github.com/a", Nodes: []string{"node1"}}}}
	for name, plan := range plans {
		if questions := QuestionsFor(plan, public, nil, nil); len(questions) > 0 {
			t.Errorf("%s: got %v", name, questions)
		}
	}
}
