package change

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// folderLocks keep two runs with different journals out of one folder, where each would spoil the other's work.
type folderLocks []*os.File

// lockFolders takes the folder of each change for this run alone, or the nearest one above it that exists.
// It shares the folders further up, so that a run which is about to make a folder excludes one that finds it made.
func lockFolders(changes []plan.Change) (folderLocks, error) {
	modes := lockModes(changes)
	var locks folderLocks
	// Every run goes in one order, so that one of two gets all of its locks.
	for _, dir := range slices.Sorted(maps.Keys(modes)) {
		folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
		if err != nil {
			continue // a folder that we may only pass through
		}
		locks = append(locks, folder)
		err = syscall.Flock(int(folder.Fd()), modes[dir]|syscall.LOCK_NB)
		// Any other error is from a filesystem without locks, which is no reason to refuse a repair.
		if errors.Is(err, syscall.EWOULDBLOCK) {
			locks.release()
			return nil, words.Errorf("%w: it has locked %s; wait for it to end", ErrLocked, dir)
		}
	}
	return locks, nil
}

func lockModes(changes []plan.Change) map[string]int {
	modes := map[string]int{}
	for _, c := range changes {
		if !writesInFolder(c) {
			continue
		}
		dir := nearestFolder(outsideMounts(filepath.Dir(c.Path), changes))
		modes[dir] = syscall.LOCK_EX
		for dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
			if modes[dir] != syscall.LOCK_EX {
				modes[dir] = syscall.LOCK_SH
			}
		}
	}
	return modes
}

func writesInFolder(c plan.Change) bool {
	return c.Kind != plan.KindDelete && c.Kind != plan.KindUnmount
}

// outsideMounts climbs out of the mounts that the plan or its undo removes, which an open folder would keep busy.
func outsideMounts(dir string, changes []plan.Change) string {
	for _, c := range changes {
		isMount := c.Kind == plan.KindMount || c.Kind == plan.KindUnmount
		if _, inside := within(dir, c.Path); inside && isMount {
			dir = filepath.Dir(c.Path)
		}
	}
	return dir
}

// nearestFolder returns dir if it exists, or else the nearest folder above it that does.
func nearestFolder(dir string) string {
	for dir != filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

func (locks folderLocks) release() {
	for _, folder := range locks {
		// Closing is not enough while a child process that is being started has a copy of the descriptor.
		_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_UN)
		folder.Close()
	}
}
