package download

import (
	"slices"
	"sync"

	"github.com/gapready/gapready/internal/base/web"
)

// Contacts announces each host once, before it is first contacted. A nil *Contacts announces nothing.
type Contacts struct {
	Announce func(hosts []string)

	mutex sync.Mutex
	known []string
}

// Add takes addresses that are about to be used. Those that are not on a server are skipped.
func (c *Contacts) Add(addresses ...string) {
	if c == nil {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	before := len(c.known)
	for _, address := range addresses {
		if parsed, err := web.Parse(address); err == nil && !slices.Contains(c.known, parsed.Host) {
			c.known = append(c.known, parsed.Host)
		}
	}
	if len(c.known) > before {
		c.Announce(slices.Sorted(slices.Values(c.known[before:])))
	}
}
