package gather

import (
	"context"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/rootfs"
	"github.com/gapready/gapready/manifests"
)

// ControllerRequest says what to find out about Ansible and Python on this machine.
type ControllerRequest struct {
	Root     rootfs.Root
	Manifest *manifests.Manifest
	// Bundle is nil with --node-only.
	Bundle *facts.Bundle
	// Asked is set by --controller and --netaddr.
	Asked bool
}

// Controller probes Ansible and Python.
func Controller(context.Context, ControllerRequest) facts.Controller { return facts.Controller{} }
