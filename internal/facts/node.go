// Package facts is what was observed, as plain data. Package gather fills it and package check judges it.
package facts

import (
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/osdetect"
)

// Schema is the version of the facts file format.
const Schema = 1

// Node is one machine. Its JSON form is the facts file, which users store: add fields, never change one.
type Node struct {
	Schema int              `json:"schema"`
	Name   string           `json:"name"`
	OS     osdetect.Release `json:"os"`
	// OSError is why the release is not known.
	OSError string `json:"os_error,omitempty"`
	System  System `json:"system"`
	// Installed is nil when InstalledError says why.
	Installed      *deps.Installed `json:"installed,omitempty"`
	InstalledError string          `json:"installed_error,omitempty"`

	// Unreachable is why Ansible got no facts from the node. Nothing else but the name is set then.
	Unreachable string `json:"-"`
}

// Survey is everything that one run observed.
type Survey struct {
	Nodes []*Node
	// Bundle is nil with --node-only.
	Bundle     *Bundle
	Controller Controller
}
