//go:build real

package kubespray

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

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

// serveFolder returns the address of a file server.
func serveFolder(t testing.TB, dir string) string {
	server := &httptest.Server{Listener: listen(t), Config: &http.Server{Handler: http.FileServer(http.Dir(dir))}} //nolint:gosec // a test's
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

// startRegistry runs Debian's docker-registry over plain HTTP, and returns its host.
func startRegistry(t testing.TB) string {
	listener, dir := listen(t), t.TempDir()
	host := listener.Addr().String()
	rig.Must(t, listener.Close())
	rig.Write(t, dir, map[string]string{"config.yml": fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %s}}\nhttp: {addr: %q}\n", dir, host)})
	registry := exec.Command("docker-registry", "serve", filepath.Join(dir, "config.yml"))
	rig.Must(t, registry.Start())
	t.Cleanup(func() {
		_ = registry.Process.Kill()
		_ = registry.Wait()
	})
	rig.WaitFor(t, "the registry", func() bool {
		conn, err := net.Dial("tcp", host)
		return err == nil && conn.Close() == nil
	})
	return host
}

// push puts an image without layers into a registry, as name:tag.
func push(t testing.TB, host, image string, arches ...string) {
	name, tag, _ := strings.Cut(image, ":")
	send := func(method, address, mediaType, body string) http.Header {
		request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
		rig.Must(t, err)
		request.Header.Set("Content-Type", mediaType)
		response, err := http.DefaultClient.Do(request)
		rig.Must(t, err)
		defer response.Body.Close()
		if response.StatusCode/100 != 2 {
			t.Fatalf("%s %s: %s", method, address, response.Status)
		}
		return response.Header
	}
	digest := func(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }
	const manifestType, indexType = "application/vnd.oci.image.manifest.v1+json", "application/vnd.oci.image.index.v1+json"
	repository := "http://" + host + "/v2/" + name
	var listed []string
	for _, arch := range arches {
		config := `{"architecture":"` + arch + `","os":"linux","rootfs":{"type":"layers","diff_ids":[]}}`
		upload := send(http.MethodPost, repository+"/blobs/uploads/", "", "").Get("Location")
		send(http.MethodPut, upload+"&digest="+digest(config), "application/octet-stream", config)
		manifest := fmt.Sprintf(`{"schemaVersion":2,"mediaType":%q,"config":{"mediaType":"application/vnd.oci.image.config.v1+json","digest":%q,"size":%d},"layers":[]}`,
			manifestType, digest(config), len(config))
		send(http.MethodPut, repository+"/manifests/"+digest(manifest), manifestType, manifest)
		listed = append(listed, fmt.Sprintf(`{"mediaType":%q,"digest":%q,"size":%d,"platform":{"architecture":%q,"os":"linux"}}`, manifestType, digest(manifest), len(manifest), arch))
	}
	send(http.MethodPut, repository+"/manifests/"+tag, indexType, fmt.Sprintf(`{"schemaVersion":2,"mediaType":%q,"manifests":[%s]}`, indexType, strings.Join(listed, ",")))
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
