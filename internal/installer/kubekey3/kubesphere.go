package kubekey3

import (
	"os"

	"github.com/gapready/gapready/internal/installer/kubesphere/addon"
)

// planKubeSphere adds the KubeSphere that the config or the bundle asks for, if any.
func (c *cluster) planKubeSphere() {
	target := addon.Cluster{
		Registry: c.privateRegistry(), NamespaceOverride: c.spec.Text("registry.namespaceOverride"), Nodes: map[string][]string{},
		Kubernetes: c.kubernetes, ControlPlanes: len(c.controlPlane), HasAddons: len(c.spec.Items("addons")) > 0, ZoneCN: os.Getenv("KKZONE") == "cn",
	}
	for arch, hosts := range byArch(c.members) {
		target.Nodes[arch] = hosts.NodeNames()
	}
	addon.AddRelease3(c.plan, c.configFile().Text, target)
	addon.AddRelease4(c.plan, c.Top, target)
}
