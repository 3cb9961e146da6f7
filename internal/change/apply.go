// Package change is the only code that alters a node, a bundle or a cluster.
// A plan of changes is journalled before the first is made, and undone in reverse.
package change

import (
	"context"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// ErrInterrupted is the cause when a run stops because its context ended.
const ErrInterrupted = words.Error("interrupted")

// Apply prepares a plan, records it as a run of that command, and makes its changes in order.
// All the plans between Open and Close are one run, which one Undo takes back.
//
// A plan is all or nothing. When a change fails or the context ends, the plan's earlier changes are taken back
// and leave no record. Only if that fails too, or the process dies, is the rest left for Undo.
// The steps tell what became of each change, also beside an error. A plan with nothing to do records nothing.
func (j *Journal) Apply(ctx context.Context, command string, changes []plan.Change) ([]plan.Step, error) {
	locks, err := lockFolders(changes)
	if err != nil {
		return nil, err
	}
	defer locks.release()
	changes, err = Prepare(changes)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	steps := make([]plan.Step, len(changes))
	for i, c := range changes {
		steps[i] = plan.Step{Change: c, Outcome: plan.Planned}
	}
	r := run{progress: j.Progress}
	r.cluster, err = connectFor(ctx, changes, j.Connect)
	if err != nil {
		return steps, err
	}
	r.entry, err = j.newEntry(command, changes)
	if err != nil {
		return steps, err
	}
	if err := r.save(); err != nil {
		r.discard()
		return steps, words.Errorf("cannot start: %w", explain(err))
	}
	j.last = r.entry
	for i := range changes {
		if err := r.apply(ctx, i); err != nil {
			steps[i].Outcome = plan.Failed
			return steps, r.rollBack(context.WithoutCancel(ctx), steps, i, err)
		}
		steps[i].Outcome = plan.Applied
	}
	return steps, nil
}

// run is an entry, with what it takes to make its changes or take them back.
type run struct {
	*entry
	cluster  Cluster
	progress func(image string, done, total int64)
}

func (r *run) apply(ctx context.Context, i int) error {
	c := &r.changes[i]
	var err error = ErrInterrupted
	if ctx.Err() == nil {
		err = r.reach(i + 1)
	}
	if err == nil {
		err = r.make(ctx, c)
	}
	if err == nil && i == len(r.changes)-1 {
		err = r.enter(stateDone)
	}
	if err != nil {
		return failure(c.String(), err)
	}
	return nil
}

func (r *run) make(ctx context.Context, c *plan.Change) error {
	switch c.Kind {
	case plan.KindMove:
		return r.move(ctx, c)
	case plan.KindMount:
		return mountImage(c.Path, c.After.Target, readOnlyISO())
	case plan.KindUnmount:
		return unmount(c.Path)
	case plan.KindDelete:
		return deleteObject(ctx, r.cluster, *c)
	}
	return replace(ctx, c.Path, c.Before, func(temp string) error { return r.stage(ctx, temp, c) })
}

// stage builds the new state under its temporary name, and corrects the record before that state takes effect.
// The hashes of extracted files are known only now, and NFS and CIFS choose owners and modes themselves.
func (r *run) stage(ctx context.Context, temp string, c *plan.Change) (err error) {
	if c.Kind == plan.KindCopy {
		if c.After, err = copyISO(ctx, c.After, temp, r.progress); err != nil {
			return err
		}
		return r.save()
	}
	if c.Kind == plan.KindPlace {
		if c.After, err = takeStaged(ctx, c.After, temp); err != nil {
			return err
		}
		return r.save()
	}
	if c.Kind == plan.KindExtract {
		c.After.Tree, err = extract(ctx, c.After.Target, temp, r.progress)
	} else {
		err = build(temp, c.After, c.Before.Type != plan.Absent)
	}
	if err != nil {
		return err
	}
	made, err := stat(temp)
	if err != nil {
		return err
	}
	if same(made, c.After) && c.Kind != plan.KindExtract {
		return nil
	}
	c.After.Mode = made.Mode
	c.After.Owner = made.Owner
	return r.save()
}

// movedHashLimit spares reading a whole image that is only renamed. Moving it back can destroy nothing.
const movedHashLimit = 1 << 20

// move records what it moves at the last moment, since a mount may have covered it until now.
func (r *run) move(ctx context.Context, c *plan.Change) error {
	found, err := new(view).observeTree(ctx, c.Path, movedHashLimit)
	if err != nil {
		return err
	}
	if !same(c.Before, found) {
		return conflict(c.Path, c.Before, found)
	}
	c.Before = found
	if err := r.save(); err != nil {
		return err
	}
	return rootfs.Move(c.Path, c.After.Target)
}

// rollBack takes back a run whose change at that index failed, and says in the error how far it came.
func (r *run) rollBack(ctx context.Context, steps []plan.Step, failed int, cause error) error {
	verdicts, err := r.classify(ctx, nil)
	if err == nil {
		if r.reached > failed && verdicts[failed].conflict != nil {
			verdicts[failed] = verdict{} // what is in the way is why it failed, and is not ours
		}
		err = conflictsIn(verdicts)
	}
	if err == nil {
		err = r.takeBack(ctx, verdicts)
	}
	var remaining []string
	for i := r.reached; i < failed; i++ {
		steps[i].Outcome = verdicts[i].outcome(plan.Undone)
		steps[i].Note = verdicts[i].note
		if verdicts[i].stays {
			remaining = append(remaining, words.Sprintf("%s (%s)", steps[i].Change, steps[i].Note))
		}
	}
	if err != nil {
		return words.Errorf("%w; the rollback failed too (%w); run `gapready undo` to finish it", cause, err)
	}
	r.discard()
	switch {
	case remaining != nil:
		return words.Errorf("%w; the changes were undone, except: %s", cause, strings.Join(remaining, "; "))
	case r.earlier != nil:
		return words.Errorf("%w; only the changes shown as applied were made", cause)
	}
	return words.Errorf("%w; nothing was changed", cause)
}
