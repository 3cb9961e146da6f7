package kubekey3

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// validConfig has node1 on this machine, so that kk would be run on one of its hosts.
const validConfig = `apiVersion: kubekey.kubesphere.io/v1alpha2
kind: Cluster
metadata: {name: sample}
spec:
  hosts:
  - {name: node1, address: 127.0.0.1, internalAddress: 192.0.2.1, password: "s3cr3t"}
  - {name: node2, address: 192.0.2.2}
  - {name: node3, address: 192.0.2.3}
  roleGroups: {etcd: [node1], control-plane: [node1], worker: ["node[1:2]"], registry: [node3]}
  kubernetes: {version: v1.28.8, containerManager: containerd}
  registry:
    privateRegistry: hub.test
    auths: {hub.test: {username: admin, password: "s3cr3t", skipTLSVerify: true}}
`

// site is a bundle with a valid config, which a test edits before it asks for the plan.
type site struct {
	testing.TB
	release, config string
	files           map[string]string
	nodes           []*facts.Node
	// checksums is kk's own table. Without it, kk has none that can be read.
	checksums map[string]map[string]map[string]string
	probe     bool
}

type edit func(*site)

func replace(old, text string) edit {
	return func(s *site) {
		if !strings.Contains(s.config, old) {
			s.Fatalf("the config has no %q", old)
		}
		s.config = strings.ReplaceAll(s.config, old, text)
	}
}

// add gives the config's spec one more key.
func add(line string) edit { return func(s *site) { s.config += "  " + line + "\n" } }

func onRelease(release string) edit { return func(s *site) { s.release = release } }

func withFile(name, text string) edit { return func(s *site) { s.files[name] = text } }

func probing(s *site) { s.probe = true }

func all(edits ...edit) edit {
	return func(s *site) {
		for _, edit := range edits {
			edit(s)
		}
	}
}

var (
	onDocker   = replace("containerManager: containerd", "containerManager: docker")
	withHarbor = replace("    privateRegistry", "    type: harbor\n    privateRegistry")
)

func planOf(t testing.TB, edit edit) *installer.Plan {
	t.Helper()
	s := &site{TB: t, release: "v3.1.12", config: validConfig, files: map[string]string{}}
	for _, name := range []string{"node1", "node2", "node3"} {
		s.nodes = append(s.nodes, &facts.Node{Name: name, Remote: true, OS: osdetect.Release{ID: "ubuntu", VersionID: "22.04", Family: osdetect.Debian, Arch: "amd64"}})
	}
	edit(s)
	top := t.TempDir()
	rig.Write(t, top, map[string]string{"kk": s.program(), "config.yaml": s.config})
	rig.Write(t, top, s.files)
	profiles := manifests.Builtin()
	profile := profiles[slices.IndexFunc(profiles, func(m *manifests.Manifest) bool { return m.Name == "kubekey-3" })]
	kk, err := Open(t.Context(), installer.Request{Profile: profile, Top: top, Deep: true, Probe: s.probe, Meter: rig.NoMeter})
	rig.Must(t, err)
	t.Cleanup(kk.Close)
	plan, err := kk.Plan(t.Context(), s.nodes)
	rig.Must(t, err)
	if shown := fmt.Sprint(plan.Findings, plan.Needs, plan.Steps); strings.Contains(shown, "s3cr3t") {
		t.Errorf("the plan shows a password: %s", shown)
	}
	return plan
}

// program has only the strings that tell which kk it is.
func (s *site) program() string {
	text := rig.EmptyProgram + s.release + "\x00"
	for _, release := range releases {
		if release.name == s.release {
			text += release.commit + "\x00"
		}
	}
	if s.checksums != nil {
		first, _ := json.Marshal(s.checksums["kubeadm"])
		rest, _ := json.Marshal(s.checksums)
		text += `{"kubeadm": ` + string(first) + "," + string(rest[1:]) + "more text"
	}
	return text
}

// finding is what the tests compare of a report.Finding.
type finding struct {
	ID      report.ID
	Status  report.Status
	Subject string
}

// findingsOf leaves out that the stand-in for kk has no checksums.
func findingsOf(plan *installer.Plan) (findings []finding) {
	for _, f := range plan.Findings {
		if f.Subject != "checksums" {
			findings = append(findings, finding{f.ID, f.Status, f.Subject})
		}
	}
	return findings
}
