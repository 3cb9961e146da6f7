package change

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// ErrNotInRun is the cause when a path to leave is none that the run changed.
const ErrNotInRun = words.Error("the run did not change it")

// UndoOptions are the choices for Undo.
type UndoOptions struct {
	// DryRun judges every path, but touches none and takes no lock.
	DryRun bool
	// Leave names paths that stay as they are now, together with the new folders that hold them.
	Leave []string
	// Connect is needed only for a run that deleted from a cluster.
	Connect Connect
}

// Undoing is a run that Undo took up.
type Undoing struct {
	Number  int
	Command string
	Time    time.Time
	// Steps are in the order of undoing. One that is still Applied was left, cannot be restored, or was not reached.
	Steps []plan.Step
}

// Conflicts is the error when paths were changed by someone else after the run. Nothing has been touched.
type Conflicts []*Conflict

func (c Conflicts) Error() string {
	errs := make([]error, len(c))
	for i, conflict := range c {
		errs[i] = conflict
	}
	return errors.Join(errs...).Error()
}

// Undo takes back the newest run that is not yet undone, and returns nil if there is none.
// It judges every path before it touches any. If it is stopped part-way, the next Undo goes on from there.
func Undo(ctx context.Context, stateDir string, options UndoOptions) (*Undoing, error) {
	if numbers, err := runNumbers(stateDir); err != nil || len(numbers) == 0 {
		return nil, err
	}
	if !options.DryRun {
		journal, err := Open(stateDir)
		if err != nil {
			return nil, err
		}
		defer journal.Close()
	}
	number, e, err := newestInEffect(stateDir)
	if e == nil {
		return nil, err
	}
	r := run{entry: e}
	steps, err := r.undo(ctx, options)
	return &Undoing{number, e.command, e.time, steps}, err
}

func newestInEffect(dir string) (int, *entry, error) {
	numbers, err := runNumbers(dir)
	for _, number := range slices.Backward(numbers) {
		if e, err := load(entryPath(dir, number)); err != nil || e.reached > 0 {
			return number, e, err
		}
	}
	return 0, nil, err
}

func (r *run) undo(ctx context.Context, options UndoOptions) ([]plan.Step, error) {
	leave, err := r.pathsToLeave(options.Leave)
	if err != nil {
		return nil, err
	}
	toRestore := slices.DeleteFunc(slices.Clone(r.changes[:r.reached]), func(c plan.Change) bool { return concernsAny(c, leave) })
	r.cluster, err = connectFor(ctx, toRestore, options.Connect)
	if err != nil {
		return nil, err
	}
	if !options.DryRun {
		locks, err := lockFolders(toRestore)
		if err != nil {
			return nil, err
		}
		defer locks.release()
	}
	verdicts, err := r.classify(ctx, leave)
	if err == nil {
		err = conflictsIn(verdicts)
	}
	if err != nil {
		return nil, err
	}
	if !options.DryRun {
		err = r.takeBack(ctx, verdicts)
	}
	var steps []plan.Step
	for i, v := range slices.Backward(verdicts) {
		step := plan.Step{Change: r.changes[i], Outcome: v.outcome(plan.Undone), Note: v.note}
		if options.DryRun {
			step.Outcome = v.outcome(plan.Planned)
		} else if i < r.reached {
			step.Outcome = plan.Applied
			step.Note = words.Sprintf("not reached")
		}
		steps = append(steps, step)
	}
	return steps, err
}

// pathsToLeave spells each path as the journal does.
func (r *run) pathsToLeave(given []string) ([]string, error) {
	var leave []string
	for _, name := range given {
		path, err := filepath.Abs(name)
		if err != nil {
			return nil, words.Errorf("cannot skip %s: %w", name, err)
		}
		spellings := []string{path}
		if resolved, err := rootfs.Live.ResolveParent(path); err == nil {
			spellings = append(spellings, resolved)
		}
		if !slices.ContainsFunc(r.changes, func(c plan.Change) bool { return concernsAny(c, spellings) }) {
			return nil, words.Errorf("cannot skip %s: %w", name, ErrNotInRun)
		}
		leave = append(leave, spellings...)
	}
	return leave, nil
}

// concernsAny says whether taking the change back would alter one of the paths.
func concernsAny(c plan.Change, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		_, inside := within(path, c.Path)
		inNewFolder := inside && c.After.Type == plan.Dir
		isDestination := c.Kind == plan.KindMove && path == c.After.Target
		return path == c.Path || inNewFolder || isDestination
	})
}

// takeBack carries out the verdicts, last change first, and records each as it goes.
func (r *run) takeBack(ctx context.Context, verdicts []verdict) error {
	for i, v := range slices.Backward(verdicts) {
		c := r.changes[i]
		var err error = ErrInterrupted
		if ctx.Err() == nil {
			err = r.enter(stateUndo)
		}
		if err == nil {
			err = r.restore(ctx, c, v)
		}
		if err == nil {
			err = r.reach(i)
		}
		if err != nil {
			return failure(c.Reversal(), err)
		}
	}
	return rootfs.Remove(rootfs.TempName(r.path))
}

func (r *run) restore(ctx context.Context, c plan.Change, v verdict) error {
	temp := rootfs.TempName(c.Path)
	if isStaged(c) {
		if err := rootfs.RemoveAll(temp); err != nil {
			return err
		}
	}
	switch {
	case !v.restore:
		return nil
	case c.Kind == plan.KindMove:
		return rootfs.Move(c.After.Target, c.Path)
	case c.Kind == plan.KindMount:
		return unmount(c.Path)
	case c.Kind == plan.KindUnmount:
		return mountImage(c.Path, c.Before.Target, *c.Before.Mount)
	case c.Kind == plan.KindDelete:
		return createObject(ctx, r.cluster, c)
	case c.Kind == plan.KindExtract, c.Kind == plan.KindPlace:
		// The folder goes in one step, so that a crash never leaves half of a repository.
		if err := rootfs.Move(c.Path, temp); err != nil {
			return err
		}
		return rootfs.RemoveAll(temp)
	case c.Kind == plan.KindMkdir:
		return removeEach(append(v.litter, c.Path))
	case c.Before.Type == plan.Absent:
		if err := expect(ctx, c.Path, c.After); err != nil {
			return err
		}
		return rootfs.Remove(c.Path)
	}
	return replace(ctx, c.Path, c.After, func(temp string) error { return build(temp, c.Before, true) })
}

// isStaged says whether the change, or taking it back, uses the path's temporary name.
func isStaged(c plan.Change) bool {
	return c.After.Type == plan.File || c.After.Type == plan.Link || c.After.Type == plan.Dir
}

func removeEach(paths []string) error {
	for _, path := range paths {
		if err := rootfs.Remove(path); err != nil {
			return err
		}
	}
	return nil
}
