//go:build real

package kubespray

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gapready/gapready/internal/dev/hub"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock"
	"github.com/gapready/gapready/osdetect"
)

// hosts is like the sample of 2.27 and later: it has no group k8s_cluster.
const hosts = `[kube_control_plane]
node1 ansible_host=10.77.1.1 ip=10.77.1.1
[etcd]
node1
[kube_node]
node2 ansible_host=10.77.1.2 ip=10.77.1.2
node3 ansible_host=10.77.1.3
`

// testSite is the small checkout in testdata, with an inventory, three nodes and servers that have all they need.
type testSite struct {
	t       *testing.T
	request installer.Request
	nodes   []*facts.Node
	// served is the folder of the file server at files.
	served, files, registry string
}

func newSite(t *testing.T, registry string) *testSite {
	top := t.TempDir()
	rig.Must(t, os.CopyFS(top, os.DirFS("testdata/checkout")))
	s := &testSite{t: t, served: t.TempDir(), registry: registry, request: installer.Request{Top: top, Deep: true, Probe: true}}
	s.files = "http://" + serve(t, http.FileServer(http.Dir(s.served)))
	s.nodes = []*facts.Node{debianNode("node1", "amd64", "10.77.1.1"), debianNode("node2", "amd64", "10.77.1.2"), debianNode("node3", "amd64", "10.77.1.3")}
	s.serve("1.34.3/amd64/kubelet", "kubelet 1.34.3 amd64")
	s.write("hosts.ini", hosts)
	s.write("group_vars/k8s_cluster/offline.yml", fmt.Sprintf(`dl_k8s_io_url: %s
hub: %s
kube_image_repo: "{{ hub }}"
quay_image_repo: "{{ hub }}"
docker_image_repo: "{{ hub }}"
containerd_registries_mirrors: [{prefix: "{{ hub }}", mirrors: [{host: "http://{{ hub }}"}]}]
`, s.files, registry))
	return s
}

func (s *testSite) serve(name, content string) {
	rig.Write(s.t, s.served, map[string]string{name: content})
}

func (s *testSite) write(name, text string) {
	rig.Write(s.t, s.request.Top, map[string]string{"inventory/site/" + name: text})
}

// set gives settings in the place that 1de8ebd did not read.
func (s *testSite) set(lines ...string) {
	s.write("group_vars/k8s_cluster/site.yml", strings.Join(lines, "\n"))
}

// importPlaybook moves cluster.yml away from the roles, as 2.22 did. Ansible then finds them only by ansible.cfg.
func (s *testSite) importPlaybook() {
	text, err := os.ReadFile(filepath.Join(s.request.Top, "cluster.yml"))
	rig.Must(s.t, err)
	rig.Write(s.t, s.request.Top, map[string]string{
		"playbooks/cluster.yml": strings.ReplaceAll(string(text), "playbooks/", ""), "cluster.yml": "- import_playbook: playbooks/cluster.yml",
	})
}

// problems returns the findings as "ID STATUS SUBJECT [NODE]", and the needs that are not present as "CAUSE NAME".
func (s *testSite) problems() (*installer.Plan, []need.Gap, []string) {
	before := rig.Tree(s.t, s.request.Top)
	plan, err := open(s.t, s.request).Plan(s.t.Context(), s.nodes)
	rig.Must(s.t, err)
	if diff := cmp.Diff(before, rig.Tree(s.t, s.request.Top)); diff != "" {
		s.t.Errorf("the checkout was changed:\n%s", diff)
	}
	var problems []string
	for _, finding := range plan.Findings {
		s.t.Log(finding.Summary)
		problems = append(problems, strings.TrimSpace(fmt.Sprintln(finding.ID, finding.Status, finding.Subject, finding.Node)))
	}
	gaps := stock.Compare(s.t.Context(), plan.Needs, plan.Places...)
	for _, gap := range gaps {
		if gap.State != need.Present {
			problems = append(problems, fmt.Sprint(gap.Cause, " ", gap.Name))
		}
	}
	return plan, gaps, problems
}

var kubeadmImages = []string{"kube-apiserver", "kube-controller-manager", "kube-proxy", "kube-scheduler"}

func each(cause string, names ...string) (problems []string) {
	for _, name := range append(names, kubeadmImages...) {
		problems = append(problems, cause+" "+name)
	}
	return problems
}

func fullRegistry(t *testing.T) string {
	registry := hub.Debian(t, hub.Options{})
	for _, name := range kubeadmImages {
		registry.Push(name, "v1.34.3", "amd64", "arm64")
	}
	registry.Push("calico/node", "v3.0.0", "amd64")
	registry.Push("flannel/flannel", "v0.1.0", "amd64")
	return onSite(t, registry)
}

