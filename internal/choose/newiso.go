package choose

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/osdetect"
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
}

// series is the nodes that one ISO is for.
type series struct{ id, series, arch string }

func nameNewISOs(bundle *facts.Bundle, installs []*Install) {
	bySeries := map[series][]*Install{}
	for _, install := range installs {
		system := install.Node.OS
		key := series{system.ID, system.Series, system.Arch}
		bySeries[key] = append(bySeries[key], install)
	}
	for _, alike := range bySeries {
		newest := slices.MaxFunc(alike, func(a, b *Install) int {
			return identity.Compare(a.Node.OS.Release, b.Node.OS.Release)
		})
		iso := nameNewISO(bundle, newest.Node.OS)
		for _, install := range alike {
			if install.Image != nil && !slices.Contains(iso.Chosen, install.Image.Path) {
				iso.Chosen = append(iso.Chosen, install.Image.Path)
			}
		}
		for _, install := range alike {
			install.NewISO = iso
		}
	}
}

func nameNewISO(bundle *facts.Bundle, system osdetect.Release) NewISO {
	stem := strings.ToLower(system.ID + "-" + system.Release + "-" + system.Arch)
	stem = strings.NewReplacer(" ", "-", "/", "-").Replace(stem)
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
