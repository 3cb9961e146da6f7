package change

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/change/plan"
)

func (p *preparation) addPlace(c plan.Change) error {
	if err := p.needFolder(filepath.Dir(c.Path)); err != nil {
		return err
	}
	found, err := p.stat(c.Path)
	if err != nil {
		return err
	}
	if found.Type != plan.Absent {
		return conflict(c.Path, c.Before, found)
	}
	return p.addNew(c)
}

// takeStaged gives a staged file or folder a new name, and returns all that it holds. On another filesystem it makes a copy.
func takeStaged(ctx context.Context, staged plan.State, to string) (plan.State, error) {
	err := os.Rename(staged.Target, to)
	switch {
	case !errors.Is(err, unix.EXDEV):
	case staged.Type == plan.Dir:
		_, err = extract(ctx, staged.Target, to, nil)
	default:
		err = copyFile(ctx, staged.Target, to)
	}
	if err != nil {
		return staged, err
	}
	taken, err := new(view).observeTree(ctx, to, math.MaxInt64)
	taken.Target = staged.Target
	return taken, err
}

func copyFile(ctx context.Context, from, to string) error {
	state, err := stat(from)
	if err != nil {
		return err
	}
	var dir fs.FS = rootfs.Root(filepath.Dir(from))
	_, err = copyMember(ctx, dir, member{filepath.Base(from), state}, to, &meter{report: func(int64, int64) {}})
	return err
}
