package gather

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/gapready/gapready/internal/ansible/inventory"
	"github.com/gapready/gapready/internal/base/machine"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/manifests"
)

// readInventories reads the installer's own lists of hosts, by their patterns below the bundle's top.
func readInventories(ctx context.Context, top string, manifest *manifests.Manifest) []facts.Inventory {
	if top == "" {
		return nil
	}
	var found []facts.Inventory
	for _, pattern := range manifest.Inventories {
		names, err := stall.Do(ctx, func() ([]string, error) { return fs.Glob(folderFS(top), pattern) })
		if err != nil {
			found = append(found, facts.Inventory{Path: filepath.Join(top, pattern), Error: err.Error()})
		}
		for _, name := range names {
			found = append(found, readInventory(ctx, top, name))
		}
	}
	return found
}

func readInventory(ctx context.Context, top, name string) facts.Inventory {
	list := facts.Inventory{Path: filepath.Join(top, name)}
	text, err := stall.Do(ctx, func() (string, error) { return textfile.Read(folderFS(top), name) })
	if err == nil && strings.TrimSpace(text) == "" {
		err = words.Errorf("it is empty")
	}
	if err == nil {
		list.Hosts, err = inventory.Hosts(name, text)
	}
	if err != nil {
		list.Error = words.Cause(err).Error()
	}
	markThisMachine(list.Hosts)
	return list
}

func markThisMachine(hosts []facts.InventoryHost) {
	for i, host := range hosts {
		hosts[i].Local = host.Local || IsThisMachine(host.Address)
	}
}

// IsThisMachine reports whether an address is one of this machine's. It looks up no name.
func IsThisMachine(address string) bool {
	return address == "localhost" || machine.HasAddress(address)
}
