package installer

import (
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock"
)

// Plan is what an installer will do on one site.
type Plan struct {
	// Release is the installer's own version, if it is known.
	Release string
	// Nodes has what it will do on each node, by the node's name. Without an entry, only the profile's tables apply.
	Nodes map[string]Node
	// Needs are the files and container images that it will use, and Places are where it looks for them, in order.
	Needs  []need.Need
	Places []stock.Place
	// Registries are those that it pushes to, or that the nodes pull from.
	Registries []Registry
	// Findings are what it will refuse or get wrong, and what could not be worked out (report.NotChecked).
	Findings []report.Finding
	// NotCovered names what gapready never checks of this installer, in a few words each.
	NotCovered []string
	// Steps are the commands that install. They are run in Request.Top.
	Steps []Step
}

// Node is what an installer will do on one node.
type Node struct {
	// Idle is set for a host that the inventory lists and the installer leaves alone.
	Idle bool
	// Packages are installed besides the profile's, and OptionalPackages only if a source has them.
	Packages, OptionalPackages []string
	// Demands are what the node must be like. They are nil if the installer's config is not known.
	Demands *Demands
}

// On returns what the installer will do on a node.
func (p *Plan) On(node *facts.Node) Node { return p.Nodes[node.Name] }

// Step is one command of an install.
type Step struct {
	// Title says what the command is for. It is empty for the installer's own commands.
	Title string
	Args  []string
}
