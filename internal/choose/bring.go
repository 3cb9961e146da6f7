package choose

import (
	"cmp"
	"slices"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
)

// toBring is what to download by hand for a whole series.
//
// It asks for the newest builds, since a mirror drops the others, and since apt would take the newest of what was brought anyway.
// Those may upgrade a library on any node, also on one that is ready now, so each node's companions come along.
func (s Series) toBring() []deps.Step {
	var steps []deps.Step
	var names []string
	for _, install := range s {
		for _, program := range install.MissingPrograms() {
			if name := facts.PackagesWith(program, install.Node.OS.Family)[0]; !install.ImageHasProgram(program) {
				names = append(names, name)
				steps = append(steps, deps.Step{Name: name})
			}
		}
		for _, step := range install.missing() {
			names = append(names, step.Name)
			steps = append(steps, install.newestOf(step.Name, step.Arch))
			// pack takes an ISO with a damaged file only beside a good copy of that very build.
			if len(install.Prediction.BadFiles) > 0 {
				steps = append(steps, step)
			}
		}
	}
	if len(steps) == 0 {
		return nil
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	seen := map[*deps.Installed]bool{nil: true}
	for _, install := range s {
		if seen[install.Node.Installed] {
			continue
		}
		seen[install.Node.Installed] = true
		var index *deps.Index
		if contents := install.Contents(); contents != nil && contents.Repository != nil {
			index = contents.Repository.Index
		}
		for _, companion := range deps.Companions(install.Node.Installed, index, names) {
			steps = append(steps, install.newestOf(companion.Name, companion.Arch))
		}
	}
	slices.SortFunc(steps, func(a, b deps.Step) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Arch, b.Arch), cmp.Compare(a.Version, b.Version))
	})
	return slices.Compact(steps)
}

func (i *Install) missing() []deps.Step {
	if i.Image == nil {
		return i.Lacking
	}
	return i.Prediction.Missing
}

// newestOf names the arch only where it is not the node's own.
func (i *Install) newestOf(name, arch string) deps.Step {
	if goArch := deps.GoArch(arch); goArch == "" || goArch == i.Node.OS.Arch {
		return deps.Step{Name: name}
	}
	return deps.Step{Name: name, Arch: arch}
}
