package cli_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// checkIn runs the program itself, since Go reads the proxies and the authorities from the environment only once.
func (s *site) checkIn(environment []string, repo string, exit int, want string) {
	s.Helper()
	s.source("deb [trusted=yes] " + repo + " ./")
	command := exec.Command(rig.Binary(s), "check", s.bundle, "--root", s.root, "--arch", "amd64", "--repo", repo, "--format", "json", "--ignore", "config")
	command.Env = environment
	output, _ := command.CombinedOutput() // the exit code is compared below
	if got := command.ProcessState.ExitCode(); got != exit || !strings.Contains(string(output), want) {
		s.Errorf("exit %d; want %d and %q in:\n%s", got, exit, want, output)
	}
}

// proxy answers for every host with the site's files, and counts the requests.
func (s *site) proxy() (environment []string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		s.server.Config.Handler.ServeHTTP(w, r)
	}))
	s.Cleanup(server.Close)
	return []string{"http_proxy=" + server.URL}, requests
}

func TestARepositoryOverHTTPS(t *testing.T) {
	s := newSite(t, kubesprayOnUbuntu)
	server := httptest.NewTLSServer(s.server.Config.Handler)
	defer server.Close()
	s.checkIn([]string{}, server.URL+"/repo", 3, "certificate")

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	rig.Write(t, s.dir, map[string]string{"ca.pem": string(authority)})
	s.checkIn([]string{"SSL_CERT_FILE=" + s.dir + "/ca.pem"}, server.URL+"/repo", 0, "20 to install")
}

func TestARepositoryBehindAProxy(t *testing.T) {
	s := newSite(t, kubesprayOnUbuntu)
	environment, _ := s.proxy()
	s.checkIn(environment, "http://repo.test/repo", 0, "20 to install")
}

func TestARepositoryThatRedirectsToTheInternetFails(t *testing.T) {
	for _, redirected := range []string{"*", "*.deb"} {
		s := newSite(t, kubesprayOnUbuntu)
		// Were the redirect followed, it would end at this proxy.
		environment, requests := s.proxy()
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			target := s.server.URL
			if matches, _ := path.Match(redirected, path.Base(r.URL.Path)); matches {
				target = "http://archive.ubuntu.com"
			}
			http.Redirect(w, r, target+r.URL.Path, http.StatusFound)
		}))
		defer front.Close()
		s.checkIn(environment, front.URL+"/repo", 1, "redirects to archive.ubuntu.com")
		if requests.Load() > 0 {
			t.Errorf("the redirect of %s was followed", redirected)
		}
	}
}
