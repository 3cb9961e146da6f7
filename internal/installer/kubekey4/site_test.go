package kubekey4

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey4/kktest"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// site is a bundle with a valid config for three nodes, which a test edits before it asks for the plan.
type site struct {
	testing.TB
	top               string
	program           kk
	config, inventory playbook.Vars
	// work has the files of the work folder, and files the others of the bundle.
	work, files map[string]string
	workFolder  string
	// packed puts the work folder's files into an artifact instead.
	packed bool
	nodes  []*facts.Node
}

type edit func(*site)

func (s *site) yaml(text string) (vars playbook.Vars) {
	rig.Must(s, yaml.Unmarshal([]byte(text), &vars))
	return vars
}

// set lays YAML over the config's spec.
func set(text string) edit {
	return func(s *site) { s.config = playbook.Merge(s.config, s.yaml(text)) }
}

func inInventory(text string) edit {
	return func(s *site) { s.inventory = playbook.Merge(s.inventory, s.yaml(text)) }
}

func onRelease(release string) edit { return func(s *site) { s.program.release = release } }

// inKK replaces a text in one of kk's embedded files.
func inKK(name, old, text string) edit {
	return func(s *site) {
		if !strings.Contains(s.program.files[name], old) {
			s.Fatalf("%s has no %q", name, old)
		}
		s.program.files[name] = strings.Replace(s.program.files[name], old, text, 1)
	}
}

func inWork(name, text string) edit { return func(s *site) { s.work[name] = text } }

func packed(s *site) { s.packed = true }

func all(edits ...edit) edit {
	return func(s *site) {
		for _, edit := range edits {
			edit(s)
		}
	}
}

func withImages(names ...string) edit {
	return func(s *site) { maps.Copy(s.work, kktest.Store(names...)) }
}

// addNode adds a host, and the node that it is.
func (s *site) addNode(groups ...string) {
	name, address := fmt.Sprint("node", len(s.nodes)+1), fmt.Sprint("192.0.2.", len(s.nodes)+1)
	s.inventory = playbook.With(s.inventory, "hosts."+name, playbook.Vars{
		"internal_ipv4": address, "connector": playbook.Vars{"host": address, "password": "s3cr3t"},
	})
	for _, group := range groups {
		members, _ := playbook.Value(s.inventory, "groups."+group+".hosts").([]any)
		s.inventory = playbook.With(s.inventory, "groups."+group+".hosts", append(members, name))
	}
	s.nodes = append(s.nodes, &facts.Node{
		Name: name, Remote: true,
		OS: osdetect.Release{ID: "ubuntu", IDLike: "debian", Version: "22.04.3 LTS", VersionID: "22.04", Family: osdetect.Debian, Arch: "amd64"},
		System: facts.System{Live: true, Prerequisites: &facts.Prerequisites{Kernel: "5.15.0"}, State: &facts.NodeState{
			Hostname: name, MemoryKiB: 8<<20 + int64(len(s.nodes)),
			Interfaces: []facts.Interface{{Name: "eth0", Addresses: []netip.Prefix{netip.MustParsePrefix(address + "/24")}}},
		}},
	})
}

func newSite(t testing.TB, edits ...edit) *site {
	t.Helper()
	s := &site{
		TB: t, top: t.TempDir(), program: kk{"v4.0.6", kktest.Playbooks()},
		work: map[string]string{}, files: map[string]string{}, workFolder: "kubekey/kubekey",
	}
	s.config = s.yaml("{kubernetes: {kube_version: v1.33.4}, image_registry: {auth: {registry: hub.test, username: admin, password: s3cr3t}}}")
	s.inventory = s.yaml("groups: {k8s_cluster: {groups: [kube_control_plane, kube_worker]}}")
	s.addNode("kube_control_plane", "etcd")
	s.addNode("kube_worker")
	s.addNode("kube_worker")
	all(edits...)(s)
	for kind, spec := range map[string]playbook.Vars{"Config": s.config, "Inventory": s.inventory} {
		if spec == nil {
			continue
		}
		text, err := yaml.Marshal(playbook.Vars{"apiVersion": "kubekey.kubesphere.io/v1", "kind": kind, "spec": spec})
		rig.Must(t, err)
		rig.Write(t, s.top, map[string]string{strings.ToLower(kind) + ".yaml": string(text)})
	}
	if s.packed {
		s.files["artifact.tgz"] = string(kktest.Tarball(s.work))
	} else if len(s.work) > 0 {
		rig.Write(t, s.top+"/"+s.workFolder, s.work)
	}
	rig.Write(t, s.top, s.files)
	return s
}

func (s *site) request() installer.Request {
	profiles := manifests.Builtin()
	profile := profiles[slices.IndexFunc(profiles, func(m *manifests.Manifest) bool { return m.Name == "kubekey-4" })]
	return installer.Request{Profile: profile, Top: s.top, Deep: true, Meter: rig.NoMeter}
}

func (s *site) plan() *installer.Plan {
	s.Helper()
	kk, err := open(s.Context(), s.request(), s.program)
	rig.Must(s, err)
	s.Cleanup(kk.Close)
	plan, err := kk.Plan(s.Context(), s.nodes)
	rig.Must(s, err)
	if shown := fmt.Sprint(plan.Findings, plan.Needs, plan.Steps, plan.Registries); strings.Contains(shown, "s3cr3t") {
		s.Errorf("the plan shows a password: %s", shown)
	}
	return plan
}

func planOf(t testing.TB, edits ...edit) *installer.Plan {
	t.Helper()
	return newSite(t, edits...).plan()
}

// findingsOf has "STATUS ID:SUBJECT" for each finding, and the node if there is one.
func findingsOf(plan *installer.Plan) (findings []string) {
	for _, f := range plan.Findings {
		if f.NotMade {
			f.Status = "unchecked"
		}
		findings = append(findings, strings.TrimSpace(fmt.Sprintf("%s %s:%s %s", f.Status, f.ID, f.Subject, f.Node)))
	}
	return findings
}

// needsOf has where each need of a kind is looked for, in order of that. An optional one ends in "?".
func needsOf(plan *installer.Plan, kind need.Kind) (places []string) {
	for _, wanted := range plan.Needs {
		if wanted.Kind == kind {
			places = append(places, wanted.At+map[bool]string{true: "?"}[wanted.Optional])
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

func hasFailure(plan *installer.Plan) bool {
	return slices.ContainsFunc(plan.Findings, func(f report.Finding) bool { return f.Status == report.Fail })
}
