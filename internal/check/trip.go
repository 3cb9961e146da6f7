package check

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
)

// acrossTheGap is the remedy for packages that the bundle lacks. Its commands pack those that were carried in by hand.
func acrossTheGap(install *choose.Install) report.Remedy {
	iso := install.NewISO
	remedy := report.PackThenFix(iso.Path, append(slices.Clone(iso.Chosen), iso.Carried), report.Repairs{})
	remedy.CarryTo = iso.Carried
	if len(iso.Bring) > 0 {
		remedy.Trip = &report.Trip{}
	}
	return remedy
}

// downloadCommand is a shell line that puts what the node's series lacks in a new folder, with all that it depends on,
// whatever the connected machine has installed. A name that the mirror lacks does not stop the others.
func downloadCommand(install *choose.Install) string {
	var specs []string
	for _, step := range install.NewISO.Bring {
		if spec := step.Spec(install.Manager); spec != "" && spec[0] != '-' { // a name from an ISO must not become an option
			specs = append(specs, spec)
		}
	}
	if len(specs) == 0 {
		return ""
	}
	names := words.Command(specs...)
	folder := words.Quote(filepath.Base(install.NewISO.Carried))
	switch install.Manager {
	case deps.Apt:
		return "mkdir -p " + folder + "/partial && for name in " + names + "; do apt-get -o Dir::State::status=/dev/null" +
			` -o Dir::Cache::archives="$PWD"/` + folder + ` -o Debug::NoLocking=1 --no-install-recommends -dy install "$name"; done`
	case deps.Yum:
		return "mkdir -p " + folder + ` && yum -y --installroot="$(mktemp -d)" --releasever=` + words.Quote(yumRelease(install)) +
			" --downloadonly --downloaddir=" + folder + " install " + names
	}
	return "mkdir -p " + folder + " && dnf download --resolve --alldeps --setopt=strict=0 --arch=" + words.Quote(rpmArches(install)) +
		" --destdir=" + folder + " " + names
}

// yumRelease is $releasever, which yum cannot find out in an empty root.
func yumRelease(install *choose.Install) string {
	if install.Node.OS.ID == "rhel" {
		return install.Node.OS.Series + "Server"
	}
	return install.Node.OS.Series
}

// rpmArches lists the arches to download, so that dnf does not add the 32-bit build of every package.
func rpmArches(install *choose.Install) string {
	native, _ := arch.Named(install.Node.OS.Arch)
	arches := []string{"noarch", cmp.Or(native.Machine, install.Node.OS.Arch)}
	for _, step := range install.NewISO.Bring {
		if step.Arch != "" && !slices.Contains(arches, step.Arch) {
			arches = append(arches, step.Arch)
		}
	}
	return strings.Join(arches, ",")
}

// withoutSource returns a line on the missing needs that fetch cannot bring, if there are any.
func withoutSource(gaps []need.Gap) []string {
	var names []string
	for _, gap := range gaps {
		if gap.State == need.Missing && gap.CallsForTrip() && gap.Source.Address == "" && gap.Cause != need.OtherName {
			names = append(names, gap.String())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{words.Sprintf("No public source is known for %s, so fetch cannot download its packages.", words.List(names, 10))}
}
