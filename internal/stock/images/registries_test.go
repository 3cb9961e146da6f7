package images

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/dev/hub"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
)

// outcome is "present", "missing damaged" and the like.
func outcome(gap need.Gap) string {
	return strings.TrimSpace(string(gap.State) + " " + string(gap.Cause))
}

func lookUp(t *testing.T, name, arch string, registries ...installer.Registry) need.Gap {
	return Registries(registries, true).Compare(t.Context(), []need.Need{{Kind: need.Image, At: name, Arch: arch}})[0]
}

func expect(t *testing.T, gap need.Gap, want string) {
	t.Helper()
	if outcome(gap) != want {
		t.Errorf("%s for %s: got %s (%s), want %s", gap.At, gap.Arch, outcome(gap), gap.Detail, want)
	}
}

// testFollowsAListToItsBlobs is run on both kinds of registry.
func testFollowsAListToItsBlobs(t *testing.T, server *hub.Registry) {
	server.Push("a/list", "1", "amd64", "arm64")
	single := server.Push("a/single", "1", "arm64")
	server.Do(http.MethodDelete, "/v2/a/no-manifest/manifests/"+server.Push("a/no-manifest", "1", "amd64", "arm64")["amd64"].Manifest.String())
	server.Do(http.MethodDelete, "/v2/a/no-layer/blobs/"+server.Push("a/no-layer", "1", "amd64", "arm64")["arm64"].Layer.String())
	server.Do(http.MethodDelete, "/v2/a/no-config/blobs/"+server.Push("a/no-config", "1", "amd64")["amd64"].Config.String())
	tests := []struct{ name, image, arch, want string }{
		{"list", "a/list:1", "amd64", "present"},
		{"list for other arches", "a/list:1", "s390x", "missing wrong-arch"},
		{"other tag", "a/list:2", "amd64", "missing absent"},
		{"other repository", "a/none:1", "amd64", "missing absent"},
		{"one manifest", "a/single:1", "arm64", "present"},
		{"one manifest for another arch", "a/single:1", "amd64", "missing wrong-arch"},
		{"digest", "a/single@" + single["arm64"].Manifest.String(), "arm64", "present"},
		{"manifest is gone", "a/no-manifest:1", "amd64", "missing damaged"},
		{"manifest of another arch is gone", "a/no-manifest:1", "arm64", "present"},
		{"layer is gone", "a/no-layer:1", "arm64", "missing damaged"},
		{"layer of another arch is gone", "a/no-layer:1", "amd64", "present"},
		{"config is gone", "a/no-config:1", "amd64", "missing damaged"},
		{"two slashes", "a//list:1", "amd64", "missing absent"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			expect(t, lookUp(t, server.Address+"/"+test.image, test.arch, installer.Registry{Host: server.Address}), test.want)
		})
	}
}

func TestFollowsAListToItsBlobs(t *testing.T) {
	testFollowsAListToItsBlobs(t, hub.InMemory(t, hub.Options{}))
}

func TestWhichRegistryIsAsked(t *testing.T) {
	var requests atomic.Int32
	server := hub.InMemory(t, hub.Options{Intercept: func(http.ResponseWriter, *http.Request) bool { requests.Add(1); return false }})
	server.Push("hub/calico/node", "1", "amd64")
	own := server.Address + "/hub/calico/node:1"
	mirror := installer.Registry{Host: server.Address, MirrorOf: []string{"docker.io"}, Prefix: "hub"}
	tests := []struct {
		name, image string
		registries  []installer.Registry
		want        string
		isAsked     bool
	}{
		{"mirror", "calico/node:1", []installer.Registry{mirror}, "present", true},
		{"mirror without it", "calico/cni:1", []installer.Registry{mirror}, "missing absent", true},
		{"second mirror", "calico/node:1", []installer.Registry{{Host: "127.0.0.1:1", MirrorOf: mirror.MirrorOf}, mirror}, "present", true},
		{"mirror of another host", "quay.io/calico/node:1", []installer.Registry{mirror}, "missing on-internet", false},
		{"public host", "quay.io/calico/node:1", []installer.Registry{{Host: "quay.io"}}, "missing on-internet", false},
		{"yet to be installed", own, []installer.Registry{{Host: server.Address, Installed: true}}, "missing absent", false},
		{"host without an entry", own, nil, "unchecked unreadable", false},
		{"closed port", "127.0.0.1:1/a/b:1", []installer.Registry{{Host: "127.0.0.1:1"}}, "unchecked unreadable", false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			requests.Store(0)
			expect(t, lookUp(t, test.image, "amd64", test.registries...), test.want)
			if requests.Load() > 0 != test.isAsked {
				t.Errorf("the registry got %d requests", requests.Load())
			}
		})
	}
	requests.Store(0)
	gaps := Registries([]installer.Registry{mirror}, false).Compare(t.Context(), []need.Need{{Kind: need.Image, At: own}, {Kind: need.File, At: own}})
	if outcome(gaps[0]) != "unchecked not-asked" || gaps[1].State != "" || requests.Load() > 0 {
		t.Errorf("without probe: %v after %d requests", gaps, requests.Load())
	}
}