func (s *testSite) useCache(more ...string) string {
	cache := s.t.TempDir()
	s.write("group_vars/k8s_cluster/offline.yml", "download_cache_dir: "+cache)
	s.set(more...)
	return cache
}

type siteTest struct {
	name string
	edit func(*testSite)
	want []string
	// also checks more of the plan.
	also func(*installer.Plan) bool
}

func runSites(t *testing.T, tests []siteTest) {
	registry := fullRegistry(t)
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			site := newSite(t, registry)
			test.edit(site)
			plan, _, got := site.problems()
			if diff := cmp.Diff(test.want, got, cmpopts.SortSlices(strings.Compare)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if test.also != nil && !test.also(plan) {
				t.Errorf("unexpected plan: %+v", plan)
			}
		})
	}
}

func mentions(text string) func(*installer.Plan) bool {
	return func(plan *installer.Plan) bool { return strings.Contains(plan.Findings[0].Summary, text) }
}

func TestRealNeeds(t *testing.T) {
	runSites(t, []siteTest{
		{"a good site", func(*testSite) {}, nil, func(plan *installer.Plan) bool {
			kubelet, calico := plan.Needs[0], plan.Needs[1]
			return len(plan.Needs) == 6 && len(kubelet.Nodes) == 3 && kubelet.Source.Address == "https://dl.k8s.io/1.34.3/amd64/kubelet" &&
				calico.Source.Address == "quay.io/calico/node:v3.0.0" && plan.Registries[0].Pull.PlainHTTP &&
				slices.Equal(plan.Nodes["node3"].Packages, []string{"socat", "apparmor"})
		}},
		{"helm and nftables in the group that the playbook makes", func(s *testSite) { s.set("helm_enabled: true", "kube_proxy_mode: nftables") },
			[]string{"on-internet helm"}, func(plan *installer.Plan) bool { return slices.Contains(plan.Nodes["node3"].Packages, "ipset") }},
		{"flannel, and a setting given with -e", func(s *testSite) {
			s.set("kube_network_plugin: flannel", "helm_enabled: true")
			s.serve("3.0.0/amd64/helm", "helm 3.0.0 amd64")
			s.request.ExtraVars = []string{"get_helm_url=" + s.files}
		}, nil, func(plan *installer.Plan) bool { return plan.Needs[2].Name == "flannel/flannel" }},
		{"a file is cut short, and one is of another version", func(s *testSite) {
			s.set("helm_enabled: true", "get_helm_url: "+s.files)
			s.serve("1.34.3/amd64/kubelet", "kubelet")
			s.serve("3.0.0/amd64/helm", "helm 2.0.0 amd64")
		}, []string{"wrong-checksum kubelet", "wrong-checksum helm"}, nil},
		{"both servers are empty", func(s *testSite) {
			s.set("hub: "+onSite(s.t, hub.Debian(s.t, hub.Options{})), "dl_k8s_io_url: "+s.files+"/empty")
		}, each("absent", "kubelet", "calico/node"), nil},
		{"an arm64 worker", func(s *testSite) { s.nodes[2].OS.Arch = "arm64" }, []string{"absent kubelet", "wrong-arch calico/node"}, nil},
		{"a version for one host", func(s *testSite) { s.write("host_vars/node3.yml", "kube_version: 1.33.1") }, each("absent", "kubelet"), nil},
		{"download_force_cache without a cache", func(s *testSite) { s.useCache("download_force_cache: true") }, append(each("absent", "calico/node"), "on-internet kubelet"), nil},
		{"download_localhost without a cache", func(s *testSite) { s.useCache("download_run_once: true", "download_localhost: true") }, each("on-internet", "kubelet", "calico/node"), nil},
		{"download_localhost with a cache", func(s *testSite) {
			cached := map[string]string{"kubelet-1.34.3-amd64": "kubelet 1.34.3 amd64", "images/quay.io_calico_node_v3.0.0.tar": savedImage(s.t, "amd64", nil)}
			for _, name := range kubeadmImages {
				cached["images/registry.k8s.io_"+name+"_v1.34.3.tar"] = savedImage(s.t, "amd64", nil)
			}
			rig.Write(s.t, s.useCache("download_run_once: true", "download_localhost: true"), cached)
		}, nil, func(plan *installer.Plan) bool { return plan.Registries == nil }},
		{"one cache for two arches", func(s *testSite) {
			s.nodes[2].OS.Arch = "arm64"
			s.serve("1.34.3/arm64/kubelet", "kubelet 1.34.3 arm64")
			s.set("download_run_once: true", "kube_network_plugin: none")
		}, []string{"config skip cache"}, nil},
		{"public names with a mirror", func(s *testSite) {
			s.set("kube_image_repo: registry.k8s.io", "quay_image_repo: quay.io", `containerd_registries_mirrors: [{prefix: registry.k8s.io, mirrors: [{host: "http://{{ hub }}"}]}]`)
		}, []string{"on-internet calico/node"}, nil},
		{"plain HTTP is not declared, and the login is not nerdctl's", func(s *testSite) {
			s.set("containerd_registries_mirrors: []", `containerd_registry_auth: [{registry: "{{ hub }}", username: me, password: pw}]`)
		}, nil, func(plan *installer.Plan) bool {
			pull := plan.Registries[0].Pull
			return !pull.PlainHTTP && !pull.EitherScheme && pull.User == "" && len(plan.Registries[0].Nodes) == 3
		}},
		{"files on file://", func(s *testSite) { s.set("dl_k8s_io_url: file:///srv/no-such-folder") }, []string{"absent kubelet"}, nil},
		{"files on 127.0.0.1 for other nodes", func(s *testSite) { s.set("dl_k8s_io_url: http://127.0.0.1:1") }, []string{"config fail 127.0.0.1:1", "unreadable kubelet"}, nil},
		{"an address without its scheme, and a registry with one", func(s *testSite) { s.set("dl_k8s_io_url: files.local", "quay_image_repo: http://hub") },
			[]string{"config fail kubelet", "config fail http:"}, nil},
		{"add-ons", func(s *testSite) {
			s.set("kube_network_plugin: cilium", "local_path_provisioner_enabled: true", "approver_enabled: true")
		}, []string{"config fail cilium", "container-images skip approver", "absent cilium/operator-generic", "on-internet library/busybox"}, func(plan *installer.Plan) bool {
			gaps := stock.Compare(context.Background(), plan.Needs[len(plan.Needs)-1:], plan.Places...)
			return strings.Contains(gaps[0].Advice[0], "helper_image_repo")
		}},
	})
}

