package run

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/carry"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
)

// Options are what the user asked of a run. Each field has the name of its flag; flags.go has the table.
type Options struct {
	// Program is how suggested commands name gapready.
	Program string
	Lang    string
	// Bundle is empty for the current folder.
	Bundle string

	// Which nodes are checked.
	Root, Arch     string
	Facts          []string
	Inventory      string
	Limit          string
	Forks          uint16
	Become         bool
	AcceptNewHosts bool
	// ExtraVars and VaultPasswordFile are passed to Ansible.
	ExtraVars         []string
	VaultPasswordFile string

	// What they are checked against.
	NodeOnly         bool
	Profile          string
	Packages         []string
	Controller       bool
	Deep             bool
	ISO              string
	Repo             string
	Config           string
	InstallerVersion string
	Probe            bool
	Ignore           []string
	Strict           bool

	// What fix does.
	Repairs report.Repairs
	Push    bool
	Journal Journal

	// assumedArch is set by a fetch that knows no node.
	assumedArch string
	// stored is what Facts hold, if they have been read already.
	stored gather.StoredFacts
	// typed names the switches that the user gave, which may be their defaults too.
	typed []string
	// findsNodes lets the bundle's own inventory name the nodes, and ownInventory says that it did.
	findsNodes, ownInventory bool
	// inBundle is set when Bundle was empty, and has been made the current folder's path.
	inBundle bool
	// typedPaths has Bundle and ISO as the user typed them, by their absolute paths.
	typedPaths map[string]string
	// installerBecomes is the default of Become.
	installerBecomes bool
}

// asksForController reports whether the user typed --controller.
func (o Options) asksForController() bool {
	return o.Controller && slices.Contains(o.typed, "controller")
}

// remote reports whether the nodes are other machines.
func (o Options) remote() bool { return len(o.Facts) > 0 || o.Inventory != "" }

// probes reports whether internal servers are to be contacted.
func (o Options) probes() bool { return o.Probe || o.Repo != "" }

func (o Options) tunesInventory() bool {
	picksHosts := o.Limit != "" || o.Forks != 0
	return picksHosts || o.Become || o.AcceptNewHosts
}

// Validate refuses options that cannot go together.
func (o Options) Validate() error {
	repairs := o.Repairs
	namesLocalNode := o.Root != "" || o.Arch != ""
	readsBundle := o.ISO != "" || len(o.Packages) > 0
	noBundle := o.NodeOnly && o.Bundle == ""
	switch {
	case repairs.AddSource && o.Repo == "":
		return words.Errorf("--add-source needs the address of the repository; give it with --repo")
	case repairs.AllowUnauthenticated && !repairs.AddSource:
		return words.Errorf("--allow-unauthenticated goes with --add-source")
	case o.Repo != "" && (o.ISO != "" && !carry.Is(o.ISO) || repairs.Serve()):
		return words.Errorf("--repo cannot be used with --iso, --mount or --extract")
	case repairs.Mount && repairs.Extract:
		return words.Errorf("--mount and --extract cannot be used together; give one")
	case noBundle && (repairs.Serve() || repairs.Netaddr):
		return words.Errorf("--mount, --extract and --netaddr need a bundle; with --node-only, name the bundle")
	case len(o.Facts) > 0 && repairs != report.Repairs{}:
		return words.Errorf("with --facts, fix changes only the bundle; run the other repairs on the node itself, or name the nodes with -i")
	case o.Inventory != "" && repairs.Serve():
		return words.Errorf("--mount and --extract need the ISO on each node, so they cannot go with -i; " +
			"offer it from here with `gapready serve ISO --listen HOST:PORT`, then give fix --repo URL --add-source")
	case o.Inventory != "" && repairs.Netaddr:
		return words.Errorf("--netaddr repairs this machine's own Python; run it without -i")
	case len(o.Facts) > 0 && o.Inventory != "":
		return words.Errorf("--facts and -i are two ways to name the nodes; give one")
	case o.remote() && namesLocalNode:
		return words.Errorf("--root and --arch describe one node on this machine, so they cannot go with --facts or -i")
	case noBundle && readsBundle && o.Repo == "":
		return words.Errorf("--iso and --package need a bundle; with --node-only, name the bundle")
	case o.tunesInventory() && o.Inventory == "" && o.namesNodes():
		return words.Errorf("--limit, --forks, --become and --accept-new-hosts say how to reach the nodes, so they need -i")
	}
	if err := sources.CheckURL(o.Repo); o.Repo != "" && err != nil {
		return words.Errorf("--repo: %w", err)
	}
	for _, name := range o.Packages {
		if !isPackageName(name) {
			return words.Errorf("--package takes one package name, not %q; repeat the flag for more", name)
		}
	}
	return nil
}

func isPackageName(name string) bool {
	return !strings.HasPrefix(name, "-") && !strings.ContainsAny(name, " ,") && words.Printable(name) == name
}
