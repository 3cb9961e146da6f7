package kubekey3

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/components"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
	"github.com/gapready/gapready/internal/report"
)

// checkConfig notes what kk and kubeadm will refuse in the config, or will build a broken cluster from.
func (c *cluster) checkConfig(ctx context.Context) {
	c.checkProgram()
	c.checkTypes()
	c.checkRoles()
	c.checkHosts()
	c.checkArches()
	c.checkKubernetes()
	c.checkLoadBalancer()
	c.checkNetwork()
	components.CheckCertNames(c.plan, "kubernetes.apiserverCertExtraSans", c.spec.List("kubernetes.apiserverCertExtraSans"))
	c.checkRegistryLogins()
	c.checkPassedOn()
	c.checkNamedFiles()
	c.checkAddons(ctx)
}

func (c *cluster) configFile() kubekey.File { return c.Files[config.Cluster] }

func (c *cluster) fail(subject, summary string, evidence ...string) {
	c.plan.Fail(report.Config, subject, summary, evidence...)
}

func (c *cluster) checkProgram() {
	if c.program.damage != nil {
		c.plan.Fail(report.Binaries, "kk", words.Sprintf("The bundle's kk is damaged: %v. Copy it again.", c.program.damage))
	}
}

func (c *cluster) checkRoles() {
	if c.Parsed.Name == "" {
		c.fail("name", words.Sprintf("The config has no metadata.name, and kk crashes without one."))
	}
	if len(c.controlPlane) == 0 {
		c.fail("control-plane", words.Sprintf("No host has the role control-plane, and kk stops without one."))
	}
	switch count := len(c.etcdHosts); {
	case c.etcdType == "external" && len(c.spec.List("etcd.external.endpoints")) == 0:
		c.fail("etcd", words.Sprintf("etcd.type is external, but etcd.external.endpoints is empty."))
	case !slices.Contains([]string{"kubekey", "kubeadm", "external"}, c.etcdType):
		c.fail("etcd", words.Sprintf("kk does not know %s %q. Use one of: %s.", "etcd.type", c.etcdType, "kubekey, kubeadm, external"))
	case c.etcdType != "kubekey":
	case count == 0:
		c.fail("etcd", words.Sprintf("No host has the role etcd, and kk stops without one."))
	case count%2 == 0:
		c.plan.Warn(report.Config, "etcd", words.Sprintf("etcd has %d members. Use an odd number: the extra member adds no fault tolerance.", count))
	}
}

func (c *cluster) checkHosts() {
	for _, host := range c.members {
		if !components.IsDNSName(host.Name) {
			c.fail(host.Name, words.Sprintf("%s cannot be the name of a node. Use only lower-case letters and digits, with dashes or dots between them.", host.Name))
		}
	}
	owners := map[string]string{}
	for _, host := range c.hosts.In("master", "control-plane", "worker", "etcd") {
		if other, taken := owners[host.InternalAddress]; taken && host.InternalAddress != "" {
			c.fail(host.Name, words.Sprintf("%s and %s both have the address %s, so the second cannot join.", other, host.Name, host.InternalAddress))
		}
		owners[host.InternalAddress] = host.Name
	}
}

// checkArches also fails a node that is none of the hosts, if no host has its arch.
func (c *cluster) checkArches() {
	groups := byArch(c.hosts)
	for _, node := range c.nodes {
		arch, host := node.OS.Arch, c.hosts.Of(node)
		finding := report.Finding{ID: report.Config, Status: report.Fail, Node: node.Name, Subject: "arch"}
		switch {
		case node.Unreachable != "" || host != nil && host.Idle:
			continue
		case host != nil && host.Arch != arch:
			finding.Summary = words.Sprintf("The config lists %s as %s, but the node is %s. Give that host `arch: %s`.", host.Name, host.Arch, arch, arch)
		case host == nil && groups[arch] == nil:
			finding.Summary = words.Sprintf("This node is %s, but no host in the config has that arch. Give its host `arch: %s`.", arch, arch)
		default:
			continue
		}
		c.plan.Findings = append(c.plan.Findings, finding)
	}
}

// supportsKubernetes is true when kk's list of versions could not be read.
func (c *cluster) supportsKubernetes() bool {
	return c.program.checksums == nil || c.program.checksums["kubeadm"]["amd64"][c.kubernetes] != ""
}

func (c *cluster) checkKubernetes() {
	if c.distribution != "kubernetes" {
		return
	}
	if !c.supportsKubernetes() {
		c.fail("kubernetes", words.Sprintf("This kk does not support Kubernetes %s.", c.kubernetes),
			words.Sprintf("Supported versions (the newest of each minor release): %s.", strings.Join(latestPatches(c.program.kubernetes()), ", ")))
	}
	runtimes := []string{docker, containerd, "crio", "isula"}
	switch {
	case !slices.Contains(runtimes, c.runtime):
		c.fail("runtime", words.Sprintf("kk does not know %s %q. Use one of: %s.", "kubernetes.containerManager", c.runtime, strings.Join(runtimes, ", ")))
	case c.runtime == docker && c.kubernetesIsAtLeast("v1.24") && c.releaseIsBefore("v3.1.0"):
		c.fail("runtime", words.Sprintf("kk %s cannot install Kubernetes %s on Docker.", c.program.release, c.kubernetes), c.Setting("kubernetes.containerManager", containerd))
	}
	for _, key := range []string{"kubernetes.dnsDomain", "controlPlaneEndpoint.domain"} {
		if domain := c.spec.Text(key); domain != "" && !components.IsDNSName(domain) {
			c.fail("domain", words.Sprintf("kubeadm refuses %s: %q is not a DNS name in lower case.", key, domain))
		}
	}
}

