package kubekey

import (
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
	"github.com/gapready/gapready/manifests"
)

// format is what differs between the major versions, and is not a table.
type format struct {
	// kinds are those of its config's documents, and foreign those of the other version's.
	kinds, foreign []config.Kind
	checksSums     bool
	// versionKey is the setting with the version of Kubernetes.
	versionKey string
	// nodeRoles are the roles whose hosts join the cluster.
	nodeRoles []string
	// registry reads the settings of the registry.
	registry func(*config.Config, manifests.Settings) registry
	// stored lists the container images in the work folder.
	stored func(*Reader, *facts.Install, store) []storedImage
}

func formats() map[string]format {
	version3 := []config.Kind{config.Cluster}
	version4 := []config.Kind{config.Variables, config.Inventory}
	return map[string]format{
		"kubekey-3": {
			kinds: version3, foreign: version4, checksSums: true, versionKey: "kubernetes.version",
			nodeRoles: []string{"master", "control-plane", "worker"}, registry: clusterRegistry, stored: storedInLayout,
		},
		"kubekey-4": {
			kinds: version4, foreign: version3, versionKey: "kubernetes.kube_version",
			nodeRoles: []string{"k8s_cluster"}, registry: variablesRegistry, stored: storedInRepositories,
		},
	}
}
