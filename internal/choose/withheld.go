package choose

import (
	"maps"
	"path"
	"slices"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
)

// NeededButExcludedIn returns the packages that the install takes, and that a source's exclude or includepkgs hides.
func (i *Install) NeededButExcludedIn(folder facts.Folder) []string {
	filters := len(folder.Excludes)+len(folder.Includes) > 0
	if !filters || !i.HasIndex(folder) || !i.CanBeServed() {
		return nil
	}
	var names []string
	for _, p := range i.Contents().Repository.Index.Packages() {
		inFolder := facts.Within(path.Join("/", p.Path), path.Join("/", i.sourceOf(folder).Dir))
		if inFolder && slices.Contains(i.Prediction.Files, p.Path) && deps.Filtered(folder.Excludes, folder.Includes, p) {
			names = append(names, p.Name)
		}
	}
	return names
}

// NeededButRefusedIn returns files that the install takes, and that a source's gpgcheck refuses for one reason.
func (i *Install) NeededButRefusedIn(folder facts.Folder) (files []string, why string) {
	if !i.HasIndex(folder) {
		return nil, ""
	}
	for _, why := range slices.Sorted(maps.Keys(folder.Refused.Files)) {
		refused := i.Contents().Whole(i.sourceOf(folder).Dir, folder.Refused.Files[why])
		if needed := i.onlyNeeded(refused); len(needed) > 0 {
			return needed, why
		}
	}
	return nil, ""
}

// withholds says that a source's options keep something from the install.
func (i *Install) withholds(folder facts.Folder) bool {
	refused, _ := i.NeededButRefusedIn(folder)
	return len(refused) > 0 || len(i.NeededButExcludedIn(folder)) > 0
}
