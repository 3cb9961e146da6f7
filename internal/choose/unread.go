package choose

import (
	"path"
	"slices"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// IndexesToRead returns the images whose index the choice for a system needs, and that is not read yet.
// Ask again after reading them: those of other distributions matter only when none of its own is intact.
func IndexesToRead(manifest *manifests.Manifest, bundle *facts.Bundle, system osdetect.Release) []*facts.Image {
	var current *facts.Image
	if name, err := manifest.ImagePath(system); err == nil {
		if entry := bundle.Entry(path.Join(bundle.Folder, name)); entry != nil {
			current = entry.Image
		}
	}
	var own, others []*facts.Image
	for _, image := range bundle.Images {
		fit := image.Identity.Fit(system)
		isNamed := image == bundle.Forced || image == current
		switch {
		case image.Outranked:
		case image.Fault.Any() || image.Contents[system.Arch] != nil || fit == identity.Unusable:
		case fit == identity.Fits || fit == identity.SeriesUnknown || isNamed:
			own = append(own, image)
		case fit == identity.OtherDistribution:
			others = append(others, image)
		}
	}
	isCandidate := func(image *facts.Image) bool {
		return image.Identity.Fit(system) == identity.Fits && !image.FaultFor(system.Arch).Any()
	}
	if len(own) > 0 || slices.ContainsFunc(bundle.Images, isCandidate) {
		return own
	}
	return others
}
