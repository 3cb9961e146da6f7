// Package installer is what gapready asks of an installer. Each folder below it is one installer, and only those
// know an installer's name and file formats. Package known lists them.
package installer

import (
	"context"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/manifests"
)

// Installer is one installer as it lies in a bundle, with its config.
type Installer interface {
	// Inventories returns the paths of the bundle's own lists of hosts that the install may use, without unedited samples.
	Inventories(ctx context.Context) ([]string, error)
	// Plan says what the install will do with these nodes. It is called again after a repair, and then
	// reads only what has changed. An error is bad input, for which there is no verdict.
	Plan(ctx context.Context, nodes []*facts.Node) (*Plan, error)
	// Close removes any temporary files.
	Close()
}

// Request names an install.
type Request struct {
	// Profile has the installer's tables: ISO names, packages, leftovers and Python.
	Profile *manifests.Manifest
	// Top is the absolute path of the folder in which the installer is run. It is empty without a bundle.
	Top string
	// Config, Inventory and Release are what the user named, if anything.
	Config, Inventory, Release string
	// ExtraVars and VaultPasswordFile are for Ansible.
	ExtraVars         []string
	VaultPasswordFile string
	// AssumedArch is that of the hosts when no node is read and the config does not tell. If it is empty, their needs stay unknown.
	AssumedArch string
	// Deep has files hashed, and Probe has the site's servers contacted.
	Deep, Probe bool
	Meter       Meter
}

// Meter shows the progress of a long read. add may be called from several goroutines.
type Meter = func(title string, total int64) (add func(int64), finish func())
