package kubekey4

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
)

// endpoint starts the settings of the address at which the nodes reach the API.
const endpoint = "kubernetes.control_plane_endpoint."

// connectNodes adds the ports that the nodes must reach on each other.
func (e *evaluated) connectNodes() {
	if e.program.files == nil || e.Stopped {
		return
	}
	t := target{settings: e.Settings(playbook.Localhost)}
	ports := installer.ClusterPorts{API: t.apiPort(), Etcd: t.port("etcd.port", 2379), EtcdPeer: t.port("etcd.peer_port", 2380)}
	etcdGroup := "etcd"
	if t.text("etcd.deployment_type") == "internal" {
		etcdGroup, ports.Etcd, ports.EtcdPeer = "kube_control_plane", 2379, 2380
	}
	var members []installer.Member
	for _, name := range slices.Sorted(maps.Keys(e.hosts)) {
		member := installer.Member{
			Node: e.hosts[name].Node, Address: e.internalAddress(name), StopsFirewall: true,
			Kubelet: e.isIn("k8s_cluster", name), ControlPlane: e.isIn("kube_control_plane", name), Etcd: e.isIn(etcdGroup, name),
		}
		if e.installsRegistry() && e.isIn("image_registry", name) {
			member.RegistryPort = t.registryPort()
		}
		members = append(members, member)
	}
	e.plan.Connect(members, ports)
}

func (e *evaluated) isIn(group, host string) bool { return slices.Contains(e.Groups[group], host) }

func (t target) apiPort() int { return t.port("kubernetes.apiserver.port", 6443) }

func (t target) registryPort() int {
	return t.port("image_registry.https_port", t.port("image_registry.http_port", 443))
}

func (t target) endpointPort() int {
	return cmp.Or(playbook.Int(t.settings, endpoint+"port"), t.apiPort())
}

// ownLoadBalancer returns the address of a load balancer that the site runs, or "".
func (e *evaluated) ownLoadBalancer(t target) string {
	address := t.text(endpoint + "local.address")
	isAPIServer := t.endpointPort() == t.apiPort() &&
		slices.ContainsFunc(e.Groups["kube_control_plane"], func(name string) bool { return e.internalAddress(name) == address })
	if t.text(endpoint+"type") != "local" || isAPIServer {
		return ""
	}
	return address
}