func TestRealRefusals(t *testing.T) {
	runSites(t, []siteTest{
		{"every failed assertion at once", func(s *testSite) {
			s.write("hosts.ini", strings.NewReplacer("node3", "Node3", "[etcd]", "[etcd]\nnode2", "ip=10.77.1.2", "ip=10.77.1.9").Replace(hosts))
			s.set("kube_pods_subnet: 10.2.0.0/16")
			s.nodes[2].Name = "Node3"
			s.nodes[0].System.State.NameServers = nil
			s.nodes[1].System.Prerequisites.Has["ping"] = false
		}, []string{
			"config fail odd-etcd", "config fail ranges-differ", "prerequisites fail host-name Node3", "prerequisites fail own-address node2",
			"prerequisites fail name-server node1", "prerequisites fail ping node2",
		}, nil},
		{"the second host of a kind", func(s *testSite) {
			s.nodes[2].System.State.MemoryKiB = 512 << 10
			s.nodes[2].System.Prerequisites.Has["ping"] = false
			s.set("ping_access_ip: false")
		}, []string{"prerequisites fail memory node3"}, nil},
		{"facts without the node's state", func(s *testSite) { s.nodes[2].System.State = nil }, []string{"prerequisites skip memory node3", "prerequisites skip name-server node3"}, nil},
		{"a mistyped group", func(s *testSite) {
			s.write("hosts.ini", strings.Replace(hosts, "kube_control_plane", "kube_controlplane", 1))
		},
			[]string{"config fail control-plane-exists", "config fail downloads"}, nil},
		{"a group's old name", func(s *testSite) { s.write("hosts.ini", strings.Replace(hosts, "kube_node", "kube-node", 1)) }, []string{"config fail k8s_cluster"}, nil},
		{"a version with its v", func(s *testSite) { s.set("kube_version: v1.34.3") }, []string{"config fail version-is-supported", "config fail downloads"}, nil},
		{"RHEL without a subscription", func(s *testSite) {
			s.nodes[2].OS = osdetect.Release{ID: "rhel", VersionID: "7.9", Family: osdetect.RPM, Arch: "amd64"}
		}, []string{"config fail rhel_enable_repos node3"}, func(plan *installer.Plan) bool { return slices.Contains(plan.Nodes["node3"].Packages, "nss") }},
		{"Docker's own package source", func(s *testSite) {
			s.write("host_vars/node2.yml", "container_manager: docker")
			s.write("host_vars/node3.yml", "{container_manager: docker, docker_debian_repo_base_url: 'http://10.77.0.1/docker'}")
		}, []string{"config fail download.docker.com node2", "packages skip runtime node3"}, nil},
		{"a login that lacks a key", func(s *testSite) { s.set("containerd_registry_auth: [{registry: a.test, pass: x}]") }, []string{"config fail config.toml"}, mentions("password")},
		{"a password that breaks the runtime's config", func(s *testSite) { s.set(`containerd_registry_auth: [{registry: a.test, password: 'hunter"2'}]`) },
			[]string{"config fail config.toml"}, func(plan *installer.Plan) bool { return !mentions("hunter")(plan) }},
		{"a feature gate that was removed", func(s *testSite) { s.set("kube_feature_gates: [TTLAfterFinished=true]") }, []string{"config fail TTLAfterFinished"}, nil},
		{"a text in the place of a list", func(s *testSite) { s.set("upstream_dns_servers: 10.77.0.53") }, []string{"config fail name-servers"}, nil},
		{"a controller that is to pull, and has no runtime", func(s *testSite) {
			s.nodes[0].FromInventory = true
			s.set("download_run_once: true", "download_localhost: true", "image_pull_command_on_localhost: /absent/nerdctl pull")
		}, []string{"prerequisites fail controller/nerdctl"}, nil},
		{"etcd's election too soon", func(s *testSite) { s.set("etcd_heartbeat_interval: 250", `etcd_election_timeout: "1000"`) }, []string{"config fail etcd-timing"}, nil},
		{"a label with a space", func(s *testSite) { s.write("host_vars/node3.yml", "node_labels: {room: Room 2}") }, []string{"config fail labels"}, nil},
		{"a checkout that all may write to", func(s *testSite) {
			s.importPlaybook()
			rig.Must(s.t, os.Chmod(s.request.Top, 0o777))
		}, []string{"config fail ansible.cfg"}, mentions("every user may write")},
		{"a checkout without its ansible.cfg", func(s *testSite) {
			s.importPlaybook()
			rig.Must(s.t, os.Remove(filepath.Join(s.request.Top, "ansible.cfg")))
		}, []string{"config fail ansible.cfg"}, mentions("Restore")},
		{"a checkout whose ansible.cfg is read", (*testSite).importPlaybook, nil, nil},
		{"a missing collection", func(s *testSite) {
			rig.Write(s.t, s.request.Top, map[string]string{"roles/helm-apps/tasks/main.yml": "- absent.charts.install: {}"})
		}, []string{"ansible.python fail absent.charts"}, nil},
		{"an Ansible that is too old", func(s *testSite) { s.request.ExtraVars = []string{"minimal_ansible_version=2.98"} }, []string{"ansible.python fail version"}, mentions("from 2.98 on")},
		{"a comment in GBK", func(s *testSite) { s.write("group_vars/k8s_cluster/offline.yml", "a: b\n# \xc0\xeb\xcf\xdf\n") }, []string{"config fail inventory"}, mentions("k8s_cluster/offline.yml: line 2")},
		{"variables that do not parse", func(s *testSite) { s.set("a: b", "password: 'hunter2' x") }, []string{"config fail inventory"}, func(plan *installer.Plan) bool {
			return mentions("site.yml, line 2")(plan) && !mentions("hunter2")(plan)
		}},
	})
}

