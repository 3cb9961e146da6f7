package kubekey3

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/manifests"
)

// The container runtimes that kk installs.
const (
	docker     = "docker"
	containerd = "containerd"
)

// cluster is the config with kk's defaults, and the plan that is being made from it.
type cluster struct {
	*kubeKey
	plan  *installer.Plan
	nodes []*facts.Node
	spec  config.Settings
	// versions are those of the components.
	versions versions

	hosts kubekey.Hosts
	// members are the hosts that join the cluster.
	members, controlPlane, workers, etcdHosts, registryHosts kubekey.Hosts

	// distribution is kubernetes, k3s or k8e, and kubernetes is its version.
	distribution, kubernetes string
	runtime, networkPlugin   string
	// etcdType says who runs etcd: kubekey, kubeadm or external. loadBalancer is haproxy, kube-vip or empty.
	etcdType, loadBalancer string
}

func (k *kubeKey) newCluster(plan *installer.Plan, hosts kubekey.Hosts, nodes []*facts.Node) *cluster {
	spec := k.Parsed.Settings
	c := &cluster{
		kubeKey: k, plan: plan, nodes: nodes, spec: spec, versions: versionsOf(k.program.release), hosts: hosts,
		members:       hosts.In("master", "control-plane", "worker"),
		controlPlane:  hosts.In("master", "control-plane"),
		workers:       hosts.In("worker"),
		etcdHosts:     hosts.In("etcd"),
		registryHosts: hosts.In("registry"),
		runtime:       cmp.Or(spec.Text("kubernetes.containerManager"), docker),
		networkPlugin: cmp.Or(spec.Text("network.plugin"), "calico"),
		etcdType:      cmp.Or(spec.Text("etcd.type"), "kubekey"),
		loadBalancer:  spec.Text("controlPlaneEndpoint.internalLoadbalancer"),
	}
	// kk adds a missing "v", and takes v1.21.4-k3s for a version and a distribution.
	version, suffix, _ := strings.Cut(cmp.Or(spec.Text("kubernetes.version"), c.versions.kubernetes), "-")
	c.kubernetes = "v" + strings.TrimPrefix(version, "v")
	c.distribution = cmp.Or(suffix, spec.Text("kubernetes.type"), "kubernetes")
	return c
}

// releaseIsBefore is false when the release is not known.
func (c *cluster) releaseIsBefore(release string) bool {
	return c.program.release != "" && identity.Compare(c.program.release, release) < 0
}

func (c *cluster) kubernetesIsAtLeast(version string) bool {
	return identity.Compare(c.kubernetes, version) >= 0
}

// number returns a setting that is a whole number. checkTypes fails one that is not.
func (c *cluster) number(key string, otherwise int) int {
	value, _ := strconv.Atoi(c.spec.Text(key))
	return cmp.Or(value, otherwise)
}

// skipsSystemSetUp reports whether kk leaves the host name, /etc/hosts, swap, the firewall and the kernel's settings alone.
func (c *cluster) skipsSystemSetUp() bool { return c.spec.IsTrue("system.skipConfigureOS") }

func (c *cluster) installsHarbor() bool {
	return len(c.registryHosts) > 0 && c.spec.Text("registry.type") == "harbor"
}

// extraPackages returns those that the config adds for a node.
func (c *cluster) extraPackages(node *facts.Node) []string {
	return manifests.Names{RPM: c.Parsed.RPMs, Deb: c.Parsed.Debs}.For(node.OS.Family)
}

// byArch groups hosts by the arch that the config gives them.
func byArch(hosts kubekey.Hosts) map[string]kubekey.Hosts {
	groups := map[string]kubekey.Hosts{}
	for _, host := range hosts {
		groups[host.Arch] = append(groups[host.Arch], host)
	}
	return groups
}
