// Package healthy makes the facts of a running node that meets every installer's demands, for tests.
package healthy

import (
	"net/netip"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/osdetect"
)

// Node returns an Ubuntu node with these addresses on eth0. Its installed packages are not known.
func Node(name string, addresses ...string) *facts.Node {
	node := &facts.Node{Schema: facts.Schema, Name: name, Remote: true, FromInventory: true}
	node.OS = osdetect.Release{ID: "ubuntu", Release: "22.04", Series: "22.04", Family: osdetect.Debian, Arch: "amd64", Supported: true}
	node.System.Manager = deps.Apt
	found := &facts.Prerequisites{Has: map[string]bool{facts.CNIFolder: true}, FreeMiB: map[string]int64{"/tmp": facts.AmpleMiB}, SecurePath: new(true)}
	for _, program := range facts.Programs() {
		found.Has[program] = true
	}
	node.System.Prerequisites = found
	Start(node, addresses...)
	return node
}

// Start gives the facts of a tree what only a running node has.
func Start(node *facts.Node, addresses ...string) {
	device := facts.Interface{Name: "eth0"}
	for _, address := range addresses {
		device.Addresses = append(device.Addresses, netip.PrefixFrom(netip.MustParseAddr(address), 24))
	}
	found := node.System.Prerequisites
	found.Addresses = append([]string{"127.0.0.1"}, addresses...)
	if found.Kernel == "" {
		found.Kernel = "5.15.0-91-generic"
	}
	node.Clock = &facts.Clock{}
	node.Login = &facts.Login{User: "root"}
	node.System.Live = true
	node.System.State = &facts.NodeState{
		Hostname: node.Name, CPUs: 4, MemoryKiB: 8 << 20, Systemd: true, Forwards: true, Cgroups: []string{"cpuset", "cpu", "io", "memory", "pids"},
		Interfaces:  []facts.Interface{device},
		Routes:      []facts.Route{{To: netip.MustParsePrefix("0.0.0.0/0"), Interface: device.Name}},
		Listeners:   []facts.Listener{{At: netip.MustParseAddrPort("0.0.0.0:22"), Program: "sshd"}},
		NameServers: []string{"192.0.2.53"},
		Disks:       []facts.Disk{{Path: "/", Type: "ext4", FreeMiB: new(int64(facts.AmpleMiB))}},
	}
}

// Listen has a program listen at an address such as "0.0.0.0:6443".
func Listen(node *facts.Node, program, at string) {
	state := node.System.State
	state.Listeners = append(state.Listeners, facts.Listener{At: netip.MustParseAddrPort(at), Program: program})
}

// Mount gives a node a disk with so much free space.
func Mount(node *facts.Node, folder string, freeMiB int64) {
	state := node.System.State
	state.Disks = append(state.Disks, facts.Disk{Path: folder, Type: "ext4", FreeMiB: &freeMiB})
}

// Join makes a node a working member of a cluster, and on the control plane one of etcd too.
func Join(node *facts.Node, kubernetes string, isControlPlane bool) {
	state := node.System.State
	state.Running, state.KubeletVersion = []string{"containerd", "kubelet"}, kubernetes
	state.ClusterFiles = []string{facts.KubeletConf, facts.ClusterCA, facts.UnitFiles("kubelet")[0]}
	Listen(node, "kubelet", "[::]:10250")
	if isControlPlane {
		state.Running = append(state.Running, "etcd", "kube-apiserver")
		state.ClusterFiles = append(state.ClusterFiles, facts.AdminConf, facts.APIServerPod, facts.EtcdEnv, facts.EtcdData, facts.UnitFiles("etcd")[0])
		Listen(node, "kube-apiserver", "[::]:6443")
		Listen(node, "etcd", "127.0.0.1:2379")
	}
}
