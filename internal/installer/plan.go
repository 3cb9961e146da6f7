package installer

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock"
	"github.com/gapready/gapready/manifests"
)

// Plan is what an installer will do on one site.
type Plan struct {
	// Release is the installer's own version, if it is known.
	Release string
	// Home is the absolute path of the installer's own folder, if that may be another than Request.Top.
	Home string
	// PythonModules are those that the controller needs besides the profile's.
	PythonModules []string
	// Repositories are folders outside the bundle that belong to it if they exist. They are relative to Request.Top.
	Repositories []string
	// Nodes has what it will do on each node, by the node's name. Without an entry, only the profile's tables apply.
	Nodes map[string]Node
	// OtherHosts lists the hosts that it will also work on, and that are none of the nodes.
	OtherHosts facts.Inventory
	// WorkFolder is the folder that it fills from an artifact.
	WorkFolder facts.WorkFolder
	// Needs are the files and container images that it will use, and Places are where it looks for them, in order.
	Needs  []need.Need
	Places []stock.Place
	// ImageStore takes carried container images. It is nil for an installer that pushes none.
	ImageStore ImageStore
	// Registries are those that it pushes to, or that the nodes pull from.
	Registries []Registry
	// Downloads is how the nodes download the needs whose At is a URL.
	Downloads Downloads
	// Findings are what it will refuse or get wrong, and what could not be worked out (report.NotChecked).
	Findings []report.Finding
	// NotCovered names what gapready never checks of this installer, in a few words each.
	NotCovered []string
	// Steps are the commands that install. They are run in Request.Top.
	Steps []Step

	// CanSkipPackages says that the Steps leave the ISO alone where the nodes have every package already.
	CanSkipPackages bool
	// PackagesNeedArtifact says that it installs packages only when it is given the artifact, even one that is unpacked.
	PackagesNeedArtifact bool
	// AlwaysUnpacks says that the Steps unpack the artifact even if it has been unpacked before.
	AlwaysUnpacks bool
	// IgnoresISO says that this release installs packages from the nodes' own sources, whatever the profile says.
	IgnoresISO bool
}

// Node is what an installer will do on one node.
type Node struct {
	// Idle is set for a host that the inventory lists and the installer leaves alone.
	Idle bool
	// Arch is the one that the config gives the host, if the installer does not ask the node.
	Arch string
	// ISOName takes the place of the name that the profile's rules give.
	ISOName string
	// ISOIsUsersChoice is set when the config gives that name. The ISO's packages then decide, and not the release that it is for.
	ISOIsUsersChoice bool
	// NoPackages is set for a host whose roles get no package.
	NoPackages bool
	// Packages are installed besides the profile's, and OptionalPackages only if a source has them.
	Packages, OptionalPackages []string
	// ListsAllPackages is set when those are all, so that the profile's lists do not apply.
	ListsAllPackages bool
	// UpdatesAptLists is set when it runs apt-get update on this node however recent the lists are.
	UpdatesAptLists bool
	// Demands are what the node must be like. They are nil if the installer's config is not known.
	Demands *Demands
}

// On returns what the installer will do on a node.
func (p *Plan) On(node *facts.Node) Node { return p.Nodes[node.Name] }

// ISOFolder returns the folder of the ISOs from the top of the bundle. It moves with the work folder.
func (p *Plan) ISOFolder(profile *manifests.Manifest) string {
	inside, isInside := strings.CutPrefix(profile.Images.Folder, profile.Artifact.Into+"/")
	if !isInside || p.WorkFolder.WorkDir == "" {
		return profile.Images.Folder
	}
	return path.Join(p.WorkFolder.WorkDir, inside)
}

// OpensISOs reports whether the installer opens an ISO by its name.
func (p *Plan) OpensISOs(profile *manifests.Manifest) bool {
	return len(profile.Images.Rules) > 0 && !p.IgnoresISO
}

// ISOPath returns the path, in ISOFolder, of the ISO that the installer opens for a node.
func (p *Plan) ISOPath(profile *manifests.Manifest, node *facts.Node) (string, error) {
	planned, system := p.On(node), node.OS
	switch {
	case planned.Idle || planned.NoPackages || !p.OpensISOs(profile):
		return "", manifests.ErrNoRule
	case filepath.IsLocal(planned.ISOName):
		return path.Clean(planned.ISOName), nil
	case planned.ISOName != "":
		return "", words.Errorf("expected a relative path that stays inside the bundle, found %q", planned.ISOName)
	case planned.Arch != "":
		system.Arch = planned.Arch
	}
	return profile.ImagePath(system)
}

// ISOPaths returns the ISOs that the installer opens for these nodes, from the top of the bundle.
func (p *Plan) ISOPaths(profile *manifests.Manifest, nodes []*facts.Node) (paths []string) {
	for _, node := range nodes {
		if name, err := p.ISOPath(profile, node); err == nil {
			paths = append(paths, path.Join(p.ISOFolder(profile), name))
		}
	}
	return paths
}

// Step is one command of an install.
type Step struct {
	// Title says what the command is for. It is empty for the installer's own commands.
	Title string
	Args  []string
	// ForPackages are more arguments, for an install that must put packages on some node.
	ForPackages []string
}
