package osdetect

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/gapready/gapready/internal/rootfs"
	"github.com/gapready/gapready/internal/textfile"
	"github.com/gapready/gapready/internal/words"
)

// maxLinks is the kernel's own limit for one path.
const maxLinks = 40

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
	info, err := fs.Stat(t.fsys, t.resolve(name))
	t.note(name, err)
	return err == nil && info.Size() > 0
}

func (t *tree) list(name string) []fs.DirEntry {
	entries, err := fs.ReadDir(t.fsys, t.resolve(name))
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
	resolved := t.resolve(name)
	info, err := fs.Stat(t.fsys, resolved)
	if err == nil && !info.Mode().IsRegular() {
		err = rootfs.ErrSpecial
	}
	return resolved, err
}

// resolve follows every link in name inside the tree.
func (t *tree) resolve(name string) string {
	resolved, pending := "/", strings.Split(name, "/")
	for links := 0; len(pending) > 0; {
		next := path.Join(resolved, pending[0])
		pending = pending[1:]
		target, err := fs.ReadLink(t.fsys, path.Join(".", next))
		if err != nil { // not a link, or a failure that using the name will meet again
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			t.note(name, syscall.ELOOP)
			return "."
		}
		if path.IsAbs(target) {
			resolved = "/"
		}
		pending = append(strings.Split(target, "/"), pending...)
	}
	return path.Join(".", resolved)
}
