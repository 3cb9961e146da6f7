package choose

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
)

// carriedFolder is where suggested commands expect the packages that were carried across the gap.
const carriedFolder = "carried-packages"

// SpareFolder is where suggested commands write when they cannot write in the bundle. Anyone may, and it outlasts a reboot.
const SpareFolder = "/var/tmp"

// NewISO is an ISO that the operator is advised to make. A whole series gets one, since a second --iso would replace the first.
type NewISO struct {
	// Path is a free name in the bundle.
	Path string
	// Carried is the folder for the packages to add. Each series has its own, since pack refuses mixed packages.
	Carried string
	// Chosen are the paths of the images that the nodes of the series get now.
	Chosen []string
	// Bring is what to download by hand.
	Bring []deps.Step
}

func nameNewISOs(request Request, installs []*Install) {
	for _, series := range BySeries(installs) {
		iso := nameNewISO(request.Bundle, series.Stem())
		iso.Bring = series.toBring()
		for _, install := range series {
			if install.Image != nil && !slices.Contains(iso.Chosen, install.Image.Path) {
				iso.Chosen = append(iso.Chosen, install.Image.Path)
			}
		}
		for _, install := range series {
			install.NewISO = iso
		}
	}
}

func nameNewISO(bundle *facts.Bundle, stem string) NewISO {
	if bundle.Unwritable {
		return NewISO{Path: filepath.Join(SpareFolder, stem+"-packed.iso"), Carried: filepath.Join(SpareFolder, carriedFolder, stem)}
	}
	folder := "."
	if slices.ContainsFunc(bundle.Images, func(image *facts.Image) bool { return path.Dir(image.Name) == bundle.Folder }) {
		folder = bundle.Folder
	}
	name := path.Join(folder, stem+"-packed.iso")
	for number := 2; bundle.Entry(name) != nil; number++ {
		name = path.Join(folder, fmt.Sprintf("%s-packed-%d.iso", stem, number))
	}
	return NewISO{Path: filepath.Join(bundle.Path, name), Carried: filepath.Join(bundle.Path, carriedFolder, stem)}
}
