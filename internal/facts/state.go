package facts

import (
	"net/netip"
	"path"
	"slices"
	"strings"
)

// NodeState is the hardware, network and running programs of a live node.
type NodeState struct {
	Hostname string `json:"hostname"`
	// CPUs are those that a login may use, which is how kubeadm counts them.
	CPUs      int   `json:"cpus"`
	MemoryKiB int64 `json:"memory_kib"`
	Swap      bool  `json:"swap,omitempty"`
	// Systemd is set when systemd is the init system.
	Systemd bool `json:"systemd,omitempty"`
	// Cgroups are the controllers that are enabled.
	Cgroups  []string `json:"cgroups,omitempty"`
	CgroupV1 bool     `json:"cgroup_v1,omitempty"`

	Interfaces []Interface `json:"interfaces,omitempty"`
	Routes     []Route     `json:"routes,omitempty"`
	Listeners  []Listener  `json:"listeners,omitempty"`
	// NameServers are those in ResolvConf. Resolved is nil unless systemd-resolved runs.
	NameServers []string  `json:"name_servers,omitempty"`
	Resolved    *Resolved `json:"resolved,omitempty"`
	// Firewall is Firewalld or UFW, if one of those is on.
	Firewall string `json:"firewall,omitempty"`
	// Forwards says whether the kernel forwards IPv4 packets.
	Forwards bool `json:"forwards,omitempty"`
	// Proxy is the one in the environment of a login, if there is one.
	Proxy *Proxy `json:"proxy,omitempty"`

	Disks []Disk `json:"disks,omitempty"`
	// Links has the targets of the links to folders in /, /var, /var/lib, /usr and /usr/local.
	Links map[string]string `json:"links,omitempty"`

	// Locked lists those of the SystemFiles that root cannot change.
	Locked []string `json:"locked,omitempty"`
	// Users has KubeUser and EtcdUser, if they exist.
	Users []string `json:"users,omitempty"`
	// DropIns are those of the container runtimes' services.
	DropIns []DropIn `json:"drop_ins,omitempty"`

	// Running lists the Daemons that run.
	Running []string `json:"running,omitempty"`
	// ClusterFiles lists those of KnownClusterFiles that exist.
	ClusterFiles []string `json:"cluster_files,omitempty"`
	// KubeletVersion is that of a running kubelet, such as "v1.33.4".
	KubeletVersion string `json:"kubelet_version,omitempty"`
	// Runtimes are the container runtimes that are installed.
	Runtimes []Runtime `json:"runtimes,omitempty"`

	Unread []string `json:"unread,omitempty"`
}

// Interface is a network interface, with each address and the length of its network.
type Interface struct {
	Name      string         `json:"name"`
	Addresses []netip.Prefix `json:"addresses,omitempty"`
}

// Route is an entry of the main routing table. A default route goes to a prefix of length 0.
type Route struct {
	To        netip.Prefix `json:"to"`
	Interface string       `json:"interface"`
}

// Listener is a TCP port in use. The Program is empty when it could not be seen.
type Listener struct {
	At      netip.AddrPort `json:"at"`
	Program string         `json:"program,omitempty"`
}

// Resolved has the name servers in ResolvedConf.
type Resolved struct {
	NameServers []string `json:"name_servers,omitempty"`
}

// Proxy says that proxy variables are set. The proxy's address is left out, since it may hold a password.
type Proxy struct {
	NoProxy string `json:"no_proxy,omitempty"`
}

// Disk is a mounted filesystem.
type Disk struct {
	Path string `json:"path"`
	Type string `json:"type"`
	// FreeMiB goes up to AmpleMiB. It is nil for a network filesystem, which may never answer.
	FreeMiB *int64 `json:"free_mib,omitempty"`
	// ReadOnly and NoExec are known only with FreeMiB.
	ReadOnly bool `json:"read_only,omitempty"`
	NoExec   bool `json:"no_exec,omitempty"`
}

// DropIn is a file that adds to a systemd service. It gives the service a proxy, or another command.
type DropIn struct {
	Service     string `json:"service"`
	Path        string `json:"path"`
	Proxy       *Proxy `json:"proxy,omitempty"`
	SetsCommand bool   `json:"sets_command,omitempty"`
}

// The accounts that installers add.
const (
	KubeUser = "kube"
	EtcdUser = "etcd"
)

