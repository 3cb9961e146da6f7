// Package machine tells the machine that gapready runs on from any other. It looks up no name.
package machine

import (
	"net"
	"slices"
	"sync"
)

// Addresses returns the IP addresses of its interfaces, or none if they cannot be read.
func Addresses() []string { return slices.Clone(addresses()) }

// HasAddress reports whether that IP address is one of them.
func HasAddress(address string) bool { return slices.Contains(addresses(), address) }

var addresses = sync.OnceValue(func() (all []string) {
	found, _ := net.InterfaceAddrs()
	for _, address := range found {
		if network, isIP := address.(*net.IPNet); isIP {
			all = append(all, network.IP.String())
		}
	}
	return all
})
