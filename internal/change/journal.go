package change

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/node/mounts"
)

// ErrLocked is the cause when another run is using the journal.
const ErrLocked = words.Error("another run is changing this machine")

// SystemStateDir is where root's journal is kept.
const SystemStateDir = "/var/lib/gapready"

const lockName = "lock"

// Journal is the folder that records every run, held under its lock.
type Journal struct {
	// Connect is needed only for a plan that deletes from a cluster.
	Connect Connect
	// Progress, if set, hears how many bytes of an image have been copied. Its last call has done equal to total.
	Progress func(image string, done, total int64)
	// Tag, if set, is recorded with the run, for UndoTagged.
	Tag string

	dir  string
	lock *os.File
	// last is the record of this run so far.
	last *entry
}

// StateDir is the absolute path of the folder that the user named, or else DefaultStateDir.
func StateDir(named string) (string, error) {
	if named == "" {
		return DefaultStateDir()
	}
	return filepath.Abs(named)
}

// DefaultStateDir is where this user's journal is kept.
func DefaultStateDir() (string, error) {
	if os.Geteuid() == 0 {
		return SystemStateDir, nil
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "gapready"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", words.Errorf("cannot find a place for the journal: %w; give --state-dir", err)
	}
	return filepath.Join(home, ".local", "state", "gapready"), nil
}

// Open makes the folder if need be and takes its lock, which ends with Close or with the process.
func Open(stateDir string) (*Journal, error) {
	lock, err := takeLock(stateDir)
	if err != nil {
		return nil, words.Errorf("cannot open the journal in %s: %w", stateDir, explain(err))
	}
	return &Journal{dir: stateDir, lock: lock}, nil
}

// Close gives up the lock.
func (j *Journal) Close() error { return j.lock.Close() }

func takeLock(dir string) (*os.File, error) {
	if err := makeStateDir(dir, 0o700); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(dir, lockName))
	if err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return lock, nil
	}
	lock.Close()
	if !errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, err
	}
	if holders := holdersOf(path); holders != "" {
		return nil, words.Errorf("%w: wait for %s to end", ErrLocked, holders)
	}
	return nil, words.Errorf("%w: wait for it to end", ErrLocked)
}

// holdersOf names the processes that hold a path. It is empty when none can be seen.
func holdersOf(path string) string {
	var names []string
	for _, process := range mounts.Holders(path) {
		names = append(names, process.String())
	}
	return words.List(names, 5)
}

// makeStateDir is os.MkdirAll, but durable: a journal in a folder that a power cut takes away is no journal.
func makeStateDir(dir string, mode fs.FileMode) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(filepath.Clean(dir))
	if err := makeStateDir(parent, folderMode); err != nil {
		return err
	}
	if err := os.Mkdir(dir, mode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return rootfs.SyncDir(parent)
}

// newEntry starts the record of a run, or goes on with the one that this journal has begun.
func (j *Journal) newEntry(command string, changes []plan.Change) (*entry, error) {
	e := &entry{command: command, tag: j.Tag, time: time.Now().UTC().Truncate(time.Second), changes: changes, reached: 1, state: stateOpen}
	if j.last != nil {
		e.path = j.last.path
		e.earlier = slices.Concat(j.last.earlier, j.last.changes[:j.last.reached])
		e.disks = disksOf(slices.Concat(e.earlier, changes))
		return e, nil
	}
	e.disks = disksOf(changes)
	numbers, err := runNumbers(j.dir)
	e.path = entryPath(j.dir, slices.Max(append(numbers, 0))+1)
	return e, err
}

func entryPath(dir string, number int) string {
	return filepath.Join(dir, fmt.Sprintf("%06d.json", number))
}

// runNumbers returns the numbers of the recorded runs, in rising order.
func runNumbers(dir string) ([]int, error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, words.Errorf("cannot read the journal in %s: %w", dir, explain(err))
	}
	var numbers []int
	for _, file := range files {
		number, err := strconv.Atoi(strings.TrimSuffix(file.Name(), ".json"))
		if err == nil && number > 0 && entryPath("", number) == file.Name() {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}
