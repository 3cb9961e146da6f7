// Package hub gives tests a registry of container images: one in memory, which can act like Harbor, or Debian's docker-registry.
package hub

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/opencontainers/go-digest"
)

// Name is the name in the certificate of every registry here. No name service knows it.
const Name = "hub.test"

// Password is that of every user. Only admin may push.
const Password = "s3cr3t"

// Options are a registry's settings. The zero value is plain HTTP, open to all.
type Options struct {
	TLS bool
	// Login is asked for at the top and for a push, and with Private for a pull too.
	Login, Private bool
	// Projects makes the registry in memory a Harbor that has only these.
	Projects []string
	// Intercept answers a request in place of the registry in memory, if it returns true.
	Intercept func(http.ResponseWriter, *http.Request) bool
	// Config is more YAML for docker-registry.
	Config string
}

// Registry is a running registry.
type Registry struct {
	// Address is its IP address and port, and Host is Name with that port.
	Address, Host string
	// CAFile is the authority of its certificate.
	CAFile string
	// Storage is docker-registry's folder.
	Storage string

	options Options
	t       testing.TB
}

func newRegistry(t testing.TB, options Options, address, caFile string) *Registry {
	return &Registry{Address: address, Host: Name + address[strings.LastIndex(address, ":"):], CAFile: caFile, options: options, t: t}
}

// InMemory starts a registry that needs no other program.
func InMemory(t testing.TB, options Options) *Registry {
	server := httptest.NewUnstartedServer(&memory{Options: options, stored: map[string]document{}})
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	var caFile string
	if options.TLS {
		var pair tls.Certificate
		pair, caFile, _ = certificate(t)
		server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
		server.StartTLS()
	} else {
		server.Start()
	}
	return newRegistry(t, options, server.Listener.Addr().String(), caFile)
}

type document struct {
	mediaType string
	data      []byte
}

type memory struct {
	Options
	lock   sync.Mutex
	stored map[string]document
}

var pathPattern = regexp.MustCompile(`^/v2/(([^/]+).*)/(manifests|blobs)/(.+)$`)

func (m *memory) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if m.Intercept != nil && m.Intercept(w, r) {
		return
	}
	w.Header().Set("Docker-Distribution-Api-Version", "registry/2.0")
	user, password, _ := r.BasicAuth()
	parts := pathPattern.FindStringSubmatch(r.URL.Path)
	writes := r.Method != http.MethodGet && r.Method != http.MethodHead
	hasProject := func(name string) bool { return m.Projects == nil || slices.Contains(m.Projects, name) }
	switch {
	case m.Projects != nil && r.URL.Path == "/api/v2.0/ping":
	case m.Login && (user != "" && password != Password || user == "" && (m.Private || parts == nil) || writes && user != "admin"),
		parts != nil && !hasProject(parts[2]):
		w.Header().Set("WWW-Authenticate", `Basic realm="hub"`)
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/v2/":
		fmt.Fprint(w, "{}")
	case m.Projects != nil && hasProject(r.URL.Query().Get("project_name")):
	case parts == nil:
		http.NotFound(w, r)
	default:
		m.serveContent(w, r, "/v2/"+parts[1]+"/"+parts[3]+"/")
	}
}

func (m *memory) serveContent(w http.ResponseWriter, r *http.Request, folder string) {
	data, _ := io.ReadAll(r.Body) // a short body gets another digest
	m.lock.Lock()
	defer m.lock.Unlock()
	found, isStored := m.stored[r.URL.Path]
	switch {
	case r.Method == http.MethodPost:
		w.Header().Set("Location", folder+"uploads/1")
		w.WriteHeader(http.StatusAccepted)
	case r.Method == http.MethodPut:
		m.stored[r.URL.Path] = document{r.Header.Get("Content-Type"), data}
		m.stored[folder+digest.FromBytes(data).String()] = m.stored[r.URL.Path]
		w.WriteHeader(http.StatusCreated)
	case r.Method == http.MethodDelete:
		delete(m.stored, r.URL.Path)
		w.WriteHeader(http.StatusAccepted)
	case !isStored:
		http.NotFound(w, r)
	default:
		w.Header().Set("Content-Type", found.mediaType)
		w.Header().Set("Content-Length", strconv.Itoa(len(found.data)))
		w.Header().Set("Docker-Content-Digest", digest.FromBytes(found.data).String())
		_, _ = w.Write(found.data) // the client may have gone
	}
}
