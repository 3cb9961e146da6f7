package kubespray

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
)

// addDemands adds what Kubespray needs of each node and does not assert. It asserts the addresses, memory and name servers,
// installs the programs, and carries on where an earlier run stopped.
func (s *site) addDemands() {
	var signer *facts.Node
	for _, kind := range s.answer.Kinds {
		if kind.isControlPlane() && signer == nil && len(kind.Hosts) > 0 {
			signer = s.nodes[kind.Hosts[0].Name]
		}
	}
	for _, kind := range s.answer.Kinds {
		for _, host := range kind.Hosts {
			node, demands := s.nodes[host.Name], s.plan.Nodes[host.Name].Demands
			if node != nil && demands != nil && !node.System.State.InCluster() {
				kind.fillDemands(demands, host.IP, signer)
				kind.addEdits(demands, host.Name, node.System.State)
			}
		}
	}
	s.connectNodes()
}

// connectNodes adds the ports that the nodes must reach on each other. Kubespray leaves their firewalls on.
func (s *site) connectNodes() {
	ports := installer.ClusterPorts{Etcd: 2379, EtcdPeer: 2380}
	var members []installer.Member
	for _, kind := range s.answer.Kinds {
		if kind.isControlPlane() {
			ports.API = kind.apiPort()
		}
		for _, host := range kind.Hosts {
			members = append(members, installer.Member{
				Node: s.nodes[host.Name], Address: host.AccessIP, Kubelet: kind.hasKubelet(), ControlPlane: kind.isControlPlane(), Etcd: kind.isIn("etcd"),
			})
		}
	}
	s.plan.Connect(members, ports)
}

func (k *kind) isIn(groups ...string) bool {
	return slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(k.Groups, group) })
}

func (k *kind) isControlPlane() bool { return k.isIn("kube_control_plane", "kube-master") }

func (k *kind) hasKubelet() bool { return k.isControlPlane() || k.isIn("kube_node", "kube-node") }

func (k *kind) apiPort() int {
	port, _ := strconv.Atoi(k.text("kube_apiserver_port")) // an older release may have no such setting
	return cmp.Or(port, 6443)
}

// addLoadBalancer adds the site's own load balancer. With kube-vip, the address is one that Kubespray sets up.
func (k *kind) addLoadBalancer(demands *installer.Demands) {
	balancer := k.Settings.get("loadbalancer_apiserver")
	port, _ := strconv.Atoi(balancer.get("port").text()) // without one, it is the API server's
	if address := balancer.get("address").text(); address != "" && !k.is("kube_vip_enabled") {
		demands.AddLoadBalancer(address, cmp.Or(port, k.apiPort()))
	}
}

func (k *kind) fillDemands(demands *installer.Demands, ip string, signer *facts.Node) {
	hasKubelet := k.hasKubelet()
	if hasKubelet {
		k.addLoadBalancer(demands)
		demands.AddKubelet(cmp.Or(k.text("bin_dir"), installer.ProgramFolder), k.imageFolder())
		proxyMode := k.text("kube_proxy_mode")
		if k.is("kube_proxy_remove") {
			proxyMode = ""
		}
		demands.AddNetwork(k.text("kube_network_plugin"), proxyMode, k.text("kube_service_addresses"))
		demands.Clock.Signer = signer
		k.addPreflight(demands)
	}
	if k.isControlPlane() {
		demands.AddControlPlane(k.apiPort())
	}
	if k.isIn("etcd") {
		demands.AddEtcd(ip, 2379, 2380, cmp.Or(k.text("etcd_data_dir"), "/var/lib/etcd"))
	}
	// Without ip, Kubespray takes the address of the default route, or else 127.0.0.1.
	if ip == "" && (hasKubelet || k.isIn("etcd")) {
		demands.Route = installer.Route{To: netip.PrefixFrom(netip.IPv4Unspecified(), 0), For: "Kubespray"}
	}
	demands.AllowRerun()
}

// addEdits adds the files that Kubespray changes. It leaves resolv.conf to a service that manages it.
func (k *kind) addEdits(demands *installer.Demands, name string, state *facts.NodeState) {
	if state == nil || !k.hasKubelet() {
		return
	}
	demands.Users = append(demands.Users, facts.KubeUser)
	if k.is("override_system_hostname") && name != state.Hostname {
		demands.Edits = append(demands.Edits, facts.HostnameFile)
	}
	isManaged := state.Runs("systemd-resolved") || state.Runs("NetworkManager")
	if k.text("resolvconf_mode") == "host_resolvconf" && k.text("dns_mode") != "none" && !isManaged {
		demands.Edits = append(demands.Edits, facts.ResolvConf)
	}
}

func (k *kind) imageFolder() string {
	switch k.text("container_manager") {
	case "docker":
		return cmp.Or(k.text("docker_daemon_graph"), "/var/lib/docker")
	case "crio":
		return "/var/lib/containers"
	}
	return cmp.Or(k.text("containerd_storage_dir"), "/var/lib/containerd")
}

// addPreflight adds those of kubeadm's checks that Kubespray does not have it ignore. A release without the setting ignores them all.
func (k *kind) addPreflight(demands *installer.Demands) {
	list := k.Settings.get("kubeadm_ignore_preflight_errors")
	heeds := func(check string) bool {
		return list.value != nil && !slices.ContainsFunc(list.texts(), func(name string) bool { return name == "all" || strings.EqualFold(name, check) })
	}
	var all installer.Demands
	all.AddPreflight("v"+strings.TrimPrefix(k.text("kube_version"), "v"), k.isControlPlane())
	if heeds("NumCPU") {
		demands.CPUs = all.CPUs
	}
	if heeds("SystemVerification") {
		demands.Kernel, demands.Cgroups, demands.CgroupV2 = all.Kernel, all.Cgroups, all.CgroupV2
	}
}
