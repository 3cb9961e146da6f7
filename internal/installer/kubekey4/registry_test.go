package kubekey4

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
)

func TestHowTheNodesReachTheRegistry(t *testing.T) {
	type registry = installer.Registry
	tools := t.TempDir()
	rig.Write(t, tools, map[string]string{"curl": ""})
	rig.Must(t, os.Chmod(filepath.Join(tools, "curl"), 0o755))
	t.Setenv("PATH", tools)
	tests := []struct {
		name  string
		yaml  string
		holds func(registry) bool
	}{
		{"insecure is HTTP only", "cri: {registry: {insecure_registries: [hub.test]}}", func(r registry) bool { return r.Pull.PlainHTTP && !r.Pull.EitherScheme }},
		{"the wanted version is kept", "cri: {containerd_version: v1.7.13}", func(r registry) bool { return r.KeepsRunningRuntime && r.KeptVersion == "1.7.13" }},
		{"a policy rewrites its config", "cri: {containerd_version: v1.7.13, containerd: {config_policy: merge}}", func(r registry) bool { return !r.KeepsRunningRuntime }},
		{"name of a host", "image_registry: {auth: {registry: 'node2:5000'}}", func(r registry) bool { return r.Pull.Address == "192.0.2.2" }},
		{"virtual address", "image_registry: {ha_vip: 192.0.2.9}", func(r registry) bool { return r.Pull.Address == "192.0.2.9" }},
		{"projects are created", "{}", func(r registry) bool { return r.CreatesProjects }},
		{"Harbor's API is on another port", "image_registry: {auth: {registry: 'hub.test:8443'}}", func(r registry) bool { return !r.CreatesProjects }},
		{"that port is set", "image_registry: {https_port: 8443, auth: {registry: 'hub.test:8443'}}", func(r registry) bool { return r.CreatesProjects }},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := planOf(t, set(test.yaml)).Registries[0]; !test.holds(got) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestAKubeSphereChartInTheBundleIsRead(t *testing.T) {
	plan := planOf(t, func(s *site) { s.files["ks-core-1.0.0.tgz"] = "<html>" })
	if last := plan.Findings[len(plan.Findings)-1]; last.Subject != "kubesphere" {
		t.Errorf("got %+v", plan.Findings)
	}
}
