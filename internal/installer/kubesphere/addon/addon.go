// Package addon adds KubeSphere to the plan of a KubeKey install: release 3 from the ClusterConfiguration in
// KubeKey's config, and release 4 from a ks-core chart in the bundle.
package addon

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// Cluster is what KubeSphere is installed on.
type Cluster struct {
	// Registry is the private registry, with its path if it has one. It is empty if the config names none.
	Registry string
	// Nodes are the names of the cluster's nodes, by arch.
	Nodes map[string][]string

	// The other fields matter for release 3 only.

	// NamespaceOverride is KubeKey's setting of that name.
	NamespaceOverride string
	// Kubernetes is a version such as v1.26.5.
	Kubernetes    string
	ControlPlanes int
	// HasAddons is set when KubeKey installs add-ons, which may bring a StorageClass.
	HasAddons bool
	// ZoneCN is set when KKZONE=cn is in the environment.
	ZoneCN bool
}

// addImage adds a need for each arch, unless the plan has it already. upstream is the image's name on the internet.
func addImage(plan *installer.Plan, cluster Cluster, upstream ref.Ref, pulledAs string, optional bool) {
	wanted := need.Need{Kind: need.Image, Name: upstream.Repository(), Version: upstream.Reference(), At: pulledAs, Optional: optional}
	// The vendor withdrew its own images, so there is no address to promise.
	if upstream.Namespace != "kubesphere" {
		wanted.Source.Address = upstream.String()
	}
	for _, arch := range slices.Sorted(maps.Keys(cluster.Nodes)) {
		wanted.Arch, wanted.Nodes = arch, cluster.Nodes[arch]
		i := slices.IndexFunc(plan.Needs, func(known need.Need) bool { return known.At == pulledAs && known.Arch == arch })
		if i < 0 {
			plan.Needs = append(plan.Needs, wanted)
		} else if !optional {
			plan.Needs[i].Optional = false
		}
	}
}

// pushedNames returns the names that the install pushes, to any registry.
func pushedNames(plan *installer.Plan) (names []ref.Ref) {
	for _, registry := range plan.Registries {
		for _, name := range registry.Pushed {
			names = append(names, ref.Parse(name))
		}
	}
	return names
}

// values is a YAML mapping. Its keys are paths with dots.
type values map[string]any

func (v values) lookup(key string) (value any, found bool) {
	value = map[string]any(v)
	for name := range strings.SplitSeq(key, ".") {
		mapping, _ := value.(map[string]any)
		if value, found = mapping[name]; !found {
			return nil, false
		}
	}
	return value, true
}

func (v values) has(key string) bool {
	_, found := v.lookup(key)
	return found
}

func (v values) text(key string) string {
	if value, _ := v.lookup(key); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

// isOn follows Jinja and Helm, for which any text but the empty one is true, even "false" in quotes.
func (v values) isOn(key string) bool {
	value, _ := v.lookup(key)
	return value != nil && value != false && value != "" && value != 0.0
}
