package kubekey4

import (
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
)

// demands returns what kk needs a host to be like, besides what its playbooks assert.
// The name is empty for a node that is none of the hosts.
func (e *evaluated) demands(host string) *installer.Demands {
	demands := &installer.Demands{Programs: []string{"sudo"}, Tools: []string{"tar"}, CopiesTo: "/tmp", SecurePath: true}
	settings := e.Settings(host)
	for _, key := range []string{"internal_ipv4", "internal_ipv6"} {
		if address := playbook.Text(settings, key); address != "" {
			demands.Addresses = append(demands.Addresses, address)
		}
	}
	return demands
}
