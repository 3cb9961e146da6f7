//go:build real

package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/hub"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

// A real sshd is the node, and docker-registry has the one image that the artifact lacks.
func TestRealRegistryIsAskedFromTheNode(t *testing.T) {
	server := hub.Debian(t, hub.Options{TLS: true, Login: true})
	server.Push("kubesphere/pause", "3.9", "amd64", "arm64")
	contents := func() string {
		return server.Do(http.MethodGet, "/v2/_catalog") + server.Do(http.MethodGet, "/v2/kubesphere/pause/tags/list")
	}
	before := contents()

	in, key := version3(t), filepath.Join(t.TempDir(), "host")
	delete(in.images, pause3)
	in.set(", registry: [node1]", "")
	in.set("address: 127.0.0.1,", "address: 127.0.0.1, port: 2225, user: ops,")
	in.set("skipTLSVerify: true", "certsPath: "+filepath.Dir(server.CAFile))
	in.set("hub.test", fmt.Sprintf("%q", server.Host))
	in.config += "  dns: {nodeEtcHosts: 127.0.0.1 " + hub.Name + "}\n"
	in.packed()

	rig.Run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
	node := rig.SSHNode{Root: t.TempDir(), Address: "127.0.0.1:2225", Log: filepath.Join(t.TempDir(), "log")}
	node.Write(t, rig.Logins{HostKey: rig.Run(t, "cat", key), Password: hub.Password}, ubuntu("22.04.3"))
	node.Boot(t)
	rig.Write(t, in.dir, map[string]string{".ssh/known_hosts": "[127.0.0.1]:2225 " + rig.Run(t, "cat", key+".pub")})

	gapready := func(args ...string) rig.Result {
		command := exec.Command(rig.Binary(t), args...)
		command.Dir, command.Env = in.bundle, append(os.Environ(), "HOME="+in.dir)
		result := rig.Try(t, command)
		if strings.Contains(result.Stdout+result.Stderr, hub.Password) {
			t.Fatalf("the password is shown:\n%s%s", result.Stdout, result.Stderr)
		}
		return result
	}
	expect := func(want string, flags ...string) {
		t.Helper()
		result := gapready(slices.Concat([]string{"check", "--format", "json", "--state-dir", in.state}, flags)...)
		var checked report.Report
		if err := json.Unmarshal([]byte(result.Stdout), &checked); err != nil {
			t.Fatal(result.Stderr, err)
		}
		var found []string
		for _, finding := range checked.Findings {
			if finding.ID == report.Registry || finding.ID == report.ContainerImages {
				found = append(found, strings.TrimSpace(fmt.Sprint(finding.Status, " ", finding.ID, " ", finding.Subject)))
			}
		}
		if got := strings.Join(found, ", "); got != want {
			t.Errorf("got %q, want %q:\n%s", got, want, result.Stdout)
		}
	}
	expect("pass container-images, fail registry pull")
	rig.Write(t, node.Root, map[string]string{server.CAFile[1:]: rig.Run(t, "cat", server.CAFile)})
	expect("pass container-images, pass registry")

	gapready("facts", ".", "-o", "../site.json")
	if site := rig.Run(t, "cat", filepath.Join(in.bundle, "../site.json")); strings.Contains(site, hub.Password) {
		t.Error("the site file has the password")
	}
	expect("pass container-images, pass registry", "--facts", "../site.json")
	in.set("username: admin", "username: other")
	in.write(map[string]string{"config.yaml": in.config})
	expect("pass container-images, skip registry push, skip registry pull", "--facts", "../site.json")

	if after := contents(); after != before {
		t.Errorf("the registry had %s, and now has %s", before, after)
	}
}
