package gather

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/facts"
)

// readJournal looks for runs that stopped part-way, in a folder of a node or of this machine. It need not exist.
func readJournal(ctx context.Context, root rootfs.Root, dir string) *facts.Journal {
	runs, err := stall.While(ctx, filepath.Join(string(root), dir), func() ([]facts.UnfinishedRun, error) {
		resolved, err := root.Resolve(dir)
		if err != nil {
			return nil, err
		}
		return change.Unfinished(resolved)
	})
	journal := &facts.Journal{Dir: dir, Unfinished: runs}
	if err != nil && !isAbsent(err) {
		journal.Unread = err.Error()
		journal.Denied = errors.Is(err, fs.ErrPermission)
	}
	return journal
}

// ownJournal reads the journal in the folder that the user named, or else in this user's own.
func ownJournal(ctx context.Context, named string) *facts.Journal {
	dir, err := change.StateDir(named)
	if err != nil {
		return nil // then no run can have been recorded either
	}
	journal := readJournal(ctx, rootfs.Live, dir)
	journal.Named = named != ""
	return journal
}
