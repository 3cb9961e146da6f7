package gather

import (
	"context"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/rootfs"
	"github.com/gapready/gapready/manifests"
)

// System observes the node's mounts, package sources, leftovers and package manager. The manifest may be nil.
func System(context.Context, rootfs.Root, *manifests.Manifest) facts.System { return facts.System{} }
