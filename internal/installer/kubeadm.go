package installer

import (
	"net/netip"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
)

// This file has the demands that every installer based on kubeadm shares.

const (
	loopback    = "127.0.0.1"
	kubeletPort = 10250
)

// ProgramFolder is where the installers put kubeadm and the runtime, unless told otherwise.
const ProgramFolder = "/usr/local/bin"

// isAtLeast compares versions of Kubernetes, which start with "v".
func isAtLeast(version, oldest string) bool { return identity.Compare(version, oldest) >= 0 }

// AddPreflight adds kubeadm's fatal preflight checks of the hardware, the kernel and the programs.
func (d *Demands) AddPreflight(kubernetes string, isControlPlane bool) {
	if isControlPlane {
		d.CPUs, d.MemoryMiB = 2, 1700
	}
	d.Cgroups = []string{"cpu", "cpuset", "memory", "pids"}
	d.CgroupV2 = isAtLeast(kubernetes, "v1.35")
	// From 1.34 on, kubeadm only warns about the kernel.
	if isAtLeast(kubernetes, "v1.32") && !isAtLeast(kubernetes, "v1.34") {
		d.Kernel = "4.19"
	}
	if isAtLeast(kubernetes, "v1.33") {
		d.Tools = append(d.Tools, "losetup", "mount", "cp")
	} else {
		d.Tools = append(d.Tools, "ip", "iptables", "mount", "nsenter")
	}
}

// AddKubelet adds what every node of a cluster needs: the ports of the kubelet and kube-proxy, and room for programs and images.
func (d *Demands) AddKubelet(programFolder, imageFolder string) {
	d.RunsFrom = append(d.RunsFrom, programFolder, facts.CNIFolder)
	d.Ports = append(d.Ports,
		Port{Number: kubeletPort, For: "kubelet"},
		Port{Number: 10248, For: "kubelet", Addresses: []string{loopback}},
		Port{Number: 10249, For: "kube-proxy", Addresses: []string{loopback}, Optional: true},
		Port{Number: 10256, For: "kube-proxy", Optional: true})
	d.Room = append(d.Room,
		Room{Folder: imageFolder, MinimumMiB: 512, AdvisedMiB: 4096},
		Room{Folder: programFolder, MinimumMiB: 256, AdvisedMiB: 768})
}

// AddSystemSetUp adds the files that an installer changes when it sets a node up. hostName is empty if it keeps the node's.
func (d *Demands) AddSystemSetUp(state *facts.NodeState, hostName string) {
	d.Users = append(d.Users, facts.KubeUser)
	if hostName != "" && hostName != state.Hostname {
		d.Edits = append(d.Edits, facts.HostnameFile)
	}
	if !state.Forwards {
		d.Edits = append(d.Edits, facts.SysctlConf)
	}
}

// AddControlPlane adds the ports of the API server, the controller manager and the scheduler.
func (d *Demands) AddControlPlane(apiPort int) {
	d.Ports = append(d.Ports,
		Port{Number: apiPort, For: "kube-apiserver"},
		Port{Number: 10257, For: "kube-controller-manager"},
		Port{Number: 10259, For: "kube-scheduler"})
}

// AddEtcd adds etcd's ports, and room for the two log files of 64 MB that it makes at its start.
// address is the one that it binds. It is empty for an etcd that kubeadm runs, as kubeadm tests the ports on every address.
func (d *Demands) AddEtcd(address string, port, peerPort int, folder string) {
	client, peer := Port{Number: port, For: "etcd"}, Port{Number: peerPort, For: "etcd"}
	if address != "" {
		client.Addresses, peer.Addresses = []string{address, loopback}, []string{address}
	}
	d.Ports = append(d.Ports, client, peer)
	d.Room = append(d.Room, Room{Folder: folder, MinimumMiB: 128, AdvisedMiB: 2048})
}

// AddNetwork adds the routes and ports that the network plugin and kube-proxy need. serviceRanges has commas between its ranges.
// In IPVS mode the services' addresses are local, so they need no route.
func (d *Demands) AddNetwork(plugin, proxyMode, serviceRanges string) {
	first, _, _ := strings.Cut(serviceRanges, ",")
	services, err := netip.ParsePrefix(strings.TrimSpace(first))
	switch {
	case err != nil: // the check of the config reports it
	case plugin == "flannel":
		d.Route = Route{To: netip.PrefixFrom(services.Addr(), 0).Masked(), For: "flannel"}
	case proxyMode == "iptables" || proxyMode == "nftables":
		d.Route = Route{To: services, For: "kube-proxy"}
	}
	if plugin == "calico" {
		d.Ports = append(d.Ports, Port{Number: 9099, For: "calico-node", Addresses: []string{loopback}, Optional: true})
	}
}

// AddNodeLocalDNS adds the port of the DNS cache, which a name server that listens on every address takes away.
func (d *Demands) AddNodeLocalDNS(address string) {
	d.Ports = append(d.Ports, Port{Number: 53, For: "nodelocaldns", Addresses: []string{address}, Optional: true})
}

// AllowRerun lets each port be in use by its own program, for an installer that carries on where an earlier run stopped.
func (d *Demands) AllowRerun() {
	for i, port := range d.Ports {
		d.Ports[i].Reuses = append(d.Ports[i].Reuses, port.For[:min(len(port.For), facts.CommandLength)])
	}
}

// OldestContainerd returns the first version of containerd whose CRI a kubelet speaks.
func OldestContainerd(kubernetes string) string {
	if isAtLeast(kubernetes, "v1.26") {
		return "1.6.0"
	}
	return ""
}

// ProxyModes returns the modes that kube-proxy takes without a feature gate.
func ProxyModes(kubernetes string) []string {
	if isAtLeast(kubernetes, "v1.31") {
		return []string{"ipvs", "iptables", "nftables"}
	}
	return []string{"ipvs", "iptables"}
}

// NotCoveredWithKubeadm names what gapready never checks of an install with kubeadm. docs/findings.md has a row for each.
func NotCoveredWithKubeadm() []string {
	return []string{
		words.Sprintf("the pod network's traffic"),
		words.Sprintf("how load balancers and external etcd are set up"),
		words.Sprintf("kernel build options"),
		words.Sprintf("the values of extra settings"),
		words.Sprintf("your own scripts"),
		words.Sprintf("the health of an existing cluster"),
	}
}
