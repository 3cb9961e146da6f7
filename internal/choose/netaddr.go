package choose

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/manifests"
)

// Netaddr is which of the bundle's copies of netaddr the controller should get.
type Netaddr struct {
	// Python is what the copies were weighed for.
	Python facts.Python
	// Best is nil when no copy is usable.
	Best *facts.Copy
	// InstallersOwn is the best usable copy among those that the installer looks at, or nil.
	InstallersOwn *facts.Copy
	// InstallerFixes says that the installer's pip will put its own copy, which is then Best, where Ansible finds it.
	InstallerFixes bool
	Rejected       []RejectedCopy
}

// RejectedCopy is a copy that the Python cannot use.
type RejectedCopy struct {
	Copy facts.Copy
	Why  Unfit
}

// Unfit is why a Python cannot use a copy.
type Unfit int

// The ways of being unfit. Zero is none.
const (
	// Unreadable: the copy's Error says why.
	Unreadable Unfit = iota + 1
	ForOtherSystem
	ForOtherPython
	// PythonTooOld: it needs at least OldestPython.
	PythonTooOld
	LacksImportlibResources
	// AlreadyThere: it is the very one that does not import.
	AlreadyThere
)

func chooseNetaddr(manifest *manifests.Manifest, controller facts.Controller, bundle *facts.Bundle) Netaddr {
	choice := Netaddr{Python: pythonOfAnsible(manifest, controller)}
	var usable []facts.Copy
	for _, found := range controller.Search.Copies {
		if why := whyUnfit(found, choice.Python, controller, bundle); why != 0 {
			choice.Rejected = append(choice.Rejected, RejectedCopy{found, why})
		} else {
			usable = append(usable, found)
		}
	}
	if len(usable) == 0 {
		return choice
	}
	slices.SortStableFunc(usable, func(a, b facts.Copy) int {
		return cmp.Or(cmp.Compare(copyRank(a, controller.Wanted), copyRank(b, controller.Wanted)), identity.Compare(b.Version, a.Version))
	})
	choice.Best = &usable[0]
	if i := slices.IndexFunc(usable, func(found facts.Copy) bool { return installerTakes(manifest, bundle, found) }); i >= 0 {
		choice.InstallersOwn = &usable[i]
	}
	if choice.InstallersOwn != nil && installersPipReaches(manifest, controller) {
		choice.InstallerFixes = true
		choice.Best = choice.InstallersOwn
	}
	return choice
}

// pythonOfAnsible is the Python that Ansible runs on, or will once the installer has brought it.
func pythonOfAnsible(manifest *manifests.Manifest, controller facts.Controller) facts.Python {
	switch {
	case controller.Ansible != nil:
		return controller.Ansible.Python
	case controller.Default != nil:
		return *controller.Default
	}
	return facts.Python{Version: [3]int{manifest.Python.Major, 7}}
}

// copyRank is lower for the better copy.
func copyRank(found facts.Copy, wanted string) int {
	switch {
	case found.Package != "": // fix cannot unpack it
		return 3
	case found.Version == wanted:
		return 0
	case wanted == "" && identity.Compare(found.Version, "1") < 0: // it suits every ansible.utils
		return 1
	}
	return 2
}

func whyUnfit(found facts.Copy, python facts.Python, controller facts.Controller, bundle *facts.Bundle) Unfit {
	switch {
	case found.Package != "" && isForOtherSystem(found, controller, bundle):
		return ForOtherSystem
	case found.Error != "":
		return Unreadable
	case found.Package != "" && !packageIsFor(found.Package, python):
		return ForOtherPython
	case found.Package != "":
		return 0
	}
	if why := WhyNotOn(python, found); why != 0 {
		return why
	}
	if python.Netaddr.Error != "" && found.Version == controller.Unpacked {
		return AlreadyThere
	}
	return 0
}

// isForOtherSystem reports whether a package's format, or the ISO that holds it, is for another system than the controller's.
func isForOtherSystem(found facts.Copy, controller facts.Controller, bundle *facts.Bundle) bool {
	if filepath.Ext(cmp.Or(found.Member, found.Path)) != "."+string(controller.OS.Family) {
		return true
	}
	for _, image := range bundle.Images {
		if found.Path == image.Path || (image.Folder && facts.Within(found.Path, image.Path)) {
			return image.Identity.Fit(controller.OS) < identity.SeriesUnknown
		}
	}
	return false
}

// packageIsFor reports whether a netaddr package is for this Python: python-netaddr is for Python 2, python3-netaddr for the
// system's 3, and python36-netaddr or python3.11-netaddr for that one.
func packageIsFor(name string, python facts.Python) bool {
	version := strings.TrimSuffix(strings.TrimPrefix(name, "python"), "-netaddr")
	digits := func(version string) string { return strings.ReplaceAll(version, ".", "") }
	return python.Prefix == "/usr" && strings.HasPrefix(digits(python.Series()), cmp.Or(digits(version), "2"))
}

// WhyNotOn says why a Python could not import a wheel or sdist. It is zero if it can.
func WhyNotOn(python facts.Python, found facts.Copy) Unfit {
	switch {
	case !python.AtLeast(OldestPython(found)):
		return PythonTooOld
	case identity.Compare(found.Version, "0.8") >= 0 && !python.Resources:
		return LacksImportlibResources
	}
	return 0
}

// OldestPython is the version that a wheel or sdist needs, whatever its metadata says.
func OldestPython(found facts.Copy) (major, minor int) {
	if identity.Compare(found.Version, "1") >= 0 && found.Needs[0] < 3 {
		return 3, 7
	}
	return found.Needs[0], found.Needs[1]
}

// InstallerBrings reports whether the installer installs a Python module from the bundle.
func InstallerBrings(manifest *manifests.Manifest, name string) bool {
	for _, module := range manifest.Python.Modules {
		if module.Name == name {
			return module.Bundled
		}
	}
	return false
}

// installerTakes reports whether a copy lies where the installer looks: in a companion image, if it has any.
func installerTakes(manifest *manifests.Manifest, bundle *facts.Bundle, found facts.Copy) bool {
	if !InstallerBrings(manifest, facts.NetaddrModule) || found.Package != "" {
		return false
	}
	holdsIt := func(entry *facts.Entry) bool {
		// A site file may be read beside a copy of the bundle, at another path.
		return entry.Companion && entry.Image != nil && strings.HasSuffix(found.Path, "/"+filepath.Base(filepath.Dir(entry.Image.Path))+"/"+filepath.Base(entry.Image.Path))
	}
	return len(manifest.Images.Companions) == 0 || slices.ContainsFunc(bundle.Entries, holdsIt)
}

// installersPipReaches says that the default python's pip, which the installer uses, will give Ansible a netaddr.
// It leaves alone one that seems to be there.
func installersPipReaches(manifest *manifests.Manifest, controller facts.Controller) bool {
	if controller.Ansible == nil || controller.Default == nil {
		return false
	}
	python := controller.Ansible.Python
	seemsThere := python.Netaddr.Path != "" || len(controller.InSite) > 0
	return controller.Default.Same(python) && python.Version[0] == manifest.Python.Major && !seemsThere
}
