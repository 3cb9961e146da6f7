package installer

import (
	"net"
	"slices"
	"strconv"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
)

// Connection is a TCP port on another machine that a node must reach.
type Connection struct {
	Host string
	Port int
	// For is the program that listens there, or will.
	For  string
	Kind ConnectionKind
	// Node is the node that has the address, for ToNode.
	Node *facts.Node `json:"-"`
	// Optional is set when the install gets through without it.
	Optional bool
}

// ConnectionKind says what answer a Connection needs before the install.
type ConnectionKind int

// The kinds of Connection.
const (
	// ToNode goes to a port that the install will open. Nothing may block it.
	ToNode ConnectionKind = iota
	// ToServer goes to a server that must run already.
	ToServer
	// ToLoadBalancer goes to one that may refuse connections while it has no working backend.
	ToLoadBalancer
	// ToName needs only a name that resolves.
	ToName
)

// Address is the host and the port.
func (c Connection) Address() string { return net.JoinHostPort(c.Host, strconv.Itoa(c.Port)) }

// Question names the test of the connection among a node's answers.
func (c Connection) Question() string { return "connect to " + c.Address() }

// Member is a node that the installer works on.
type Member struct {
	Node *facts.Node
	// Address is the one at which the other members reach it.
	Address                     string
	Kubelet, ControlPlane, Etcd bool
	// RegistryPort is set if the installer puts a registry there.
	RegistryPort int
	// StopsFirewall is set when the installer stops firewalld and ufw there.
	StopsFirewall bool
}

// ClusterPorts are the ports on which the members listen.
type ClusterPorts struct{ API, Etcd, EtcdPeer int }

// isTestable is false where a test would say nothing about the install, or would repeat the finding of a wrong address.
func (m Member) isTestable() bool {
	if m.Node == nil || m.Node.System.State == nil || m.Node.System.Prerequisites == nil {
		return false
	}
	firewallGoes := m.StopsFirewall && m.Node.System.State.Firewall != ""
	return !firewallGoes && slices.Contains(m.Node.System.Prerequisites.Addresses, m.Address)
}

// Connect adds, to the demands on each member, the ports of the other members that it must reach.
func (p *Plan) Connect(members []Member, ports ClusterPorts) {
	members = slices.DeleteFunc(slices.Clone(members), func(member Member) bool { return !member.isTestable() })
	for _, from := range members {
		demands := p.On(from.Node).Demands
		for _, to := range members {
			if demands != nil && from.Node != to.Node {
				demands.Connections = append(demands.Connections, connectionsBetween(from, to, ports)...)
			}
		}
	}
}

func connectionsBetween(from, to Member, ports ClusterPorts) (connections []Connection) {
	add := func(port int, program string, optional bool) {
		connections = append(connections, Connection{Host: to.Address, Port: port, For: program, Node: to.Node, Optional: optional})
	}
	if from.Kubelet && to.ControlPlane {
		add(ports.API, "kube-apiserver", false)
	}
	if to.Etcd && (from.ControlPlane || from.Etcd) {
		add(ports.Etcd, "etcd", false)
	}
	if to.Etcd && from.Etcd {
		add(ports.EtcdPeer, "etcd", false)
	}
	if from.Kubelet && to.RegistryPort != 0 {
		add(to.RegistryPort, "registry", false)
	}
	// Without this one the cluster runs, but kubectl logs and exec fail.
	if from.ControlPlane && to.Kubelet {
		add(kubeletPort, "kubelet", true)
	}
	return connections
}

// AddLoadBalancer adds the connection to a load balancer that the site runs in front of the API servers.
func (d *Demands) AddLoadBalancer(host string, port int) {
	d.Connections = append(d.Connections, Connection{Host: host, Port: port, For: "kube-apiserver", Kind: ToLoadBalancer})
}

// ConnectionsOf returns the connections that a node is to test.
func (p *Plan) ConnectionsOf(node *facts.Node) []Connection {
	planned := p.On(node)
	if planned.Demands == nil || node.Unreachable != "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(planned.Demands.Connections), func(connection Connection) bool { return sources.PublicHost(connection.Host) })
}
