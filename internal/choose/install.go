package choose

import (
	"slices"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/manifests"
)

// Install is what is to happen on one node: its packages, the image that they come from, and how that would go.
type Install struct {
	Manifest *manifests.Manifest
	Node     *facts.Node
	// Planned is what the installer's own files add to the manifest for this node.
	Planned installer.Node
	// Manager is the one whose rules the predictions follow. It is empty when the installed packages are not known.
	Manager deps.Manager
	// Required must be installed, and Optional is if the image has it.
	Required, Optional []string
	// Undecided may be installed too, depending on settings that were not read, or from a source that the installer adds.
	Undecided []string

	// Choice is nil when there is no bundle. So is all that follows.
	Choice *Choice
	// Image is nil when none was chosen.
	Image *facts.Image
	// Prediction is for the packages alone. It is zero when none is wanted.
	Prediction Prediction
	// Recommended is with the weak dependencies that dnf and apt add by themselves. It is nil when they cannot matter.
	Recommended *Prediction
	// Lacking is what the node does not have of Required. It is found only where it may matter.
	Lacking []deps.Step
	// HasEverything says that the installer will ask the package manager for nothing that it requires.
	HasEverything bool
	// NeedsNoISO says that the node has every package that it gets, and that the install will leave its packages alone.
	NeedsNoISO bool
	// NewISO is where the operator would pack an ISO that does better.
	NewISO NewISO

	// isoPath is the name of the ISO that the installer opens, unless isoPathErr says why there is none.
	isoPath    string
	isoPathErr error
	ignoresISO bool
}

func newInstall(request Request, node *facts.Node) *Install {
	install := &Install{Manifest: request.Manifest, Node: node, Planned: request.Plan.On(node), Manager: managerOf(node), ignoresISO: request.Plan.IgnoresISO}
	install.NeedsNoISO, install.HasEverything = install.Planned.NoPackages, install.Planned.NoPackages
	if install.GetsNoPackages() {
		return install
	}
	install.isoPath, install.isoPathErr = request.Plan.ISOPath(request.Manifest, node)
	install.listPackages(request)
	return install
}

// managerOf is told by the installed packages or, in a tree that has neither yum nor dnf, by the release.
func managerOf(node *facts.Node) deps.Manager {
	if node.Installed == nil {
		return ""
	}
	hasOne := len(node.Installed.Named("dnf")) > 0 || len(node.Installed.Named("yum")) > 0
	if !hasOne && node.System.Manager == deps.Yum {
		return deps.Yum
	}
	return node.Installed.Manager()
}

// WantsPackages reports whether the install has any required or optional package.
func (i *Install) WantsPackages() bool { return len(i.Required)+len(i.Optional) > 0 }

// InstallerInstalls reports whether the installer itself installs packages on this node.
func (i *Install) InstallerInstalls() bool {
	return i.Manifest.InstallsOn(i.Node.OS) && !i.NeedsNoISO && !i.Planned.Idle
}

func (i *Install) opensISO() bool {
	return len(i.Manifest.Images.Rules) > 0 && !i.ignoresISO && !i.Planned.Idle
}

// InstallerMounts says that the installer mounts an ISO by itself.
func (i *Install) InstallerMounts() bool {
	return i.opensISO() && i.InstallerInstalls()
}

// Sources is how the installer treats the node's own package sources, in the manifest's words.
func (i *Install) Sources() string {
	if i.ignoresISO {
		return "used"
	}
	return i.Manifest.Sources
}

// SkipsInstalled says that a package which is already there is not upgraded.
func (i *Install) SkipsInstalled() bool { return i.Manifest.Packages.SkipInstalled || i.NeedsNoISO }

// InstallerRunsManager reports whether the installer runs the package manager. Otherwise the operator runs the command that fix
// prints, which leaves weak dependencies out.
func (i *Install) InstallerRunsManager() bool {
	return i.Sources() != "" && i.InstallerInstalls()
}

// InstallerUsesSources says that the installer installs from the node's own sources.
func (i *Install) InstallerUsesSources() bool {
	return i.Sources() == "used" && i.InstallerInstalls()
}

// InstallerReplacesSources says that the installer puts the node's sources aside while it installs.
func (i *Install) InstallerReplacesSources() bool {
	return i.Sources() == "replaced" && i.InstallerInstalls()
}

// PutsAside says that the installer moves this source list: it is a usual one, or one that the manifest says it backs up.
func (i *Install) PutsAside(file string) bool {
	if !i.InstallerReplacesSources() || i.Node.System.Sources.IsRewritten(file) {
		return false
	}
	moved := []string{sources.RepoDir, sources.MainList, sources.ListDir}
	for _, backup := range i.Manifest.Leftovers.Backups {
		moved = append(moved, backup.Of)
	}
	return slices.ContainsFunc(moved, func(name string) bool { return facts.Within(file, name) })
}

// Contents is the image's index for the node, or nil.
func (i *Install) Contents() *facts.Contents {
	if i.Image == nil {
		return nil
	}
	return i.Image.Contents[i.Node.OS.Arch]
}

// NamesToInstall is what to ask the package manager for. It is empty when that would do harm, or nothing.
func (i *Install) NamesToInstall() []string {
	switch {
	case i.Image == nil:
		return nil
	case i.Prediction.Verdict == deps.Unknown:
		return i.Required
	case i.Prediction.Verdict != deps.Installable || len(i.Prediction.Files) == 0:
		return nil
	}
	var names []string
	for _, name := range i.Required {
		if !i.SkipsInstalled() || hasName(i.Lacking, name) {
			names = append(names, name)
		}
	}
	for _, name := range i.Optional {
		if hasName(i.Prediction.Install, name) || hasName(i.Prediction.Upgrade, name) {
			names = append(names, name)
		}
	}
	return names
}

func hasName(steps []deps.Step, name string) bool {
	return slices.ContainsFunc(steps, func(step deps.Step) bool { return step.Name == name })
}
