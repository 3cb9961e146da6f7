package change

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// UndoTagged takes back the run that was recorded with that Tag, and no other, even if it is not the newest.
// It returns nil if the journal has no such run, and no steps for one that is undone already.
// It refuses while a later run that concerns one of the same paths is in effect.
func UndoTagged(ctx context.Context, stateDir, tag string, options UndoOptions) (*Undoing, error) {
	if _, err := os.Stat(stateDir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if !options.DryRun {
		journal, err := Open(stateDir)
		if err != nil {
			return nil, err
		}
		defer journal.Close()
	}
	tagged, err := entriesTagged(stateDir, tag, options.Leave)
	if err != nil || len(tagged) == 0 {
		return nil, err
	}
	undoing := &Undoing{Command: tagged[0].command, Time: tagged[0].time}
	for _, e := range tagged {
		if e.reached == 0 {
			continue
		}
		r := run{entry: e}
		steps, err := r.undo(ctx, options)
		undoing.Steps = append(undoing.Steps, steps...)
		if err != nil {
			return undoing, err
		}
	}
	return undoing, nil
}

// entriesTagged returns the entries with a tag, newest first. There are several if the command was sent again after a lost connection.
func entriesTagged(dir, tag string, leave []string) ([]*entry, error) {
	numbers, err := runNumbers(dir)
	if err != nil {
		return nil, err
	}
	var tagged, later []*entry
	for _, number := range slices.Backward(numbers) {
		e, err := load(entryPath(dir, number))
		switch {
		case err != nil && len(tagged) > 0:
			return tagged, nil // an older file is no concern of this run
		case err != nil:
			return nil, err
		case e.tag != tag:
			later = append(later, e)
			continue
		}
		if err := e.refuseIfBuiltOn(later, leave); err != nil {
			return nil, err
		}
		tagged = append(tagged, e)
	}
	return tagged, nil
}

// refuseIfBuiltOn keeps a later run's record true: its own undo expects each of its paths as it left them.
func (e *entry) refuseIfBuiltOn(later []*entry, leave []string) error {
	toRestore := slices.DeleteFunc(slices.Clone(e.changes[:e.reached]), func(c plan.Change) bool { return concernsAny(c, leave) })
	ours := allPathsOf(toRestore)
	for _, other := range later {
		for _, path := range allPathsOf(other.changes[:other.reached]) {
			if slices.ContainsFunc(ours, func(own string) bool { return overlap(own, path) }) {
				return words.Errorf("nothing was undone, because a later run on this node (%s) also changed %s; first run `gapready undo` on that node",
					other.command, path)
			}
		}
	}
	return nil
}

func allPathsOf(changes []plan.Change) []string {
	var paths []string
	for _, c := range changes {
		paths = append(paths, pathsOf(c)...)
	}
	return paths
}

// overlap says whether two paths are the same, or one lies in the other.
func overlap(a, b string) bool {
	_, aInB := within(a, b)
	_, bInA := within(b, a)
	return aInB || bInA
}
