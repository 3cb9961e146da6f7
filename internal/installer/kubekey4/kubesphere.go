package kubekey4

import (
	"strings"

	"github.com/gapready/gapready/internal/installer/kubesphere/addon"
)

// planKubeSphere adds the KubeSphere whose chart lies in the bundle, if any.
func (e *evaluated) planKubeSphere() {
	target := addon.Cluster{Registry: withoutLogin(strings.TrimSpace(e.setting("image_registry.auth.registry"))), Nodes: map[string][]string{}}
	for _, host := range e.Groups["k8s_cluster"] {
		if arch := e.archOf(host); arch != "" {
			target.Nodes[arch] = append(target.Nodes[arch], e.nodeNames([]string{host})...)
		}
	}
	addon.AddRelease4(e.plan, e.Top, target)
}
