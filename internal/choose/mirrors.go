package choose

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/identity"
)

// NeedsPackages says that the installer will ask the node's own sources for something.
func (i *Install) NeedsPackages() bool {
	return i.InstallerUsesSources() && len(i.Required) > 0 && !i.HasEverything
}

// MirrorsOf returns the sources on the network that gave the node the index of the image's nth repository.
func (i *Install) MirrorsOf(n int) []facts.Mirror {
	return slices.DeleteFunc(slices.Clone(i.Node.System.Sources.Mirrors), func(mirror facts.Mirror) bool {
		return mirror.Fingerprint == "" || mirror.Fingerprint != i.Image.Fingerprints[n]
	})
}

// ServedByMirrors says that sources on the network offer every repository of the image.
func (i *Install) ServedByMirrors() bool {
	if i.Image == nil || len(i.Image.Fingerprints) == 0 {
		return false
	}
	for n := range i.Image.Fingerprints {
		if len(i.MirrorsOf(n)) == 0 || len(i.UnlistedComponents(n)) > 0 {
			return false
		}
	}
	return true
}

// UnlistedComponents returns those of the image's nth repository that the install takes from, and no source of the node names.
func (i *Install) UnlistedComponents(n int) []string {
	if i.Image.OwnSources {
		return nil // only the listed ones were read
	}
	return slices.DeleteFunc(slices.Clone(i.Image.Info.Sources[n].Components), func(component string) bool {
		needed := slices.ContainsFunc(i.Prediction.Files, func(file string) bool { return strings.Contains(file, "pool/"+component+"/") })
		listed := slices.ContainsFunc(i.MirrorsOf(n), func(mirror facts.Mirror) bool { return slices.Contains(mirror.Components, component) })
		return listed || !needed
	})
}

// UntriedMirrors returns the node's internal sources on the network of which it is not known what they serve.
func (i *Install) UntriedMirrors() []facts.Place {
	found := i.Node.System.Sources
	var untried []facts.Place
	for _, file := range found.Files {
		for _, entry := range file.Entries {
			place := facts.Place{File: file.Path, Line: entry.Line}
			tried := slices.ContainsFunc(found.Mirrors, func(mirror facts.Mirror) bool {
				return mirror.Place == place && mirror.Trouble != facts.Untried
			})
			if !tried && isInternalMirror(file.File, entry) && !i.PutsAside(file.Path) {
				untried = append(untried, place)
			}
		}
	}
	return untried
}

func isInternalMirror(file sources.File, entry sources.Entry) bool {
	onNetwork := slices.ContainsFunc(entry.Locations, func(location sources.Location) bool { return location.Host != "" && !location.Public() })
	return onNetwork && !entry.SourceOnly && !file.Online(entry)
}

// MayUseMirror says that the node has an internal source on the network that answered, or was not tried.
func (i *Install) MayUseMirror() bool {
	answered := slices.ContainsFunc(i.Node.System.Sources.Mirrors, func(mirror facts.Mirror) bool { return mirror.Trouble == "" })
	return answered || len(i.UntriedMirrors()) > 0
}

// ServedImages returns the repositories on the network that the installs take packages from.
func (d Decisions) ServedImages() []*facts.Image {
	var served []*facts.Image
	for _, install := range d.Installs {
		if install.Image != nil && install.Image.OverHTTP {
			served = lists.AppendNew(served, install.Image)
		}
	}
	return served
}

// weighOwnSources returns the node's own sources on the network as an option, or nil.
func weighOwnSources(predictor *predictor, bundle *facts.Bundle, install *Install) *Option {
	image := bundle.OwnSources[install.Node.Name]
	if image == nil || !install.NeedsPackages() {
		return nil
	}
	option := weigh(predictor, image, []*Install{install})
	option.Fit, option.Untabled = identity.Fits, false // the node uses them, whatever they were made for
	return option
}

// FilesToAskAfter returns, by arch, the package files that the installs take from an image.
func (d Decisions) FilesToAskAfter(image *facts.Image) map[string][]string {
	files := map[string][]string{}
	for _, install := range d.Installs {
		if install.Image != image {
			continue
		}
		needed := slices.Concat(files[install.Node.OS.Arch], install.Prediction.Files)
		if install.Recommended != nil {
			needed = append(needed, install.Recommended.Files...)
		}
		slices.Sort(needed)
		files[install.Node.OS.Arch] = slices.Compact(needed)
	}
	return files
}

// IsImageServer says that a source lies on the very server whose files were asked after.
func (i *Install) IsImageServer(mirror facts.Mirror) bool {
	location, _ := sources.Locate(i.Image.Path)
	return i.Image.OwnSources || i.Image.OverHTTP && mirror.Server == location.String()
}

// ServedByImageServer is ServedByMirrors, by that server alone.
func (i *Install) ServedByImageServer() bool {
	if !i.ServedByMirrors() {
		return false
	}
	for n := range i.Image.Fingerprints {
		if !slices.ContainsFunc(i.MirrorsOf(n), i.IsImageServer) {
			return false
		}
	}
	return true
}
