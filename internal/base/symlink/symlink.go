// Package symlink follows links inside any tree, one name at a time, as a process chrooted into it would.
package symlink

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"
)

// MaxLinks is the kernel's own limit for one path.
const MaxLinks = 40

// Follow resolves every link in name. The end of the name need not exist.
// readLink is given paths that start with a slash, and so does the result.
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
