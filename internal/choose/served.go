package choose

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/facts"
)

// HasIndex says that a local source has the index of one of the image's repositories.
func (i *Install) HasIndex(folder facts.Folder) bool {
	return i.Image != nil && folder.Fingerprint != "" && slices.Contains(i.Image.Fingerprints, folder.Fingerprint)
}

// MissingIn returns the paths in the image of the package files that it has whole, and a source with its index does not.
func (i *Install) MissingIn(folder facts.Folder) []string {
	if !i.HasIndex(folder) {
		return nil
	}
	return i.Contents().Whole(i.sourceOf(folder).Dir, folder.Lacks)
}

// sourceOf returns the repository of the image whose index a local source has.
func (i *Install) sourceOf(folder facts.Folder) facts.RepositorySource {
	return i.Image.Info.Sources[slices.Index(i.Image.Fingerprints, folder.Fingerprint)]
}

// NeededButMissingIn is MissingIn, for the files that the install takes.
func (i *Install) NeededButMissingIn(folder facts.Folder) []string {
	return i.onlyNeeded(i.MissingIn(folder))
}

// onlyNeeded returns those of the ISO's files that the install uses.
func (i *Install) onlyNeeded(files []string) []string {
	needed := i.Prediction.Files
	if i.Recommended != nil && i.InstallerRunsManager() {
		needed = slices.Concat(needed, i.Recommended.Files)
	}
	return slices.DeleteFunc(files, func(name string) bool { return !slices.Contains(needed, name) })
}

// Served says that the node's sources offer every repository of its image.
func (i *Install) Served() bool { return i.ServedBy(i.Node.System.Sources.Folders) }

// ServedBy is Served, for some of the node's sources.
func (i *Install) ServedBy(folders []facts.Folder) bool {
	var usable []facts.Folder
	for _, folder := range folders {
		if folder.Readable() && len(i.NeededButMissingIn(folder)) == 0 && !i.withholds(folder) {
			usable = append(usable, folder)
		}
	}
	return i.Image != nil && i.Image.IndexedIn(usable)
}

// NeedsSource says that the packages can reach the node only through a source of its own, and that it has none.
func (i *Install) NeedsSource() bool {
	switch {
	case i.Image == nil || i.GetsNoPackages():
		return false
	case i.Served() || i.ServedByMirrors():
		return false
	case i.InstallerMounts() || i.InstallerReplacesSources():
		return false
	}
	return i.InstallerInstalls() || !i.HasEverything
}

// CanBeServed says that there is an image which the node's package manager could be given.
func (i *Install) CanBeServed() bool {
	contents := i.Contents()
	if contents == nil || i.Image.Packed {
		return false
	}
	return contents.Repository != nil && i.Node.System.Manager != ""
}

// Hindrance is why a node cannot use its image without a copy.
type Hindrance int

// The hindrances. Zero is none.
const (
	FolderOutsideNode Hindrance = iota + 1
	NodeNotRunning
	NoISO9660
	DeniedToApt
)

// Hindrance returns what keeps the image from being mounted, or from being used where it lies.
func (i *Install) Hindrance() Hindrance {
	system := i.Node.System
	isFolder := i.Image != nil && i.Image.Folder
	switch {
	case isFolder && !i.Node.Remote && !facts.Within(i.Image.Path, system.Root):
		return FolderOutsideNode
	case !isFolder && !system.Live:
		return NodeNotRunning
	case !isFolder && system.Mounts.WhyNoISO9660 != "":
		return NoISO9660
	case i.Image != nil && i.Image.DeniedToApt != "":
		return DeniedToApt
	}
	return 0
}

// ServesByCopy says which way of serving suits the node: the one that it had before, or else the one that can work.
func (i *Install) ServesByCopy() bool {
	isCopy := func(folder facts.Folder) bool { return strings.Contains(folder.Path+"/", facts.CopySuffix+"/") }
	return slices.ContainsFunc(i.Node.System.OurFolders(), isCopy) || i.Hindrance() != 0
}
