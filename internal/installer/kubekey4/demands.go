package kubekey4

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
)

// systemdWithValue is the first systemd that has `systemctl show --value`.
const systemdWithValue = 230

// target is a host with its evaluated settings, and the demands on it so far.
type target struct {
	*installer.Demands
	host     kubekey.Host
	settings playbook.Vars
}

func (t target) text(key string) string { return playbook.Text(t.settings, key) }

// port returns the usual one in a release that has no such setting.
func (t target) port(key string, usual int) int { return cmp.Or(playbook.Int(t.settings, key), usual) }

func (t target) etcdFolder() string { return cmp.Or(t.text("etcd.env.data_dir"), "/var/lib/etcd") }

// demands returns what kk needs a host to be like, besides what its playbooks assert.
// The name is empty for a node that is none of the hosts.
func (e *evaluated) demands(name string) *installer.Demands {
	t := target{
		Demands: &installer.Demands{Programs: []string{"sudo"}, Tools: []string{"tar"}, CopiesTo: "/tmp", SecurePath: true, Login: true},
		host:    e.hosts[name], settings: e.Settings(name),
	}
	for _, key := range []string{"internal_ipv4", "internal_ipv6"} {
		if address := t.text(key); address != "" {
			t.Addresses = append(t.Addresses, address)
		}
	}
	// Without kk's defaults, its ports and folders are not known. The report says so.
	if name == "" || e.program.files == nil || e.Stopped {
		return t.Demands
	}
	isIn := func(group string) bool { return e.isIn(group, name) }
	if name != playbook.Localhost {
		t.Programs = append(t.Programs, "ip") // for the precheck of the addresses
	}
	if isIn("k8s_cluster") || isIn("etcd") || isIn("image_registry") {
		t.Systemd = systemdWithValue
	}
	if isIn("image_registry") {
		t.demandRegistry()
	}
	if isIn("etcd") && t.text("etcd.deployment_type") == "external" {
		t.demandOwnEtcd()
	}
	switch {
	case !isIn("k8s_cluster"):
	case t.host.State().InCluster() && !e.controlPlane().HaveNoCluster():
		t.KubeletVersion = t.text("kubernetes.kube_version")
	default:
		t.demandCleanNode(isIn("kube_control_plane"))
		t.demandNewNode(isIn("kube_control_plane"))
		e.demandTrustInOthers(t)
		if address := e.ownLoadBalancer(t); address != "" {
			t.AddLoadBalancer(address, t.endpointPort())
		}
	}
	t.host.InternalAddress = t.text("internal_ipv4")
	t.Clock.Synchronised = playbook.Bool(t.settings, "native.ntp.enabled") && t.host.FollowsTimeServer(playbook.Texts(t.settings, "native.ntp.servers"))
	t.Tools = slices.DeleteFunc(t.Tools, func(tool string) bool { return slices.Contains(t.Programs, tool) })
	return t.Demands
}

func (e *evaluated) controlPlane() (hosts kubekey.Hosts) {
	for _, name := range e.Groups["kube_control_plane"] {
		hosts = append(hosts, e.hosts[name])
	}
	return hosts
}

// demandRegistry is for a host on which kk installs a registry. kk waits for docker-registry with nc.
func (t target) demandRegistry() {
	if t.text("image_registry.type") == "docker-registry" {
		t.Tools = append(t.Tools, "nc")
	}
	t.Ports = append(t.Ports, installer.Port{Number: t.registryPort(), For: t.text("image_registry.type"), Reuses: []string{"docker-proxy", "dockerd", "registry"}})
}

// demandOwnEtcd is for a host on which kk runs etcd as a service. kk takes a unit file for a working member.
func (t target) demandOwnEtcd() {
	state, units := t.host.State(), facts.UnitFiles("etcd")
	switch {
	case !state.HasAny(units...):
		t.AddEtcd(t.text("internal_ipv4"), t.port("etcd.port", 2379), t.port("etcd.peer_port", 2380), t.etcdFolder())
		t.Clock.Controller = true
		t.Leftovers = append(t.Leftovers, kubekey.OldEtcdData())
	case !state.Runs("etcd"):
		t.Leftovers = append(t.Leftovers, kubekey.StoppedEtcd(units...))
	}
}