func TestRealNoPasswordIsShown(t *testing.T) {
	site := newSite(t, fullRegistry(t))
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{"password": "open sesame"})
	site.write("group_vars/all/vault.yml", "files_password: hunter2\nfiles_token: hunter3\nrange: hunter4\n")
	rig.Output(t, exec.Command("env", "LC_ALL=C.UTF-8", "HOME="+dir, "ansible-vault", "encrypt", "--vault-password-file", filepath.Join(dir, "password"),
		filepath.Join(site.request.Top, "inventory/site/group_vars/all/vault.yml")))
	site.serve("hunter3/1.34.3/amd64/kubelet", "kubelet 1.34.3 amd64")
	site.set("dl_k8s_io_url: "+strings.Replace(site.files, "//", "//me:{{ files_password }}@", 1)+"/{{ files_token }}",
		"kube_pods_subnet: '{{ range }}'", "kube_service_addresses: '{{ range }}'")
	site.request.ExtraVars = []string{"ansible_password=hunter5"}

	if plan, _, got := site.problems(); !slices.Equal(got, []string{"config fail inventory"}) || !mentions("--vault-password-file")(plan) {
		t.Errorf("without the vault's password: %q", got)
	}
	site.request.VaultPasswordFile = filepath.Join(dir, "password")
	plan, gaps, got := site.problems()
	shown, err := json.Marshal([]any{plan.Findings, plan.Steps, plan.Registries, gaps})
	rig.Must(t, err)
	if !slices.Equal(got, []string{"config fail ranges-differ"}) || strings.Contains(string(shown), "hunter") {
		t.Errorf("got %q in %s", got, shown)
	}
}