func TestAServerThatIsNoRegistry(t *testing.T) {
	page := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Welcome</html>") }
	tests := map[string]http.HandlerFunc{
		"web page":          page,
		"empty page":        func(http.ResponseWriter, *http.Request) {},
		"JSON for any path": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"code": 401}`) },
		"no page at all":    http.NotFound,
		"redirect to log in": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/login" {
				http.Redirect(w, r, "/login", http.StatusFound)
			}
		},
	}
	for name, handler := range tests {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(handler)
			defer server.Close()
			host := server.Listener.Addr().String()
			gap := lookUp(t, host+"/a/b:1", "amd64", installer.Registry{Host: host})
			if gap.State != need.Unchecked || gap.Detail != ErrNotRegistry.Error() {
				t.Errorf("got %s: %s", outcome(gap), gap.Detail)
			}
		})
	}
}

func TestABusyRegistryIsAskedAgain(t *testing.T) {
	tests := []struct {
		name          string
		status, times int32
		want          string
	}{
		{"429 twice", http.StatusTooManyRequests, 2, "present"},
		{"503 once", http.StatusServiceUnavailable, 1, "present"},
		{"500", http.StatusInternalServerError, 1, "unchecked unreadable"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var left atomic.Int32
			server := hub.InMemory(t, hub.Options{Intercept: func(w http.ResponseWriter, r *http.Request) bool {
				isBusy := strings.Contains(r.URL.Path, "/manifests/") && left.Add(-1) >= 0
				if isBusy {
					w.WriteHeader(int(test.status))
				}
				return isBusy
			}})
			server.Push("a/b", "1", "amd64")
			left.Store(test.times)
			expect(t, lookUp(t, server.Address+"/a/b:1", "amd64", installer.Registry{Host: server.Address}), test.want)
		})
	}
}

func TestBlobsInObjectStorage(t *testing.T) {
	var gotLogin, onlyGET atomic.Bool
	origin := hub.InMemory(t, hub.Options{Intercept: func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("signature") && r.Header.Get("Authorization") != "" {
			gotLogin.Store(true)
		}
		if onlyGET.Load() && r.Method != http.MethodGet {
			w.WriteHeader(http.StatusForbidden)
			return true
		}
		return false
	}})
	origin.Push("a/b", "1", "amd64")
	tests := []struct {
		name, storage string
		onlyGET       bool
		want          string
	}{
		{"on site", origin.Address, false, "present"},
		{"signed for GET only", origin.Address, true, "present"},
		{"on the internet", "storage.googleapis.com", false, "missing on-internet"},
		{"down", "127.0.0.1:1", false, "unchecked unreadable"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var redirects atomic.Bool
			server := hub.InMemory(t, hub.Options{Login: true, Private: true, Intercept: func(w http.ResponseWriter, r *http.Request) bool {
				isBlob := redirects.Load() && strings.Contains(r.URL.Path, "/blobs/")
				if isBlob {
					http.Redirect(w, r, "http://"+test.storage+r.URL.Path+"?signature=t0ken", http.StatusTemporaryRedirect)
				}
				return isBlob
			}})
			server.Push("a/b", "1", "amd64")
			redirects.Store(true)
			onlyGET.Store(test.onlyGET)
			login := installer.Access{PlainHTTP: true, User: "reader", Password: hub.Password}
			gap := lookUp(t, server.Address+"/a/b:1", "amd64", installer.Registry{Host: server.Address, Pull: login})
			expect(t, gap, test.want)
			if gotLogin.Load() || strings.Contains(gap.Detail, "t0ken") {
				t.Errorf("the storage got the login: %t; the detail is %q", gotLogin.Load(), gap.Detail)
			}
		})
	}
}

func TestEachServerHasADeadline(t *testing.T) {
	tests := map[string]func(http.ResponseWriter, *http.Request){
		"silent": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"trickling": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "1000000")
			for ; r.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
				fmt.Fprint(w, " ")
				w.(http.Flusher).Flush()
			}
		},
		"busy for good": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		},
	}
	for name, stall := range tests {
		t.Run(name, func(t *testing.T) {
			server := hub.InMemory(t, hub.Options{Intercept: func(w http.ResponseWriter, r *http.Request) bool {
				if r.URL.Path != "/v2/" {
					stall(w, r)
				}
				return r.URL.Path != "/v2/"
			}})
			needs := slices.Repeat([]need.Need{{Kind: need.Image, At: server.Address + "/a/b:1"}}, 500)
			for _, gap := range (registryPlace{[]installer.Registry{{Host: server.Address}}, true, 300 * time.Millisecond}).Compare(t.Context(), needs) {
				if gap.State != need.Unchecked || gap.Detail != ErrTimeout.Error() {
					t.Fatalf("got %s: %s", outcome(gap), gap.Detail)
				}
			}
		})
	}
}

func TestAPasswordIsSentOnlyAsTheConfigAllows(t *testing.T) {
	var gotLogin atomic.Bool
	server := hub.InMemory(t, hub.Options{TLS: true, Login: true, Intercept: func(_ http.ResponseWriter, r *http.Request) bool {
		if user, _, _ := r.BasicAuth(); user == "reader" {
			gotLogin.Store(true)
		}
		return false
	}})
	server.Push("a/b", "1", "amd64")
	verifying := installer.Access{User: "reader", Password: hub.Password}
	expect(t, lookUp(t, server.Address+"/a/b:1", "amd64", installer.Registry{Host: server.Address, Pull: verifying}), "present")
	if gotLogin.Load() {
		t.Error("the password went to a server whose certificate is not trusted")
	}
}
