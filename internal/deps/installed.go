package deps

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/osdetect"
)

// Limits of an installed set. A desktop with everything on it has 5,000 packages and 50 MiB of file names.
const (
	MaxInstalled     = 100_000
	MaxInstalledSize = 256 << 20
)

// Installed is a node's packages, with the settings that change what its package manager does.
type Installed struct {
	catalog
	settings Settings
}

// Settings returns the settings, which must not be changed.
func (in *Installed) Settings() *Settings { return &in.settings }

// NewInstalled makes an installed set. The packages must not change afterwards.
func NewInstalled(family osdetect.Family, packages []*Package, settings Settings) (*Installed, error) {
	switch {
	case family != osdetect.RPM && family != osdetect.Debian:
		return nil, words.Errorf("unknown package family %q", family)
	case len(packages) == 0:
		return nil, words.Errorf("no package is installed")
	case len(packages) > MaxInstalled:
		return nil, words.Errorf("more than %d packages are installed", MaxInstalled)
	}
	for i, p := range packages {
		if p == nil || !p.identified() {
			return nil, words.Errorf("installed package number %d has no name, version or architecture", i+1)
		}
	}
	packages = slices.SortedStableFunc(slices.Values(packages), func(a, b *Package) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Arch, b.Arch), strings.Compare(a.Version, b.Version))
	})
	for i := MaxVersions; i < len(packages); i++ {
		if packages[i].Name == packages[i-MaxVersions].Name {
			return nil, words.Errorf("more than %d installed packages are named %.80q", MaxVersions, packages[i].Name)
		}
	}
	return &Installed{newCatalog(family, packages), settings}, nil
}

func (p *Package) identified() bool { return p.Name != "" && p.Version != "" && p.Arch != "" }

// Manager returns the package manager that the node uses.
func (in *Installed) Manager() Manager {
	if in.family == osdetect.Debian {
		return Apt
	}
	return ManagerOf(in.Named("yum"))
}

// ManagerOf tells yum from dnf by a node's RPM packages. Since EL8, yum is only another name for dnf.
func ManagerOf(packages []*Package) Manager {
	if slices.ContainsFunc(packages, func(p *Package) bool { return p.Name == "yum" && Compare(osdetect.RPM, p.Version, "4") < 0 }) {
		return Yum
	}
	return Dnf
}
