package repo

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/gapready/gapready/internal/base/words"
)

// searchedFS remembers what a search for repositories could not look at, and may therefore have missed.
type searchedFS struct {
	fs.FS
	unread error
}

func (s *searchedFS) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(s.FS, name)
	s.note(name, err)
	return info, err
}

func (s *searchedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(s.FS, name)
	s.note(name, err)
	return entries, err
}

func (s *searchedFS) note(name string, err error) {
	if err == nil || s.unread != nil {
		return
	}
	for _, nothingThere := range []error{fs.ErrNotExist, fs.ErrInvalid, syscall.ENOTDIR, syscall.ELOOP, syscall.ENAMETOOLONG} {
		if errors.Is(err, nothingThere) {
			return
		}
	}
	s.unread = words.Errorf("cannot read %s: %w", name, words.Cause(err))
}
