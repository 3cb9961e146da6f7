// Package rootfs reads a node's tree as a process chrooted into it would, and writes files durably.
//
// os.DirFS follows an absolute link out of the tree and os.Root refuses one, while real nodes have
// them (etc/os-release often is). CentOS 7 has no openat2, so links are resolved one name at a time.
package rootfs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/gapready/gapready/internal/base/symlink"
	"github.com/gapready/gapready/internal/base/textfile"
)

// Root is the absolute path on this machine of a node's "/".
// As an fs.FS it also takes names that start with a slash.
type Root string

// Live is the machine that the program runs on.
const Live Root = "/"

// Resolve returns the path on this machine of the node's name, with every link followed inside the root.
// The end of the name need not exist.
func (r Root) Resolve(name string) (string, error) {
	readLink := func(name string) (string, error) { return os.Readlink(filepath.Join(string(r), name)) }
	resolved, err := symlink.Follow(name, readLink)
	if errors.Is(err, syscall.ELOOP) {
		err = &fs.PathError{Op: "resolve", Path: filepath.Join(string(r), name), Err: syscall.ELOOP}
	}
	if err != nil {
		return "", err
	}
	return filepath.Join(string(r), resolved), nil
}

// ResolveParent is Resolve, except that a link at the end of the name is not followed.
func (r Root) ResolveParent(name string) (string, error) {
	dir, base := path.Split(path.Clean("/" + name))
	parent, err := r.Resolve(dir)
	if err != nil {
		return "", err
	}
	return filepath.Join(parent, base), nil
}

// Open opens a regular file or a folder of the node.
func (r Root) Open(name string) (fs.File, error) {
	file, err := through(r.Resolve, name, Open)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat implements fs.StatFS.
func (r Root) Stat(name string) (fs.FileInfo, error) { return through(r.Resolve, name, os.Stat) }

// ReadDir implements fs.ReadDirFS.
func (r Root) ReadDir(name string) ([]fs.DirEntry, error) {
	return through(r.Resolve, name, os.ReadDir)
}

// Lstat implements fs.ReadLinkFS.
func (r Root) Lstat(name string) (fs.FileInfo, error) {
	return through(r.ResolveParent, name, os.Lstat)
}

// ReadLink implements fs.ReadLinkFS.
func (r Root) ReadLink(name string) (string, error) {
	return through(r.ResolveParent, name, os.Readlink)
}

// through uses what the name resolves to.
func through[T any](resolve func(string) (string, error), name string, use func(string) (T, error)) (T, error) {
	resolved, err := resolve(name)
	if err != nil {
		var none T
		return none, err
	}
	return use(resolved)
}

// Open is os.Open for a regular file or a folder. Anything else is refused, since reading it may never end.
func Open(name string) (*os.File, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() && !info.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: textfile.ErrSpecial}
	}
	return os.Open(name)
}

// IsFile reports whether a path on this machine leads to a regular file.
func IsFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