// The files of the system that installers edit, besides the AccountFiles and ResolvConf.
const (
	HostsFile    = "/etc/hosts"
	HostnameFile = "/etc/hostname"
	SysctlConf   = "/etc/sysctl.conf"
)

// AccountFiles returns those that useradd changes.
func AccountFiles() []string {
	return []string{"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow"}
}

// SystemFiles returns all that installers edit.
func SystemFiles() []string {
	return append(AccountFiles(), HostsFile, HostnameFile, SysctlConf, ResolvConf)
}

// CommandLength is where the kernel cuts the name of a process.
const CommandLength = 15

// The firewalls that KubeKey stops.
const (
	Firewalld = "firewalld"
	UFW       = "ufw"
)

// The files with a node's name servers.
const (
	ResolvConf   = "/etc/resolv.conf"
	ResolvedConf = "/run/systemd/resolve/resolv.conf"
)

// The files that an earlier install leaves.
const (
	KubernetesFolder = "/etc/kubernetes"
	AdminConf        = KubernetesFolder + "/admin.conf"
	KubeletConf      = KubernetesFolder + "/kubelet.conf"
	BootstrapConf    = KubernetesFolder + "/bootstrap-kubelet.conf"
	ClusterCA        = KubernetesFolder + "/pki/ca.crt"
	APIServerPod     = KubernetesFolder + "/manifests/kube-apiserver.yaml"
	ControllerPod    = KubernetesFolder + "/manifests/kube-controller-manager.yaml"
	SchedulerPod     = KubernetesFolder + "/manifests/kube-scheduler.yaml"
	EtcdPod          = KubernetesFolder + "/manifests/etcd.yaml"
	EtcdEnv          = "/etc/etcd.env"
	EtcdData         = "/var/lib/etcd/member"
	// EtcdLostAndFound is there when etcd's folder is a disk of its own.
	EtcdLostAndFound = "/var/lib/etcd/lost+found"
)

// UnitFiles returns the paths at which systemd looks for a service.
func UnitFiles(service string) (paths []string) {
	for _, folder := range []string{"/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"} {
		paths = append(paths, folder+"/systemd/system/"+service+".service")
	}
	return paths
}

// KnownClusterFiles returns the files that are looked for on every node.
func KnownClusterFiles() []string {
	return slices.Concat(
		[]string{AdminConf, KubeletConf, BootstrapConf, ClusterCA, APIServerPod, ControllerPod, SchedulerPod, EtcdPod, EtcdEnv, EtcdData, EtcdLostAndFound},
		UnitFiles("kubelet"), UnitFiles("etcd"))
}

// Daemons returns the programs that are looked for among a node's processes.
func Daemons() []string {
	return []string{"containerd", "dockerd", "etcd", "kube-apiserver", "kubelet", "NetworkManager", "systemd-resolved"}
}

// Runs reports whether one of the Daemons runs.
func (s *NodeState) Runs(daemon string) bool { return slices.Contains(s.Running, daemon) }

// HasAny reports whether one of these KnownClusterFiles exists.
func (s *NodeState) HasAny(files ...string) bool {
	return slices.ContainsFunc(files, func(file string) bool { return slices.Contains(s.ClusterFiles, file) })
}

// InCluster reports whether the node is a working member of a cluster.
func (s *NodeState) InCluster() bool {
	if s == nil || !s.Runs("kubelet") || !s.HasAny(KubeletConf) {
		return false
	}
	return !s.HasAny(APIServerPod) || s.Runs("kube-apiserver")
}

// DiskOf returns the filesystem on which a folder lies, or will lie once it is made.
func (s *NodeState) DiskOf(folder string) (disk Disk, found bool) {
	folder = path.Clean(folder)
	for link := folder; len(link) > 1; link = path.Dir(link) {
		if target, isLink := s.Links[link]; isLink {
			folder = target + strings.TrimPrefix(folder, link)
			break
		}
	}
	for _, candidate := range s.Disks {
		holds := candidate.Path == "/" || Within(folder, candidate.Path)
		if holds && len(candidate.Path) >= len(disk.Path) {
			disk, found = candidate, true
		}
	}
	return disk, found
}

// Runtime returns the installed container runtime of that name, or nil.
func (s *NodeState) Runtime(name string) *Runtime {
	if s == nil {
		return nil
	}
	for i := range s.Runtimes {
		if s.Runtimes[i].Name == name {
			return &s.Runtimes[i]
		}
	}
	return nil
}
