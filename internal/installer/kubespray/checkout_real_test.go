//go:build real

package kubespray

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// The tests in this file take a real checkout from $KUBESPRAY, and the Ansible on the PATH.

// anyAnsible lets the Ansible at hand run a checkout that asks for another.
const anyAnsible = "minimal_ansible_version=2.11 maximal_ansible_version=3"

func realCheckout(t testing.TB) string {
	path := os.Getenv("KUBESPRAY")
	if path == "" {
		t.Skip("set KUBESPRAY to a checkout")
	}
	return absolute(path)
}

// copySample returns an inventory with the sample's group_vars, and these hosts.
func copySample(t testing.TB, checkout, hosts string) string {
	dir := t.TempDir()
	rig.Must(t, os.CopyFS(filepath.Join(dir, "group_vars"), os.DirFS(filepath.Join(checkout, "inventory/sample/group_vars"))))
	if sample, _ := os.ReadFile(filepath.Join(checkout, "inventory/sample/inventory.ini")); strings.Contains(string(sample), "[k8s_cluster:children]") {
		hosts += "[k8s_cluster:children]\nkube_node\nkube_control_plane\n"
	}
	rig.Write(t, dir, map[string]string{"hosts.ini": hosts})
	return filepath.Join(dir, "hosts.ini")
}

func planFor(t testing.TB, checkout, inventory string, nodes []*facts.Node, variables ...string) *installer.Plan {
	plan, err := open(t, installer.Request{Top: checkout, Inventory: inventory, ExtraVars: append(variables, anyAnsible)}).Plan(t.Context(), nodes)
	rig.Must(t, err)
	return plan
}

// olderKubernetes returns the second version for which a checkout has checksums.
func olderKubernetes(t *testing.T, checkout string) string {
	text := rig.Run(t, "grep", "-rhA5", "^kubelet_checksums:", filepath.Join(checkout, "roles"))
	return regexp.MustCompile(`v?1\.\d+\.\d+`).FindAllString(text, -1)[1]
}

// downloadRole returns a playbook that runs the checkout's own download role, after these tasks.
func downloadRole(checkout, tasks string) string {
	first := func(names ...string) string {
		return names[slices.IndexFunc(names, func(name string) bool {
			_, err := os.Stat(filepath.Join(checkout, name))
			return err == nil
		})]
	}
	return fmt.Sprintf("- import_playbook: %s/%s\n- {hosts: k8s_cluster, tasks: [%s]}\n- {hosts: k8s_cluster, gather_facts: false, roles: [%s, download]}\n",
		checkout, first("playbooks/boilerplate.yml", "playbooks/legacy_groups.yml", "legacy_groups.yml"), tasks,
		filepath.Base(first("roles/kubespray_defaults", "roles/kubespray-defaults")))
}

// shortRole copies the download role into dir/roles. Of the tasks for one download, only those stay that
// work out its address and ask for it: the others create folders and unpack, and take minutes.
func shortRole(t *testing.T, checkout, dir string) {
	role := filepath.Join(dir, "roles/download")
	rig.Must(t, os.CopyFS(role, os.DirFS(filepath.Join(checkout, "roles/download"))))
	asks := regexp.MustCompile(`get_url:|image_pull_command|set_container_facts.yml|pull_by_digest:|image_reponame:`)
	for _, name := range []string{"tasks/download_file.yml", "tasks/download_container.yml", "tasks/set_container_facts.yml"} {
		text, err := os.ReadFile(filepath.Join(role, name))
		rig.Must(t, err)
		var tasks []any
		rig.Must(t, yaml.Unmarshal(text, &tasks))
		keep := func(tasks []any) []any {
			return slices.DeleteFunc(tasks, func(task any) bool { return !asks.MatchString(fmt.Sprint(task)) })
		}
		if first := tasks[0].(map[string]any); first["block"] != nil {
			first["block"] = keep(first["block"].([]any))
		} else {
			tasks = keep(tasks)
		}
		text, err = yaml.Marshal(tasks)
		rig.Must(t, err)
		rig.Write(t, role, map[string]string{name: string(text)})
	}
}

func runPlaybook(t *testing.T, checkout, dir string, args ...string) rig.Result {
	cmd := exec.Command("ansible-playbook", append(args, "-e", anyAnsible, "-e", "etcd_access_addresses=https://etcd:2379", filepath.Join(dir, "play.yml"))...)
	cmd.Dir = checkout
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_CACHE_PLUGIN=memory", "PYTHONDONTWRITEBYTECODE=1", "ANSIBLE_PIPELINING=1",
		"ANSIBLE_HOME="+dir, "ANSIBLE_CALLBACKS_ENABLED=none", "ANSIBLE_GATHER_SUBSET=min", "RECORD="+filepath.Join(dir, "record"))
	return rig.Try(t, cmd)
}

