package change

import (
	"context"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// verdict is what undo will do about one change. The zero verdict is to do nothing.
type verdict struct {
	restore bool
	// stays says that the change remains in effect.
	stays    bool
	note     string
	conflict *Conflict
	// litter is what Python wrote into a new folder, in the order in which it can be removed.
	litter []string
}

func asBefore() verdict { return verdict{note: words.Sprintf("already restored")} }

func (v verdict) outcome(otherwise plan.Outcome) plan.Outcome {
	if v.stays {
		return plan.Applied
	}
	return otherwise
}

func conflictsIn(verdicts []verdict) error {
	var conflicts Conflicts
	for _, v := range slices.Backward(verdicts) {
		if v.conflict != nil {
			conflicts = append(conflicts, v.conflict)
		}
	}
	if conflicts == nil {
		return nil
	}
	return conflicts
}

// classify judges each change that was reached, last first, as its path will be once the later ones are taken back.
// A path that is as the change left it is restored, one that is as it was before is skipped, and any other is a conflict.
func (r *run) classify(ctx context.Context, leave []string) ([]verdict, error) {
	var v view
	verdicts := make([]verdict, r.reached)
	for i, c := range slices.Backward(r.changes[:r.reached]) {
		if isStaged(c) {
			v.put(rootfs.TempName(c.Path), plan.State{Type: plan.Absent})
		}
		if concernsAny(c, leave) {
			verdicts[i] = verdict{stays: true, note: words.Sprintf("left as it is")}
			continue
		}
		judged, err := r.judge(ctx, &v, c)
		if err != nil {
			return nil, failure(c.Reversal(), err)
		}
		verdicts[i] = judged
		if judged.conflict != nil {
			leave = append(leave, judged.conflict.Path) // so that the folders around it are not reported too
		}
	}
	return verdicts, nil
}

func (r *run) judge(ctx context.Context, v *view, c plan.Change) (verdict, error) {
	switch c.Kind {
	case plan.KindMkdir:
		return r.judgeFolder(ctx, v, c)
	case plan.KindMove:
		return judgeMove(ctx, v, c)
	case plan.KindMount:
		return judgeMount(v, c)
	case plan.KindUnmount:
		return judgeUnmount(v, c)
	case plan.KindDelete:
		return judgeDelete(ctx, r.cluster, c)
	}
	found, err := v.observe(ctx, c.Path, max(c.Before.Size, c.After.Size))
	if err == nil && c.After.Type == plan.Dir {
		found, err = v.observeTree(ctx, c.Path, math.MaxInt64)
	}
	switch {
	case err != nil:
		return verdict{}, err
	case c.Before.Type == plan.Absent && found.Type == plan.Absent:
		return r.judgeAbsence(v, c)
	case same(c.Before, found):
		return asBefore(), nil
	}
	if conflict, differs := difference(c.Path, c.After, found); differs {
		return verdict{conflict: conflict}, nil
	}
	v.put(c.Path, c.Before)
	return verdict{restore: true}, nil
}

func judgeMove(ctx context.Context, v *view, c plan.Change) (verdict, error) {
	origin, err := v.stat(c.Path)
	if err != nil {
		return verdict{}, err
	}
	parent, err := v.stat(filepath.Dir(c.Path))
	if err != nil {
		return verdict{}, err
	}
	moved, err := v.observeTree(ctx, c.After.Target, movedHashLimit)
	switch {
	case err != nil:
		return verdict{}, err
	case origin.Type != plan.Absent && moved.Type == plan.Absent:
		return asBefore(), nil
	case origin.Type != plan.Absent:
		return verdict{conflict: conflict(c.Path, c.After, origin)}, nil
	case parent.Type != plan.Dir:
		return verdict{conflict: &Conflict{c.Path, words.Sprintf("a parent folder"), describe(parent)}}, nil
	}
	if conflict, differs := difference(c.After.Target, c.Before, moved); differs {
		return verdict{conflict: conflict}, nil
	}
	v.move(c.After.Target, c.Path)
	return verdict{restore: true}, nil
}

// judgeFolder lets a new folder go only if nothing is left in it but the bytecode of modules that the run wrote.
func (r *run) judgeFolder(ctx context.Context, v *view, c plan.Change) (verdict, error) {
	found, err := v.observeTree(ctx, c.Path, -1)
	if err != nil {
		return verdict{}, err
	}
	if found.Type == plan.Absent {
		return r.judgeAbsence(v, c)
	}
	var litter []string
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(found.Tree))) {
		if path := filepath.Join(c.Path, name); r.isBytecode(path, found.Tree[name].Type) {
			litter = append(litter, path)
			delete(found.Tree, name)
		}
	}
	if conflict, differs := difference(c.Path, c.After, found); differs {
		return verdict{conflict: conflict}, nil
	}
	v.put(c.Path, c.Before)
	return verdict{restore: true, litter: litter}, nil
}

// isBytecode knows x.pyc and x.pyo of Python 2, and __pycache__/x.TAG.pyc of Python 3, for an x.py of this run.
func (r *run) isBytecode(path string, found plan.Type) bool {
	const cache = "__pycache__"
	dir, name := filepath.Split(path)
	if found != plan.File {
		return found == plan.Dir && name == cache
	}
	if ext := filepath.Ext(name); ext != ".pyc" && ext != ".pyo" {
		return false
	}
	if filepath.Base(dir) == cache {
		dir = filepath.Join(dir, "..")
	}
	module, _, _ := strings.Cut(name, ".")
	source := filepath.Join(dir, module+".py")
	return slices.ContainsFunc(r.changes, func(c plan.Change) bool { return c.Kind == plan.KindFile && c.Path == source })
}
