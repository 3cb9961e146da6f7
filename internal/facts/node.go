// Package facts is what was observed, as plain data. Package gather fills it and package check checks it.
package facts

import (
	"cmp"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/repo/identity"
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
	// Journal is root's. It is nil in a file from version 0.1.0.
	Journal *Journal `json:"journal,omitempty"`

	// Clock is nil unless a controller visited the node. Login is nil too where the installer has no SSH client of its own.
	Clock *Clock `json:"clock,omitempty"`
	Login *Login `json:"login,omitempty"`

	// Servers has what the install's registries and file servers answered this node.
	Servers ServerAnswers `json:"servers,omitempty"`

	// Taken is when the facts were written. It is zero in a file from before version 0.3.0.
	Taken time.Time `json:"taken,omitzero"`

	// SourceAddresses carries the Address of each of the node's mirrors to the controller, which takes them out. No file has them.
	SourceAddresses []SourceAddress `json:"source_addresses,omitempty"`

	// Remote is set for another machine, and FromInventory when this run visited it.
	Remote        bool `json:"-"`
	FromInventory bool `json:"-"`
	// Unreachable is why a node of an inventory gave no facts. Nothing else but the name is set then.
	Unreachable string `json:"unreachable,omitempty"`
	// LoginRefused is set when the installer's own login will fail for that reason too.
	LoginRefused bool `json:"login_refused,omitempty"`
	// UnknownHostKey is set when --accept-new-hosts would get past that.
	UnknownHostKey bool `json:"-"`
}

// Survey is everything that one run observed.
type Survey struct {
	// Nodes are in the order of their names.
	Nodes []*Node
	// Bundle is nil with --node-only.
	Bundle         *Bundle
	Controller     Controller
	InventoryNotes []Note
	// Journal is that of this run. It is nil for a user who has no place for one.
	Journal *Journal
	// Limited is set when only some hosts of the inventory were asked for.
	Limited bool
}

// Note is something that the operator should know about a file.
type Note struct {
	File, Text string
	// Effect is empty if the install does not depend on the note.
	Effect Effect
}

// Effect is what a note means for the install.
type Effect string

// The effects.
const (
	StopsAnsible          Effect = "stops-ansible"
	StopsAnsibleOnPython2 Effect = "stops-ansible-on-python-2"
	MayHideNode           Effect = "may-hide-node"
)

// CompareNames orders node names so that node2 comes before node10.
func CompareNames(a, b string) int {
	stem := func(name string) string {
		if digit := strings.IndexAny(name, "0123456789"); digit >= 0 {
			return name[:digit]
		}
		return name
	}
	return cmp.Or(strings.Compare(stem(a), stem(b)), identity.Compare(a, b), strings.Compare(a, b))
}

// IsThisMachine says that the node is the running system on which gapready itself runs.
func (n *Node) IsThisMachine() bool { return n.System.Live && !n.Remote }

// VisitCommand is `gapready facts` as a controller runs it on a node. Its output has the SourceAddresses.
const VisitCommand = "facts-for-controller"

// PackAddresses fills SourceAddresses, for the way to the controller.
func (n *Node) PackAddresses() {
	for _, mirror := range n.System.Sources.Mirrors {
		n.SourceAddresses = append(n.SourceAddresses, mirror.Address)
	}
}

// UnpackAddresses gives the mirrors their addresses back, and empties SourceAddresses.
func (n *Node) UnpackAddresses() {
	mirrors := n.System.Sources.Mirrors
	for i := range min(len(mirrors), len(n.SourceAddresses)) {
		mirrors[i].Address = n.SourceAddresses[i]
	}
	n.SourceAddresses = nil
}
