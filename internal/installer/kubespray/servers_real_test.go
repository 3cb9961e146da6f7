//go:build real

package kubespray

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"testing"

	"github.com/gapready/gapready/internal/dev/hub"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/osdetect"
)

// serverAddress is that of the site's servers. It is no loopback address, for which runtimes have rules of their own.
const serverAddress = "10.77.0.1"

// listen returns a listener on serverAddress, which it gives to the tests' own network namespace.
func listen(t testing.TB) net.Listener {
	rig.Run(t, "ip", "address", "replace", serverAddress+"/32", "dev", "lo")
	listener, err := net.Listen("tcp", serverAddress+":0")
	rig.Must(t, err)
	return listener
}

// serve returns the host and port of a server on serverAddress.
func serve(t testing.TB, handler http.Handler) string {
	server := &httptest.Server{Listener: listen(t), Config: &http.Server{Handler: handler}} //nolint:gosec // a test's
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// onSite returns the host under which a registry answers on serverAddress.
func onSite(t testing.TB, registry *hub.Registry) string {
	return serve(t, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: registry.Address}))
}

// debianNode returns the facts of a node on which Kubespray can install.
func debianNode(name, arch, address string) *facts.Node {
	return &facts.Node{
		Name: name, OS: osdetect.Release{ID: "debian", Name: "Debian", Series: "12", Release: "12.5", VersionID: "12", Codename: "bookworm", Family: osdetect.Debian, Arch: arch},
		System: facts.System{
			Prerequisites: &facts.Prerequisites{Kernel: "6.1.0-18", Has: map[string]bool{"ping": true}},
			State: &facts.NodeState{
				Hostname: name, CPUs: 2, MemoryKiB: 4 << 20, Systemd: true, NameServers: []string{"10.77.0.53"},
				Interfaces: []facts.Interface{{Name: "eth0", Addresses: []netip.Prefix{netip.MustParsePrefix(address + "/24")}}},
				Routes:     []facts.Route{{To: netip.MustParsePrefix("0.0.0.0/0"), Interface: "eth0"}},
			},
		},
	}
}
