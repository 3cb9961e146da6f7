package deps

import (
	"slices"

	"github.com/gapready/gapready/internal/base/arch"
)

// x86Arches are in yum's order: a machine of one can run those after it.
var x86Arches = []string{"x86_64", "athlon", "i686", "i586", "i486", "i386", "noarch"}

func rpmArch(goArch string) string {
	if named, found := arch.Named(goArch); found {
		return named.Machine
	}
	return goArch
}

// isMultilib says that the node takes 32-bit packages beside its own.
func (y *yum) isMultilib() bool { return y.bestArch == "x86_64" }

// archDistance follows archDifference: 1 for the same architecture, more for a lesser one, and 0 for one that is no use.
func archDistance(from, to string) int {
	line := []string{from, "noarch"}
	if start := slices.Index(x86Arches, from); start >= 0 {
		line = x86Arches[start:]
	}
	return slices.Index(line, to) + 1
}

// compareArches puts first the package that suits the node better.
func (y *yum) compareArches(a, b *Package) int {
	return archDistance(y.bestArch, a.Arch) - archDistance(y.bestArch, b.Arch)
}

// areTwinArches follows canCoinstall: one is x86_64, and the other 32-bit.
func areTwinArches(a, b string) bool {
	if b == "x86_64" {
		return GoArch(a) == "386"
	}
	return a == "x86_64" && GoArch(b) == "386"
}
