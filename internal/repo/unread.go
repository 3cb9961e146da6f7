package repo

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// watchedFS remembers the first path that this user may not read. The search for repositories takes such a path
// for an absent one, and half of a repository must not pass for all of it.
type watchedFS struct {
	fs.FS
	denied error
}

func (w *watchedFS) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(w.FS, name)
	w.note(name, err)
	return info, err
}

func (w *watchedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, name)
	w.note(name, err)
	return entries, err
}

func (w *watchedFS) note(name string, err error) {
	top, _, _ := strings.Cut(path.Clean(name), "/")
	if w.denied == nil && errors.Is(err, fs.ErrPermission) && top != "lost+found" {
		w.denied = words.Errorf("cannot read %s: %w", name, words.Cause(err))
	}
}
