package hub

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

var listeningPattern = regexp.MustCompile(`listening on (127\.0\.0\.1:\d+)`)

// Debian starts docker-registry. With Login it wants one for everything, and lets admin do anything.
func Debian(t testing.TB, options Options) *Registry {
	folder := t.TempDir()
	storage := filepath.Join(folder, "storage")
	config := "version: 0.1\nhttp:\n  addr: 127.0.0.1:0\n"
	var caFile, keyFile string
	if options.TLS {
		_, caFile, keyFile = certificate(t)
		config += fmt.Sprintf("  tls: {certificate: %q, key: %q}\n", caFile, keyFile)
	}
	if options.Login {
		logins := filepath.Join(folder, "htpasswd")
		rig.Run(t, "htpasswd", "-cbB", "-C", "4", logins, "admin", Password)
		config += fmt.Sprintf("auth: {htpasswd: {realm: hub, path: %q}}\n", logins)
	}
	config += fmt.Sprintf("storage:\n  filesystem: {rootdirectory: %q}\n  delete: {enabled: true}\n%s\n", storage, options.Config)
	rig.Write(t, folder, map[string]string{"config.yml": config})
	server := exec.CommandContext(t.Context(), "docker-registry", "serve", filepath.Join(folder, "config.yml"))
	logged, err := server.StderrPipe()
	rig.Must(t, err)
	rig.Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test has killed it
	var last string
	for lines := bufio.NewScanner(logged); lines.Scan(); last = lines.Text() {
		if found := listeningPattern.FindStringSubmatch(lines.Text()); found != nil {
			go io.Copy(io.Discard, logged) //nolint:errcheck // the pipe only has to stay empty
			started := newRegistry(t, options, found[1], caFile)
			started.Storage = storage
			return started
		}
	}
	t.Fatalf("docker-registry did not start: %s", last)
	return nil
}
