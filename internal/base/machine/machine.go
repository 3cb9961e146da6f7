// Package machine tells the machine that gapready runs on from any other. It looks up no name.
package machine

import (
	"net"
	"net/netip"
	"slices"
	"sync"
)

// HasAddress reports whether one of its interfaces has that IP address.
func HasAddress(address string) bool {
	return slices.ContainsFunc(addresses(), func(own net.Addr) bool {
		prefix, err := netip.ParsePrefix(own.String())
		return err == nil && prefix.Addr().String() == address
	})
}

var addresses = sync.OnceValue(func() []net.Addr {
	found, _ := net.InterfaceAddrs() // without them, a host is only taken for another machine
	return found
})
