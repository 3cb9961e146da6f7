package kubekey3

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/osdetect"
)

// demandsOn returns what kk needs a host to be like.
func (c *cluster) demandsOn(host kubekey.Host) *installer.Demands {
	demands := &installer.Demands{Programs: []string{"sudo"}, Tools: []string{"tar"}, CopiesTo: "/tmp", Login: true, Terminal: true}
	if host.HasRole("registry") { // kk init registry comes before the packages
		demands.Programs, demands.Tools = []string{"sudo", "tar"}, nil
		demands.Ports = []installer.Port{{Number: registryPort, For: "registry", Reuses: []string{"registry", "docker-registry", "docker-proxy", "dockerd"}}}
		demands.Room = []installer.Room{{Folder: cmp.Or(c.spec.Text("registry.registryDataDir"), "/mnt/registry"), MinimumMiB: 512, AdvisedMiB: 4096}}
	}
	if host.Node == nil || c.distribution != "kubernetes" {
		return demands
	}
	if host.HasRole("master", "control-plane", "worker", "etcd") && host.InternalAddress != "" {
		demands.Addresses = []string{host.InternalAddress}
	}
	if host.HasRole("etcd") && c.etcdType == "kubekey" {
		c.demandOwnEtcd(demands, host)
	}
	if host.HasRole("master", "control-plane", "worker") {
		c.demandCleanNode(demands, host)
		if !host.State().InCluster() { // kk leaves the members of a cluster as they are
			c.demandNewNode(demands, host)
		}
	}
	demands.Clock.Synchronised = !c.skipsSystemSetUp() && host.FollowsTimeServer(c.spec.List("system.ntpServers"))
	demands.ToolsSetting = c.toolsSetting(demands, host.Node)
	return demands
}

// demandOwnEtcd is for a host on which kk runs etcd as a service. kk takes /etc/etcd.env for a working member.
func (c *cluster) demandOwnEtcd(demands *installer.Demands, host kubekey.Host) {
	switch state := host.State(); {
	case !state.HasAny(facts.EtcdEnv):
		demands.AddEtcd(host.InternalAddress, c.number("etcd.port", 2379), c.number("etcd.peerPort", 2380), cmp.Or(c.spec.Text("etcd.dataDir"), "/var/lib/etcd"))
		demands.Clock.Controller = true
		if !c.skipsSystemSetUp() {
			demands.Users = append(demands.Users, facts.KubeUser, facts.EtcdUser)
		}
		demands.Leftovers = append(demands.Leftovers, kubekey.OldEtcdData())
	case !state.Runs("etcd"):
		demands.Leftovers = append(demands.Leftovers, kubekey.StoppedEtcd(facts.EtcdEnv))
	}
}

// demandCleanNode lists what an earlier cluster must not have left. When kubeadm refuses a node, kk resets it and tries again.
func (c *cluster) demandCleanNode(demands *installer.Demands, host kubekey.Host) {
	state := host.State()
	if state.InCluster() && !c.controlPlane.HaveNoCluster() {
		return
	}
	leftover := installer.Leftover{
		Subject: "earlier-cluster", Files: []string{facts.KubeletConf, facts.APIServerPod, facts.ControllerPod, facts.SchedulerPod, facts.EtcdPod},
		Harm: words.Sprintf("kk will run `kubeadm reset` on this node, which takes it out of that cluster."),
	}
	signs := []string{facts.AdminConf, facts.APIServerPod}
	if host.HasRole("master", "control-plane") && state.HasAny(signs...) {
		leftover.Files, leftover.Stops = signs, true
		leftover.Harm = words.Sprintf("kk will treat those files as a working cluster, and fail when the cluster does not answer.")
	}
	demands.Leftovers = append(demands.Leftovers, leftover)
}

