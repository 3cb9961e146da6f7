package repair

import (
	"path"
	"slices"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// placeholder keeps a folder of source lists in being. apt and yum pass over it in silence.
const placeholder = ".gapready"

// SourcePaths makes the source lists and folders that the installer will move, where they are absent.
// One that has a backup is left to Clean, which restores it.
func SourcePaths(install *choose.Install) Plan {
	system := install.Node.System
	var cures Plan
	for _, moved := range install.AbsentSourcePaths() {
		hasBackup := slices.ContainsFunc(system.Leftovers.Swaps, func(swap facts.Swap) bool { return path.Base(swap.Path) == path.Base(moved.Path) })
		if hasBackup || len(system.Leftovers.Running) > 0 {
			continue
		}
		file := system.Prerequisites.Real[moved.Path]
		if moved.Folder {
			file = path.Join(file, placeholder)
		}
		cures = append(cures, Cure{ID: report.Prerequisites, Subject: moved.Path, Changes: []plan.Change{plan.NewFile(system.Here(file), nil, 0o644)}})
	}
	return cures
}
