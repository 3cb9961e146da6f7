package gather

import (
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/ansible/inventory"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// readInventories reads the installer's own lists of hosts, by their patterns below the bundle's top.
func readInventories(top string, patterns []string) []facts.Inventory {
	var found []facts.Inventory
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(top), pattern) // the manifest's patterns are checked
		for _, name := range names {
			list := facts.Inventory{Path: filepath.Join(top, name)}
			text, err := textfile.Read(folderFS(top), name)
			if err == nil {
				list.Hosts, err = inventory.Hosts(name, text)
			}
			if err != nil {
				list.Error = words.Cause(err).Error()
			}
			markThisMachine(list.Hosts)
			found = append(found, list)
		}
	}
	return found
}

// markThisMachine sets Local on the hosts whose address is one of this machine's. It looks up no name.
func markThisMachine(hosts []facts.InventoryHost) {
	interfaces, _ := net.InterfaceAddrs() // without them, a host is only taken for another machine
	for i, host := range hosts {
		isOwn := func(own net.Addr) bool {
			prefix, err := netip.ParsePrefix(own.String())
			return err == nil && prefix.Addr().String() == host.Address
		}
		if host.Address == "localhost" || slices.ContainsFunc(interfaces, isOwn) {
			hosts[i].Local = true
		}
	}
}