// demandCleanNode lists what an earlier cluster must not have left. Unlike version 3, kk resets no node.
func (t target) demandCleanNode(isControlPlane bool) {
	refused := []string{facts.KubeletConf, facts.BootstrapConf, facts.ClusterCA}
	if isControlPlane {
		refused = []string{facts.APIServerPod, facts.ControllerPod, facts.SchedulerPod, facts.EtcdPod, facts.KubeletConf}
	}
	t.Leftovers = append(t.Leftovers,
		installer.Leftover{Subject: "earlier-cluster", Files: refused, Stops: true, Harm: words.Sprintf("kubeadm refuses a node that has such files.")},
		installer.Leftover{
			Subject: "kubelet", Files: facts.UnitFiles("kubelet"), Stops: true,
			Harm: words.Sprintf("kk will treat the node as a member of this cluster, and fail because it is not one."),
		})
}

// demandNewNode is for a host on which kk will run kubeadm.
func (t target) demandNewNode(isControlPlane bool) {
	t.AddPreflight(t.text("kubernetes.kube_version"), isControlPlane)
	t.AddKubelet(installer.ProgramFolder, t.demandRuntime())
	hostName := t.host.Name
	if t.text("native.set_hostname") == "false" || hostName == playbook.Localhost {
		hostName = ""
	}
	t.AddSystemSetUp(t.host.State(), hostName)
	t.Edits = append(t.Edits, facts.HostsFile)
	t.AddNetwork(t.text("cni.type"), t.text("kubernetes.kube_proxy.mode"), cmp.Or(t.text("cni.service_cidr"), "10.233.0.0/18"))
	if playbook.Bool(t.settings, "dns.nodelocaldns.enabled") {
		t.AddNodeLocalDNS(t.text("dns.nodelocaldns.ip"))
	}
	t.NameServer = t.text("kubernetes.kubelet.extra_args.resolv-conf") == ""
	if !isControlPlane {
		if t.text(endpoint+"type") == "haproxy" {
			t.Ports = append(t.Ports,
				installer.Port{Number: t.endpointPort(), For: "haproxy", Addresses: []string{t.text(endpoint + "haproxy.address")}},
				installer.Port{Number: t.port(endpoint+"haproxy.health_port", 8081), For: "haproxy"})
		}
		return
	}
	t.AddControlPlane(t.apiPort())
	if t.text("etcd.deployment_type") == "internal" {
		t.AddEtcd("", 2379, 2380, t.etcdFolder())
		t.Leftovers = append(t.Leftovers, installer.Leftover{Subject: "etcd", Files: []string{facts.EtcdData, facts.EtcdLostAndFound}, Stops: true, Harm: words.Sprintf("kubeadm refuses a node that has such files.")})
	} else {
		t.Clock.Controller = true
	}
	// kk's own assertion refuses an address of the inventory.
	if address := t.text(endpoint + "kube_vip.address"); t.text(endpoint+"type") == "kube-vip" && !slices.Contains(t.Addresses, address) {
		t.VirtualIP = address
	}
}

// demandRuntime returns the folder in which the runtime will keep its images.
// kk leaves a runtime of the wanted version alone, unless the config has a policy for its file.
func (t target) demandRuntime() string {
	name := t.text("cri.container_manager")
	folder, policy := t.text("cri.containerd.config.root"), t.text("cri.containerd.config_policy")
	if name == "docker" {
		folder, policy = t.text("cri.docker.daemon.data-root"), t.text("cri.docker.daemon_policy")
	}
	folder = cmp.Or(folder, t.text("cri."+name+".data_root"), "/var/lib/"+name)
	installed := t.host.State().Runtime(name)
	if installed == nil || policy != "" || installed.Version != strings.TrimPrefix(t.text("cri."+name+"_version"), "v") {
		return folder
	}
	const pause = "kubernetes.sandbox_image."
	t.Runtime = installer.Runtime{
		Name: name, Kept: true, CgroupDriver: t.text("cri.cgroup_driver"),
		PauseImage: t.text(pause+"registry") + "/" + t.text(pause+"repository") + ":" + t.text(pause+"tag"),
	}
	return cmp.Or(installed.DataFolder, folder)
}

// demandTrustInOthers is for the machines that a new node talks to: it must accept their certificates, and reach them directly.
func (e *evaluated) demandTrustInOthers(t target) {
	registry, _, _ := strings.Cut(t.text("image_registry.auth.registry"), "/")
	t.Direct = []string{t.text(endpoint + "host"), registry}
	for _, name := range e.Groups["kube_control_plane"] {
		t.Direct = append(t.Direct, playbook.Text(e.Settings(name), "internal_ipv4"))
		t.Clock.Signer = cmp.Or(t.Clock.Signer, e.hosts[name].Node)
	}
	t.Clock.Controller = t.Clock.Controller || len(e.Groups["image_registry"]) > 0
}