func TestCheckoutNeedsEqualWhatTheDownloadRoleAsksFor(t *testing.T) {
	checkout, dir := realCheckout(t), t.TempDir()
	inventory := copySample(t, checkout, "[kube_control_plane]\nnode1 wanted_arch=amd64 machine=x86_64\n[etcd]\nnode1\n[kube_node]\nnode2 wanted_arch=arm64 machine=aarch64\n")
	settings := fmt.Sprintf("{kube_version: %s, helm_enabled: true, metrics_server_enabled: true}", olderKubernetes(t, checkout))

	plan := planFor(t, checkout, inventory, []*facts.Node{debianNode("node1", "amd64", "10.77.1.1"), debianNode("node2", "arm64", "10.77.1.2")}, settings)
	for _, finding := range plan.Findings {
		t.Errorf("%s %s: %s", finding.ID, finding.Status, finding.Summary)
	}
	var ours []string
	for _, wanted := range plan.Needs {
		detail := map[need.Kind]string{need.File: wanted.Checksum, need.Image: wanted.Arch}[wanted.Kind]
		for _, node := range wanted.Nodes {
			ours = append(ours, node+" "+wanted.At+" "+detail)
		}
		if wanted.Source.Address != wanted.At {
			t.Errorf("%s comes from %q", wanted.At, wanted.Source.Address)
		}
	}

	recorder, err := os.ReadFile("testdata/record.py")
	rig.Must(t, err)
	files := map[string]string{"bin/": "", "play.yml": downloadRole(checkout, `{set_fact: {cacheable: true, ansible_architecture: "{{ machine }}"}}`)}
	for _, module := range []string{"get_url", "command", "shell", "file", "unarchive"} {
		files["action_plugins/"+module+".py"] = string(recorder)
	}
	rig.Write(t, dir, files)
	shortRole(t, checkout, dir)
	result := runPlaybook(t, checkout, dir, "-i", inventory, "--connection=local", "-e", settings, "-e", fmt.Sprintf(
		"{ansible_become: false, pull_required: true, image_is_cached: false, image_info_command: 'true', local_release_dir: %[1]s, kube_config_dir: %[1]s, bin_dir: %[1]s/bin, "+
			"valid_mirror_urls: ['{{ download.url }}'], credentials_dir: %[1]s, ansible_python_interpreter: /usr/bin/python3}", dir))
	if result.Exit != 0 {
		t.Fatalf("the role failed:\n%s\n%s", result.Stdout[max(0, len(result.Stdout)-3000):], result.Stderr)
	}
	record, err := os.ReadFile(filepath.Join(dir, "record"))
	rig.Must(t, err)
	theirs := slices.Compact(slices.Sorted(strings.SplitSeq(strings.TrimSpace(string(record)), "\n")))
	// Some releases leave kubeadm's own images to kubeadm.
	if !strings.Contains(string(record), "/kube-apiserver:") {
		ours = slices.DeleteFunc(ours, regexp.MustCompile(`/kube-(apiserver|controller-manager|scheduler|proxy):`).MatchString)
		t.Log("the role pulls none of kubeadm's images")
	}
	slices.Sort(ours)
	if diff := cmp.Diff(theirs, ours); diff != "" {
		t.Errorf("(-role +gapready):\n%s", diff)
	}
	t.Logf("Kubespray %s asked for %d things", plan.Release, len(theirs))
}

// packageCases are the groups and variables of the cases in testdata/packages.tsv.
var packageCases = map[string][2]string{
	"default":  {"kube_node", "{}"},
	"etcd":     {"etcd", "{}"},
	"no-proxy": {"kube_node", "{kube_proxy_remove: true}"},
	"iptables": {"kube_node", "{kube_proxy_mode: iptables, ntp_enabled: true, epel_enabled: true, access_ip: 10.0.0.1, use_oracle_public_repo: false}"},
}

