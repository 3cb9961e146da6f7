package change

import (
	"slices"
	"time"
)

// Recorded is a run in the journal.
type Recorded struct {
	Number       int
	Command, Tag string
	Time         time.Time

	entry *entry
}

// Newest returns the run that Undo would take back, or nil if there is none.
func Newest(stateDir string) (*Recorded, error) {
	number, e, err := newestInEffect(stateDir)
	if e == nil {
		return nil, err
	}
	return &Recorded{Number: number, Command: e.command, Tag: e.tag, Time: e.time, entry: e}, nil
}

// Changed reports whether the run changed a path, so that Undo can leave it.
func (r *Recorded) Changed(path string) bool {
	_, err := (&run{entry: r.entry}).pathsToLeave([]string{path})
	return err == nil
}

// LastNumber returns the number of the last run that was recorded, undone or not. It is 0 if there is none.
func LastNumber(stateDir string) (int, error) {
	numbers, err := runNumbers(stateDir)
	return slices.Max(append(numbers, 0)), err
}
