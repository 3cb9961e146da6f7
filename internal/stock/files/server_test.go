package files

import (
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/secret"
	_ "github.com/gapready/gapready/internal/dev/offline"
	"github.com/gapready/gapready/internal/need"
)

const servedProgram = "\x7fELF kubeadm"

func serveFile(w http.ResponseWriter, r *http.Request) {
	_, password, _ := r.BasicAuth()
	switch name := r.URL.Path; {
	case name == "/good", name == "/private" && password == "secret":
		fmt.Fprint(w, servedProgram)
	case name == "/private":
		w.WriteHeader(http.StatusUnauthorized)
	case name == "/short":
		fmt.Fprint(w, servedProgram[:6])
	case name == "/page":
		fmt.Fprint(w, "<html>Please log in")
	case name == "/moved":
		http.Redirect(w, r, "/good", http.StatusFound)
	case name == "/outside":
		http.Redirect(w, r, "https://github.com/good", http.StatusFound)
	case name == "/broken":
		w.WriteHeader(http.StatusNotImplemented)
	case name != "/empty":
		http.NotFound(w, r)
	}
}

func TestServer(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(serveFile))
	defer plain.Close()
	secure := httptest.NewTLSServer(http.HandlerFunc(serveFile))
	defer secure.Close()
	down := httptest.NewServer(nil)
	down.Close()
	sum := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(servedProgram)))
	full := Server{Probe: true, Deep: true}
	login := map[string]secret.Text{plain.URL + "/private": secret.Text(strings.Replace(plain.URL, "//", "//me:secret@", 1) + "/private")}
	for _, test := range []struct {
		name, at, checksum string
		server             Server
		state              need.State
		cause              need.Cause
	}{
		{"the right file", plain.URL + "/good", sum, full, need.Present, ""},
		{"a SHA-512 checksum", plain.URL + "/good", fmt.Sprintf("sha512:%X", sha512.Sum512([]byte(servedProgram))), full, need.Present, ""},
		{"a checksum in another file", plain.URL + "/good", "sha256:http://files/sums", full, need.Unchecked, need.Unreadable},
		{"no such file", plain.URL + "/none", sum, full, need.Missing, need.Absent},
		{"cut short", plain.URL + "/short", sum, full, need.Missing, need.WrongChecksum},
		{"a web page, and no checksum", plain.URL + "/page", "", full, need.Missing, need.Damaged},
		{"empty, and no checksum", plain.URL + "/empty", "", full, need.Missing, need.Damaged},
		{"a redirect on the server", plain.URL + "/moved", sum, full, need.Present, ""},
		{"a redirect to the internet", plain.URL + "/outside", sum, full, need.Missing, need.OnInternet},
		{"a public host", "https://dl.k8s.io/good", sum, full, need.Missing, need.OnInternet},
		{"no login", plain.URL + "/private", sum, full, need.Missing, need.Absent},
		{"a login", plain.URL + "/private", sum, Server{Probe: true, Deep: true, Addresses: login}, need.Present, ""},
		{"a server error", plain.URL + "/broken", sum, full, need.Unchecked, need.Unreadable},
		{"a server that is down", down.URL + "/good", sum, full, need.Unchecked, need.Unreadable},
		{"an unknown certificate", secure.URL + "/good", sum, full, need.Unchecked, need.Unreadable},
		{"any certificate allowed", secure.URL + "/good", sum, Server{Probe: true, Deep: true, SkipVerify: true}, need.Present, ""},
		{"not probed", plain.URL + "/none", sum, Server{Deep: true}, need.Unchecked, need.NotAsked},
		{"not hashed", plain.URL + "/short", sum, Server{Probe: true}, need.Unchecked, need.NotHashed},
		{"not hashed, and absent", plain.URL + "/none", sum, Server{Probe: true}, need.Missing, need.Absent},
		{"a path is for another place", "/srv/good", sum, full, "", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			wanted := need.Need{Kind: need.File, At: test.at, Checksum: test.checksum}
			for _, gap := range test.server.Compare(t.Context(), []need.Need{wanted, wanted}) {
				if gap.State != test.state || gap.Cause != test.cause {
					t.Errorf("got %s, %s (%s), want %s, %s", gap.State, gap.Cause, gap.Detail, test.state, test.cause)
				}
			}
		})
	}
}

func TestCache(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "kubeadm"), []byte(servedProgram), 0o600); err != nil {
		t.Fatal(err)
	}
	sum := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(servedProgram)))
	cache := Cache{Deep: true, Paths: map[string]string{"a": dir + "/kubeadm", "b": dir + "/kubelet", "c": dir}}
	for _, test := range []struct {
		name, at, checksum string
		state              need.State
		cause              need.Cause
	}{
		{"the right file", "a", sum, need.Present, ""},
		{"another version", "a", "sha256:00", need.Missing, need.WrongChecksum},
		{"no such file", "b", sum, need.Missing, need.Absent},
		{"a folder", "c", sum, need.Unchecked, need.Unreadable},
		{"not cached", "d", sum, "", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			gap := cache.Compare(t.Context(), []need.Need{{Kind: need.File, At: test.at, Checksum: test.checksum}})[0]
			if gap.State != test.state || gap.Cause != test.cause {
				t.Errorf("got %s, %s (%s), want %s, %s", gap.State, gap.Cause, gap.Detail, test.state, test.cause)
			}
		})
	}
}
