package osdetect

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/gapready/gapready/internal/base/symlink"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

// tree reads a system's files. An absent file reads as empty, and the first other failure is kept in err.
type tree struct {
	fsys fs.FS
	err  error
}

func (t *tree) text(name string) string {
	resolved, err := t.regular(name)
	if err != nil {
		t.note(name, err)
		return ""
	}
	text, err := textfile.Read(t.fsys, resolved)
	t.note(name, err)
	return strings.TrimSpace(text)
}

// hasContent says whether name is a file that is not empty.
func (t *tree) hasContent(name string) bool {
	_, info, err := t.stat(name)
	t.note(name, err)
	return err == nil && info.Size() > 0
}

func (t *tree) list(name string) (entries []fs.DirEntry) {
	resolved, info, err := t.stat(name)
	if err == nil && info.IsDir() {
		entries, err = fs.ReadDir(t.fsys, resolved)
	}
	t.note(name, err)
	return entries
}

func (t *tree) note(name string, err error) {
	if t.err == nil && err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		t.err = fmt.Errorf("cannot read %s: %w", name, words.Cause(err))
	}
}

// regular resolves the name of a regular file. Opening a pipe would wait for ever.
func (t *tree) regular(name string) (string, error) {
	resolved, info, err := t.stat(name)
	if err == nil && !info.Mode().IsRegular() {
		err = textfile.ErrSpecial
	}
	return resolved, err
}

// stat follows every link in name inside the tree.
func (t *tree) stat(name string) (resolved string, info fs.FileInfo, err error) {
	resolved, err = symlink.Follow(name, func(name string) (string, error) { return fs.ReadLink(t.fsys, path.Join(".", name)) })
	if err != nil {
		return "", nil, err
	}
	resolved = path.Join(".", resolved)
	info, err = fs.Stat(t.fsys, resolved)
	return resolved, info, err
}
