package kubekey3

import (
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey"
)

// demandsOn returns what kk needs a host to be like.
func (c *cluster) demandsOn(host kubekey.Host) *installer.Demands {
	demands := &installer.Demands{Programs: []string{"sudo"}, Tools: []string{"tar"}, CopiesTo: "/tmp", Terminal: true}
	if host.HasRole("registry") { // kk init registry comes before the packages
		demands.Programs, demands.Tools = []string{"sudo", "tar"}, nil
	}
	return demands
}