// demandNewNode is for a host on which kk will run kubeadm.
func (c *cluster) demandNewNode(demands *installer.Demands, host kubekey.Host) {
	isControlPlane := host.HasRole("master", "control-plane")
	demands.AddPreflight(c.kubernetes, isControlPlane)
	demands.AddKubelet(installer.ProgramFolder, c.demandRuntime(demands, host))
	proxyMode := c.spec.Text("kubernetes.proxyMode")
	if c.spec.IsTrue("kubernetes.disableKubeProxy") {
		proxyMode = ""
	}
	demands.AddNetwork(c.networkPlugin, proxyMode, cmp.Or(c.spec.Text("network.kubeServiceCIDR"), "10.233.0.0/18"))
	hasCache := c.spec.Summary("kubernetes.nodelocaldns") != "false"
	if hasCache {
		demands.AddNodeLocalDNS("169.254.25.10")
	}
	demands.NameServer = !c.spec.Has("kubernetes.kubeletConfiguration.resolvConf") && (hasCache || !c.spec.Has("dns.coredns.upstreamDNSServers"))
	demands.Direct = []string{c.endpointDomain(), c.registryHost()}
	for _, member := range c.controlPlane {
		demands.Direct = append(demands.Direct, member.InternalAddress)
	}
	demands.Clock.Signer = c.firstControlPlane()
	// kk makes the certificates of its etcd and of its registry on the controller.
	demands.Clock.Controller = demands.Clock.Controller || len(c.registryHosts) > 0 || isControlPlane && c.etcdType == "kubekey"
	c.demandServers(demands, isControlPlane)
	if c.skipsSystemSetUp() {
		c.demandPrepared(demands, host)
	} else {
		demands.AddSystemSetUp(host.State(), host.Name)
		demands.Edits = append(demands.Edits, facts.HostsFile)
	}

	if isControlPlane {
		c.demandControlPlane(demands, host)
	} else if c.loadBalancer == "haproxy" {
		demands.Ports = append(demands.Ports,
			installer.Port{Number: apiPort, For: "haproxy", Addresses: []string{"127.0.0.1"}}, installer.Port{Number: 8081, For: "haproxy"})
	}
}

// demandPrepared adds what kk's ConfigureOSModule would have done. kk names the kubelet after the config, and kubeadm after the host name.
func (c *cluster) demandPrepared(demands *installer.Demands, host kubekey.Host) {
	demands.Prepared = &installer.Prepared{
		HostName: host.Name, MaySwap: c.spec.Summary("kubernetes.kubeletConfiguration.failSwapOn") == "false", ByScripts: c.spec.Has("system.preInstall"),
	}
	if !demands.Prepared.ByScripts {
		demands.Connections = append(demands.Connections, installer.Connection{Host: c.endpointDomain(), Port: c.endpointPort(), For: "kube-apiserver", Kind: installer.ToName})
	}
}

func (c *cluster) demandControlPlane(demands *installer.Demands, host kubekey.Host) {
	demands.AddControlPlane(apiPort)
	if c.etcdType == "kubeadm" {
		demands.AddEtcd("", 2379, 2380, "/var/lib/etcd")
	}
	if c.loadBalancer != "kube-vip" {
		return
	}
	demands.VirtualIP = c.spec.Text("controlPlaneEndpoint.address")
	// kk finds kube-vip's interface by the address that it logs in to.
	if c.spec.Text("controlPlaneEndpoint.kubevip.mode") != "BGP" && host.Address != host.InternalAddress {
		demands.Addresses = append(demands.Addresses, host.Address)
	}
}

// demandRuntime returns the folder in which the runtime will keep its images. kk configures none that runs already.
func (c *cluster) demandRuntime(demands *installer.Demands, host kubekey.Host) string {
	folder := cmp.Or(c.spec.Text("registry."+c.runtime+"DataDir"), "/var/lib/"+c.runtime)
	running := host.State().Runtime(c.runtime)
	if running == nil || !running.Running {
		return folder
	}
	pause, _ := c.pauseAndCoreDNS()
	demands.Runtime = installer.Runtime{Name: c.runtime, Kept: true, PauseImage: c.pulledAs("kubesphere/pause:" + pause)}
	if c.runtime == containerd {
		demands.Runtime.Oldest = installer.OldestContainerd(c.kubernetes)
	}
	return cmp.Or(running.DataFolder, folder)
}

// firstControlPlane returns the node on which kubeadm makes the cluster's certificates, or nil if it is not among the nodes.
func (c *cluster) firstControlPlane() *facts.Node {
	names := slices.Concat(c.Parsed.Roles["master"], c.Parsed.Roles["control-plane"])
	for _, host := range c.controlPlane {
		if host.Name == names[0] {
			return host.Node
		}
	}
	return nil
}

// toolsSetting returns the line of the config that adds the packages of the tools that a node lacks.
func (c *cluster) toolsSetting(demands *installer.Demands, node *facts.Node) string {
	names := slices.Clone(c.extraPackages(node))
	for _, tool := range demands.Tools {
		if node.System.Prerequisites.Lacks(tool) {
			names = lists.AppendNew(names, facts.PackagesWith(tool, node.OS.Family)[0])
		}
	}
	key := "system.debs"
	if node.OS.Family == osdetect.RPM {
		key = "system.rpms"
	}
	return c.Setting(key, "["+strings.Join(names, ", ")+"]")
}
