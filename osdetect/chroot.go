package osdetect

import (
	"io/fs"
	"path"

	"github.com/gapready/gapready/internal/base/symlink"
	"github.com/gapready/gapready/internal/base/textfile"
)

// chroot is a tree whose links are followed without leaving it.
type chroot struct{ fsys fs.FS }

// Open opens only a regular file. Opening a pipe would wait for ever.
func (c chroot) Open(name string) (fs.File, error) {
	resolved, info, err := c.resolve(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, textfile.ErrSpecial
	}
	return c.fsys.Open(resolved)
}

func (c chroot) Stat(name string) (fs.FileInfo, error) {
	_, info, err := c.resolve(name)
	return info, err
}

// ReadDir finds nothing in what is not a folder.
func (c chroot) ReadDir(name string) ([]fs.DirEntry, error) {
	resolved, info, err := c.resolve(name)
	if err != nil || !info.IsDir() {
		return nil, err
	}
	return fs.ReadDir(c.fsys, resolved)
}

func (c chroot) resolve(name string) (resolved string, info fs.FileInfo, err error) {
	readLink := func(name string) (string, error) { return fs.ReadLink(c.fsys, path.Join(".", name)) }
	resolved, err = symlink.Follow(name, readLink)
	if err != nil {
		return "", nil, err
	}
	resolved = path.Join(".", resolved)
	info, err = fs.Stat(c.fsys, resolved)
	return resolved, info, err
}
