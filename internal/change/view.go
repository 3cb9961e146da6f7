package change

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/node/mounts"
)

// view is the machine as it will be after some steps that have not been taken yet.
// It lets a whole plan, or a whole undo, be judged before anything is touched. The zero view is the machine as it is.
type view struct {
	edits  []edit
	stacks map[string][]mounts.Mount
}

// edit says that a path has a new state, or else that it has whatever was at another path.
type edit struct {
	path  string
	state plan.State
	from  string
}

func (v *view) put(path string, state plan.State) {
	v.edits = append(v.edits, edit{path: path, state: state})
}

func (v *view) move(from, to string) {
	v.edits = append(v.edits, edit{path: to, from: from})
	v.put(from, plan.State{Type: plan.Absent})
}

// within returns the rest of a path that is dir or is under it.
func within(path, dir string) (string, bool) {
	rest, ok := strings.CutPrefix(path, dir)
	return rest, ok && (rest == "" || rest[0] == '/')
}

// trace returns where on the disk the thing at a path is now. For one that is only planned, it returns its state.
func (v *view) trace(path string) (onDisk string, planned plan.State) {
	for _, e := range slices.Backward(v.edits) {
		rest, affected := within(path, e.path)
		switch {
		case !affected:
		case e.from != "":
			path = e.from + rest
		case rest == "":
			return "", e.state
		default:
			return "", plan.State{Type: plan.Absent}
		}
	}
	return path, plan.State{}
}

// stat returns what will be at path once the planned steps have run.
func (v *view) stat(path string) (plan.State, error) {
	return v.observe(context.Background(), path, -1)
}

// observe is stat, with the hash of a file of at most hashUpTo bytes.
func (v *view) observe(ctx context.Context, path string, hashUpTo int64) (plan.State, error) {
	onDisk, planned := v.trace(path)
	if onDisk == "" {
		return planned, nil
	}
	return observe(ctx, onDisk, hashUpTo)
}

// list returns what a folder holds, by name.
func (v *view) list(ctx context.Context, dir string, hashUpTo int64) (map[string]plan.State, error) {
	var names []string
	if onDisk, _ := v.trace(dir); onDisk != "" {
		entries, err := os.ReadDir(onDisk)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	then := dir // the folder's path at the time of each edit
	for _, e := range slices.Backward(v.edits) {
		if filepath.Dir(e.path) == then {
			names = append(names, filepath.Base(e.path))
		} else if rest, affected := within(then, e.path); affected && e.from != "" {
			then = e.from + rest
		}
	}
	slices.Sort(names)
	held := map[string]plan.State{}
	for _, name := range slices.Compact(names) {
		state, err := v.observe(ctx, filepath.Join(dir, name), hashUpTo)
		if err != nil {
			return nil, err
		}
		if state.Type != plan.Absent {
			held[name] = state
		}
	}
	return held, nil
}

// observeTree is observe, with everything that a folder holds.
func (v *view) observeTree(ctx context.Context, path string, hashUpTo int64) (plan.State, error) {
	top, err := v.observe(ctx, path, hashUpTo)
	if err != nil || top.Type != plan.Dir {
		return top, err
	}
	top.Tree = map[string]plan.State{}
	for pending := []string{""}; len(pending) > 0; pending = pending[1:] {
		held, err := v.list(ctx, filepath.Join(path, pending[0]), hashUpTo)
		if err != nil {
			return top, err
		}
		for _, name := range slices.Sorted(maps.Keys(held)) {
			inner := filepath.Join(pending[0], name)
			top.Tree[inner] = held[name]
			if held[name].Type == plan.Dir {
				pending = append(pending, inner)
			}
		}
	}
	return top, nil
}

// stack returns the mounts at a path, the top one last.
func (v *view) stack(path string) ([]mounts.Mount, error) {
	if stack, changed := v.stacks[path]; changed {
		return stack, nil
	}
	all, err := mounts.List()
	return mounts.At(all, path), err
}

func (v *view) setStack(path string, stack []mounts.Mount) {
	if v.stacks == nil {
		v.stacks = map[string][]mounts.Mount{}
	}
	v.stacks[path] = stack
	if len(stack) == 0 {
		v.put(path, plan.State{Type: plan.Dir}) // no more is known of a folder that a mount still covers
	}
}
