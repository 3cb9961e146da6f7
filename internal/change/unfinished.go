package change

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/mounts"
)

// Unfinished returns the runs of a journal that stopped part-way, the newest first. It takes no lock.
// Beside an error, it returns those that it found before.
func Unfinished(stateDir string) ([]facts.UnfinishedRun, error) {
	numbers, err := runNumbers(stateDir)
	if err != nil {
		return nil, err
	}
	var runs []facts.UnfinishedRun
	later := 0
	for _, number := range slices.Backward(numbers) {
		e, err := load(entryPath(stateDir, number))
		if err != nil {
			return runs, err
		}
		if e.reached == 0 {
			continue
		}
		if !e.isWhole() {
			runs = append(runs, facts.UnfinishedRun{
				Number: number, Command: withoutPasswords(e.command), Time: e.time, Undoing: e.state == stateUndo,
				Reached: e.reached, Changes: len(e.changes), Later: later,
				Running: later == 0 && isHeldByAnother(stateDir),
			})
		}
		later++
	}
	return runs, nil
}

// withoutPasswords is for a command that leaves the journal, which only its owner can read, for a report or a facts file.
func withoutPasswords(command string) string {
	return regexp.MustCompile(`://[^/\s]*@`).ReplaceAllString(command, "://")
}

// isWhole says whether every change was made, and none is being taken back. A file without a state has only its count.
func (e *entry) isWhole() bool {
	return e.reached == len(e.changes) && (e.state == stateDone || e.state == "")
}

// isHeldByAnother does not try the lock, which could turn a fix away.
func isHeldByAnother(stateDir string) bool {
	holders := mounts.Holders(filepath.Join(stateDir, lockName))
	return slices.ContainsFunc(holders, func(p facts.Process) bool { return p.PID != os.Getpid() })
}
