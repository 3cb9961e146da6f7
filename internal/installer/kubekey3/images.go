package kubekey3

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/need"
)

// chinaRepository is where kk takes every image from when KKZONE is cn.
const chinaRepository = "registry.cn-beijing.aliyuncs.com/kubesphereio"

// maxNodesWithoutTypha is the size of a cluster beyond which kk gives Calico its cache.
const maxNodesWithoutTypha = 50

// listImages adds the container images that the nodes will pull.
func (c *cluster) listImages() {
	v := c.versions
	pause, coreDNS := c.pauseAndCoreDNS()
	isOn := c.spec.IsTrue
	withOpenEBS := c.Parsed.KubeSphere != "" || c.configuresOpenEBS()
	for _, row := range []struct {
		name, tag string
		hosts     kubekey.Hosts
		wanted    bool
	}{
		{"kubesphere/pause", pause, c.members, true},
		{"coredns/coredns", coreDNS, c.members, true},
		{"kubesphere/kube-apiserver", c.kubernetes, c.controlPlane, true},
		{"kubesphere/kube-controller-manager", c.kubernetes, c.controlPlane, true},
		{"kubesphere/kube-scheduler", c.kubernetes, c.controlPlane, true},
		{"kubesphere/kube-proxy", c.kubernetes, c.members, !isOn("kubernetes.disableKubeProxy")},
		{"kubesphere/k8s-dns-node-cache", v.nodeCache, c.members, isOn("kubernetes.nodelocaldns") || !c.spec.Has("kubernetes.nodelocaldns")},
		{"kubesphere/etcd", v.etcd, c.controlPlane, c.etcdType == "kubeadm"},
		{"kubesphere/multus-cni", "v3.8", c.members, isOn("network.multusCNI.enabled")},
		{"library/haproxy", v.haproxy, c.workers, c.loadBalancer == "haproxy"},
		{"plndr/kube-vip", v.kubeVIP, c.controlPlane, c.loadBalancer == "kube-vip"},
		{"kubesphere/kata-deploy", "stable", c.workers, isOn("kubernetes.kata.enabled")},
		{"kubesphere/node-feature-discovery", "v0.10.0", c.members, isOn("kubernetes.nodeFeatureDiscovery.enabled")},
		{"openebs/provisioner-localpv", "3.3.0", c.workers, withOpenEBS},
		{"openebs/linux-utils", "3.3.0", c.workers, withOpenEBS},
	} {
		if row.wanted {
			c.addImage(row.name, row.tag, row.hosts)
		}
	}
	for _, image := range c.networkImages() {
		name, tag, _ := strings.Cut(image, ":")
		c.addImage(name, tag, c.members)
	}
}

// configuresOpenEBS reports whether the config asks for local storage. Without KubeSphere, kk heeds that only with --with-local-storage.
func (c *cluster) configuresOpenEBS() bool { return c.spec.Has("storage.openebs.basePath") }

// networkImages returns those of the network plugin.
func (c *cluster) networkImages() []string {
	v := c.versions
	switch c.networkPlugin {
	case "calico":
		images := []string{"calico/kube-controllers:" + v.calico, "calico/cni:" + v.calico, "calico/node:" + v.calico, "calico/pod2daemon-flexvol:" + v.calico}
		if len(c.members) > maxNodesWithoutTypha || c.spec.IsTrue("network.calico.typha.enabled") {
			images = append(images, "calico/typha:"+v.calico)
		}
		return images
	case "flannel":
		if c.releaseIsBefore("v3.0.8") {
			return []string{"kubesphere/flannel:v0.12.0"}
		}
		return []string{"flannel/flannel:v0.21.3", "flannel/flannel-cni-plugin:v1.1.2"}
	case "cilium":
		return []string{"cilium/cilium:" + v.cilium, "cilium/operator-generic:" + v.cilium}
	case "kubeovn":
		return []string{"kubeovn/kube-ovn:" + v.kubeOVN}
	case "hybridnet":
		return []string{"hybridnetdev/hybridnet:v0.8.6"}
	}
	return nil
}

// addImage takes the image's name on Docker Hub, with its namespace.
func (c *cluster) addImage(name, tag string, hosts kubekey.Hosts) {
	groups := byArch(hosts)
	for _, arch := range slices.Sorted(maps.Keys(groups)) {
		c.plan.Needs = append(c.plan.Needs, need.Need{
			Kind: need.Image, Name: name, Version: tag, Arch: arch, Nodes: groups[arch].NodeNames(), At: c.pulledAs(name + ":" + tag),
			Source: need.Source{Address: "docker.io/" + name + ":" + tag, China: chinaRepository + "/" + path.Base(name) + ":" + tag},
		})
	}
}
