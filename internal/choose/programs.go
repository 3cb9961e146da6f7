package choose

import (
	"slices"

	"github.com/gapready/gapready/internal/facts"
)

// MissingPrograms returns the programs that the installer demands, that the node lacks, and that the install will not add in time.
func (i *Install) MissingPrograms() []string {
	demands := i.Planned.Demands
	return slices.DeleteFunc(demands.LackedPrograms(i.Node), func(program string) bool {
		isEarly := slices.Contains(demands.Programs, program)
		return !isEarly && i.InstallerInstalls() && slices.ContainsFunc(facts.PackagesWith(program, i.Node.OS.Family), i.willInstall)
	})
}

// willInstall reports whether the install includes the package. A required package counts even if the ISO is missing it, since
// the check of the packages reports that.
func (i *Install) willInstall(name string) bool {
	isRecommended := i.Recommended != nil && hasName(i.Recommended.Install, name)
	return isRecommended || hasName(i.Prediction.Install, name) || slices.Contains(i.Required, name)
}

// ImageHasProgram reports whether the node's ISO has a package with the program.
func (i *Install) ImageHasProgram(program string) bool {
	contents := i.Contents()
	return contents != nil && contents.Repository != nil && slices.ContainsFunc(facts.PackagesWith(program, i.Node.OS.Family), contents.Repository.Index.Has)
}

// programPackages returns the package to ask for, of each missing program.
func (i *Install) programPackages() (names []string) {
	for _, program := range i.MissingPrograms() {
		names = append(names, facts.PackagesWith(program, i.Node.OS.Family)[0])
	}
	return names
}
