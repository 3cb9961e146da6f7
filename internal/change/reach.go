package change

import (
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/node/mounts"
)

// disksOf returns the mount points, other than "/", of the filesystems that the changes write to.
func disksOf(changes []plan.Change) []string {
	table, _ := mounts.List() // without /proc, undo still notices a folder that is gone
	var disks []string
	for _, c := range changes {
		if !writesInFolder(c) {
			continue
		}
		disk := "/"
		for _, m := range table {
			if _, holds := within(filepath.Dir(c.Path), m.Target); holds && !m.Hidden && len(m.Target) > len(disk) {
				disk = m.Target
			}
		}
		if disk != "/" && !slices.Contains(disks, disk) {
			disks = append(disks, disk)
		}
	}
	return disks
}

// judgeAbsence is for a path at which the run made something, and where nothing stands now. Either that was removed,
// or it is only out of reach, because a folder around it was renamed or its disk is not mounted.
func (r *run) judgeAbsence(v *view, c plan.Change) (verdict, error) {
	dir := filepath.Dir(c.Path)
	if r.putsInPlace(dir) {
		return asBefore(), nil // the change that put the folder there is judged in its turn
	}
	for _, disk := range r.disks {
		if _, holds := within(dir, disk); !holds {
			continue
		}
		stack, err := v.stack(disk)
		if err != nil {
			return verdict{}, err
		}
		if len(stack) == 0 {
			return outOfReach(c, words.Sprintf("no disk mounted on %s; mount it, and undo again", disk)), nil
		}
	}
	folder, err := v.stat(dir)
	if err != nil || folder.Type != plan.Absent {
		return asBefore(), err
	}
	return outOfReach(c, words.Sprintf("no folder %s; if it was renamed or its disk is not mounted, put it back and undo again", dir)), nil
}

// putsInPlace says whether the run made the folder, or moved it or one around it to where it is.
func (r *run) putsInPlace(dir string) bool {
	return slices.ContainsFunc(r.changes[:r.reached], func(c plan.Change) bool {
		if c.Kind == plan.KindMove {
			_, moved := within(dir, c.After.Target)
			return moved
		}
		return c.Kind == plan.KindMkdir && c.Path == dir
	})
}

func outOfReach(c plan.Change, found string) verdict {
	return verdict{conflict: &Conflict{c.Path, describe(c.After), found}}
}