// latestPatches returns the last patch of each minor release. versions must be sorted.
func latestPatches(versions []string) (latest []string) {
	minor := func(version string) string { return version[:max(strings.LastIndex(version, "."), 0)] }
	for i, version := range versions {
		if i == len(versions)-1 || minor(versions[i+1]) != minor(version) {
			latest = append(latest, version)
		}
	}
	return latest
}

func (c *cluster) checkLoadBalancer() {
	const subject = "load-balancer"
	hasAddress := c.spec.Has("controlPlaneEndpoint.address")
	hasOwnDNS := c.spec.IsTrue("controlPlaneEndpoint.externalDNS") && !c.releaseIsBefore("v3.0.8")
	hasInternal := c.loadBalancer == "haproxy" || c.loadBalancer == "kube-vip"
	switch {
	case c.loadBalancer == "haproxy" && hasAddress:
		c.fail(subject, words.Sprintf("kk stops when controlPlaneEndpoint has both haproxy and an address. Delete one of them."))
	case len(c.controlPlane) == 1 && hasAddress && c.releaseIsBefore("v3.0.8"):
		c.fail(subject, words.Sprintf("kk %s stops when a single control-plane node has controlPlaneEndpoint.address. Delete the address.", c.program.release))
	case len(c.controlPlane) > 1 && !hasAddress && !hasOwnDNS && !hasInternal:
		c.fail(subject, words.Sprintf("There are %d control-plane nodes and no load balancer, so kubeadm may wait for the wrong node.", len(c.controlPlane)),
			c.Setting("controlPlaneEndpoint.internalLoadbalancer", "haproxy"))
	case c.endpointPort() != apiPort && c.ownLoadBalancer() == "" && !hasOwnDNS:
		c.fail(subject, words.Sprintf("%s is %d, but the API server listens on %d and no load balancer of yours stands between them. Delete the setting.",
			"controlPlaneEndpoint.port", c.endpointPort(), apiPort))
	case c.loadBalancer == "kube-vip" && !hasAddress && len(c.controlPlane) > 2 && c.releaseIsBefore("v3.0.8"):
		c.fail(subject, words.Sprintf("kk %s stops when kube-vip has no controlPlaneEndpoint.address.", c.program.release))
	case c.loadBalancer == "kube-vip" && !hasAddress:
		c.plan.Warn(report.Config, subject, words.Sprintf("kube-vip has no controlPlaneEndpoint.address, so it will take the address of the first control-plane node."))
	}
}

func (c *cluster) checkNetwork() {
	plugins := []string{"calico", "flannel", "cilium", "kubeovn", "hybridnet", "none"}
	if !slices.Contains(plugins, c.networkPlugin) && c.networkPlugin != "custom" {
		c.fail("network-plugin", words.Sprintf("kk does not know network.plugin %q, and would install no network at all. Use one of: %s.", c.networkPlugin, strings.Join(plugins, ", ")))
	}
	setting := func(key, otherwise string) kubekey.Range {
		return kubekey.Range{Key: key, Value: cmp.Or(c.spec.Text(key), otherwise)}
	}
	network := kubekey.Network{
		Pods: setting("network.kubePodsCIDR", "10.233.64.0/18"), Services: setting("network.kubeServiceCIDR", "10.233.0.0/18"),
		NodeMask4: c.number("kubernetes.nodeCidrMaskSize", 24), NodeMask6: c.number("kubernetes.nodeCidrMaskSizeIPv6", 64),
		SharesAreUsed: c.networkPlugin == "flannel",
	}
	for _, host := range c.members {
		network.NodeAddresses = append(network.NodeAddresses, host.InternalAddress)
	}
	kubekey.CheckNetwork(c.plan, network)
}

// checkRegistryLogins looks at every entry under auths, since kk writes them all into containerd's TOML as they are.
func (c *cluster) checkRegistryLogins() {
	auths := c.spec.Under("registry.auths")
	for _, host := range auths.Keys() {
		login := auths.Entry(host)
		switch {
		case auths.IsNull(host):
			c.fail("auths", words.Sprintf("The entry %s under registry.auths is empty, and kk crashes on that. Delete it.", host))
		case c.runtime == containerd && strings.ContainsAny(string(login.Secret("password"))+login.Text("username"), `\"`):
			c.fail("auths", words.Sprintf("The login for %s has a backslash or a double quote, which breaks containerd's config file. Use another password.", host))
		}
	}
}
