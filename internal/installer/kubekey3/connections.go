package kubekey3

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"

	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey"
)

// The ports on which kk 3 has every API server, and its own registry, listen.
const (
	apiPort      = 6443
	registryPort = 443
)

func (c *cluster) endpointDomain() string {
	return cmp.Or(c.spec.Text("controlPlaneEndpoint.domain"), "lb.kubesphere.local")
}

func (c *cluster) endpointPort() int { return c.number("controlPlaneEndpoint.port", apiPort) }

// connectNodes adds the ports that the nodes must reach on each other.
func (c *cluster) connectNodes() {
	if c.distribution != "kubernetes" {
		return
	}
	var members []installer.Member
	for _, host := range c.hosts.Active() {
		isControlPlane := host.HasRole("master", "control-plane")
		member := installer.Member{
			Node: host.Node, Address: host.InternalAddress, Kubelet: isControlPlane || host.HasRole("worker"), ControlPlane: isControlPlane,
			Etcd:          c.etcdType == "kubekey" && host.HasRole("etcd") || c.etcdType == "kubeadm" && isControlPlane,
			StopsFirewall: !c.skipsSystemSetUp(),
		}
		if host.HasRole("registry") {
			member.RegistryPort = registryPort
		}
		members = append(members, member)
	}
	ports := installer.ClusterPorts{API: apiPort, Etcd: 2379, EtcdPeer: 2380}
	if c.etcdType == "kubekey" {
		ports.Etcd, ports.EtcdPeer = c.number("etcd.port", ports.Etcd), c.number("etcd.peerPort", ports.EtcdPeer)
	}
	c.plan.Connect(members, ports)
}

// demandServers adds the site's own load balancer and etcd, which a new node must reach.
func (c *cluster) demandServers(demands *installer.Demands, isControlPlane bool) {
	if address := c.ownLoadBalancer(); address != "" {
		demands.AddLoadBalancer(address, c.endpointPort())
	}
	if c.etcdType != "external" || !isControlPlane {
		return
	}
	for _, endpoint := range c.spec.List("etcd.external.endpoints") {
		if parsed, err := url.Parse(endpoint); err == nil && parsed.Port() != "" {
			port, _ := strconv.Atoi(parsed.Port()) // Parse takes only digits
			demands.Connections = append(demands.Connections, installer.Connection{Host: parsed.Hostname(), Port: port, For: "etcd", Kind: installer.ToServer})
		}
	}
}

// ownLoadBalancer returns the address of a load balancer that the site runs, or "".
func (c *cluster) ownLoadBalancer() string {
	address := c.spec.Text("controlPlaneEndpoint.address")
	isAPIServer := c.endpointPort() == apiPort && slices.ContainsFunc(c.controlPlane, func(host kubekey.Host) bool {
		return host.Address == address || host.InternalAddress == address
	})
	if c.loadBalancer == "kube-vip" || c.loadBalancer == "haproxy" || isAPIServer {
		return ""
	}
	return address
}
