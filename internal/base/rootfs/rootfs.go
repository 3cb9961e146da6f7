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
	"strings"
	"syscall"
)

// MaxLinks is the kernel's own limit for one path.
const MaxLinks = 40

// Root is the absolute path on this machine of a node's "/".
// As an fs.FS it also takes names that start with a slash.
type Root string

// Live is the machine that the program runs on.
const Live Root = "/"

// Resolve returns the path on this machine of the node's name, with every link followed inside the root.
// The end of the name need not exist.
func (r Root) Resolve(name string) (string, error) {
	resolved, err := Follow(name, func(name string) (string, error) { return os.Readlink(filepath.Join(string(r), name)) })
	if errors.Is(err, syscall.ELOOP) {
		err = &fs.PathError{Op: "resolve", Path: filepath.Join(string(r), name), Err: syscall.ELOOP}
	}
	if err != nil {
		return "", err
	}
	return filepath.Join(string(r), resolved), nil
}

// Follow is Resolve for any tree. readLink is given paths that start with a slash, and so does the result.
func Follow(name string, readLink func(string) (string, error)) (string, error) {
	resolved, pending := "/", strings.Split(name, "/")
	for links := 0; len(pending) > 0; {
		next := path.Join(resolved, pending[0])
		pending = pending[1:]
		target, err := readLink(next)
		if errors.Is(err, syscall.EINVAL) || errors.Is(err, fs.ErrInvalid) || errors.Is(err, fs.ErrNotExist) {
			resolved = next
			continue
		}
		if err != nil {
			return "", err
		}
		if links++; links > MaxLinks {
			return "", syscall.ELOOP
		}
		if path.IsAbs(target) {
			resolved = "/"
		}
		pending = append(strings.Split(target, "/"), pending...)
	}
	return resolved, nil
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

func through[T any](resolve func(string) (string, error), name string, use func(string) (T, error)) (T, error) {
	resolved, err := resolve(name)
	if err != nil {
		var none T
		return none, err
	}
	return use(resolved)
}

// ErrSpecial is the cause when a pipe, socket or device stands where a file should.
var ErrSpecial = errors.New("not a regular file")

// Open is os.Open for a regular file or a folder. Anything else is refused, since reading it may never end.
func Open(name string) (*os.File, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() && !info.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: ErrSpecial}
	}
	return os.Open(name)
}

// IsFile reports whether a path on this machine leads to a regular file.
func IsFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