// TestCheckoutPackages gives each system of the table one case, since each takes seconds.
func TestCheckoutPackages(t *testing.T) {
	checkout := realCheckout(t)
	release := readCheckout(os.DirFS(checkout)).release
	recorded, err := os.ReadFile("testdata/packages.tsv")
	rig.Must(t, err)
	var systems []string
	hosts, variables, want := "[kube_control_plane]\nfirst\n", map[string]string{}, map[string][]string{}
	nodes := []*facts.Node{debianNode("first", "amd64", "10.0.0.1")}
	for line := range strings.Lines(string(recorded)) {
		columns := strings.Split(line, "\t")
		if line[0] == '#' || !strings.Contains(" "+columns[2], " "+release) {
			continue
		}
		if !slices.Contains(systems, columns[0]) {
			systems = append(systems, columns[0])
		}
		if columns[1] != []string{"default", "iptables", "etcd", "iptables", "no-proxy"}[len(systems)%5] {
			continue
		}
		node := debianNode(fmt.Sprint("node", len(systems)), "amd64", "10.0.0.1")
		id, series, _ := strings.Cut(columns[0], "-")
		node.OS = osdetect.Release{ID: id, Series: series, VersionID: series, Family: osdetect.RPM, Arch: "amd64"}
		if id == "debian" || id == "ubuntu" {
			node.OS.Family = osdetect.Debian
		}
		nodes, want[node.Name] = append(nodes, node), strings.Fields(columns[3])
		hosts += fmt.Sprintf("[%s]\n%s\n", packageCases[columns[1]][0], node.Name)
		variables["host_vars/"+node.Name+".yml"] = packageCases[columns[1]][1]
	}
	if len(want) == 0 {
		t.Skipf("no packages are recorded for %s", release)
	}
	inventory := copySample(t, checkout, hosts)
	rig.Write(t, filepath.Dir(inventory), variables)
	plan := planFor(t, checkout, inventory, nodes)
	for _, node := range nodes[1:] {
		planned := plan.On(node)
		if diff := cmp.Diff(want[node.Name], slices.Sorted(slices.Values(planned.Packages))); diff != "" {
			t.Errorf("%s %s (-recorded +gapready):\n%s", node.OS.ID, node.OS.Series, diff)
		}
		// Older releases install this one only on Azure, which no fact tells.
		if optional := strings.Join(planned.OptionalPackages, " "); optional != "" && optional != "cloud-utils-growpart" {
			t.Errorf("%s %s: undecided: %s", node.OS.ID, node.OS.Series, optional)
		}
	}
	for _, finding := range plan.Findings {
		t.Log(finding.Status, finding.Node, finding.Summary)
	}
}

// BenchmarkRealNeedsOfManyHosts compares 100 hosts of three kinds with 3 hosts. It takes the checkout in testdata unless $KUBESPRAY is set.
func BenchmarkRealNeedsOfManyHosts(b *testing.B) {
	checkout := os.Getenv("KUBESPRAY")
	if checkout == "" {
		checkout = "testdata/checkout"
	}
	seconds := func(count int) float64 {
		hosts := "[etcd]\nnode0\n[k8s_cluster:children]\nkube_node\nkube_control_plane\n[kube_control_plane]\n"
		var nodes []*facts.Node
		for i := range count {
			nodes = append(nodes, debianNode(fmt.Sprint("node", i), []string{"amd64", "arm64"}[i%2], fmt.Sprint("10.77.1.", i+1)))
			hosts += fmt.Sprintf("node%d ansible_host=10.77.1.%d ip=10.77.1.%[2]d\n[kube_node]\n", i, i+1)
		}
		dir := b.TempDir()
		rig.Write(b, dir, map[string]string{"hosts.ini": hosts})
		start := time.Now()
		plan := planFor(b, absolute(checkout), filepath.Join(dir, "hosts.ini"), nodes)
		if len(plan.Nodes) != count || len(plan.Needs) == 0 || report.VerdictOf(plan.Findings) != report.Ready {
			b.Fatalf("unexpected plan: %+v", plan.Findings)
		}
		return time.Since(start).Seconds()
	}
	for b.Loop() {
		few, many := seconds(3), seconds(100)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(few, "3-hosts-s")
		b.ReportMetric(many, "100-hosts-s")
		b.ReportMetric(many/few, "times-as-long")
	}
}

// TestCheckoutItsSampleIsValid shows that evaluating the templates and facts raises no false alarm, with each runtime.
func TestCheckoutItsSampleIsValid(t *testing.T) {
	checkout := realCheckout(t)
	inventory := copySample(t, checkout, "[kube_control_plane]\nnode1\n[etcd]\nnode1\n[kube_node]\nnode[1:3]\n")
	rig.Write(t, filepath.Dir(inventory), map[string]string{"host_vars/node2.yml": "container_manager: crio", "host_vars/node3.yml": "container_manager: docker"})
	nodes := []*facts.Node{debianNode("node1", "amd64", "10.0.0.1"), debianNode("node2", "amd64", "10.0.0.2"), debianNode("node3", "amd64", "10.0.0.3")}
	for _, finding := range planFor(t, checkout, inventory, nodes).Findings {
		if finding.Status == report.Fail && !strings.Contains(finding.Summary, "on the internet") {
			t.Errorf("%s %s", finding.Node, finding.Summary)
		}
	}
}
