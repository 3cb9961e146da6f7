package choose

import (
	"cmp"
	"slices"

	"github.com/gapready/gapready/internal/facts"
)

// TrueBackup returns the oldest backup of the node's own sources. A rerun backs up what the run before it wrote,
// and an empty folder may be either. A name without a time is from an older installer.
func TrueBackup(swap facts.Swap) (backup facts.Backup, found bool) {
	oldestFirst := slices.SortedStableFunc(slices.Values(swap.Backups), func(a, b facts.Backup) int {
		return cmp.Or(cmp.Compare(a.Stamp, b.Stamp), cmp.Compare(a.Path, b.Path))
	})
	onlyOwn := func(b facts.Backup) bool { return b.Own && len(b.Written) == 0 }
	partlyOwn := func(b facts.Backup) bool { return b.Own }
	empty := func(b facts.Backup) bool { return len(b.Written) == 0 }
	for _, suits := range []func(facts.Backup) bool{onlyOwn, partlyOwn, empty} {
		if i := slices.IndexFunc(oldestFirst, suits); i >= 0 {
			return oldestFirst[i], true
		}
	}
	return facts.Backup{}, false
}

// LooseInstallerFiles returns the installers' source lists that do not go away when the true backups are restored.
func LooseInstallerFiles(leftovers facts.Leftovers) []facts.InstallerFile {
	loose := slices.Clone(leftovers.Files)
	for _, swap := range leftovers.Swaps {
		if _, found := TrueBackup(swap); found {
			loose = slices.DeleteFunc(loose, func(file facts.InstallerFile) bool { return facts.Within(file.Real, swap.Path) })
		}
	}
	return loose
}
