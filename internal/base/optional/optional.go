// Package optional reads files that need not exist. One that is absent reads as empty. So does one that
// cannot be read, but that is reported, since an answer that leaves it out may be wrong.
package optional

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

// Files reads a tree. Its names may start with a slash.
type Files struct {
	FS fs.FS
	// Report is told of each failure other than absence, by an error that names the file.
	Report func(error)
}

// KeepFirst returns Files that put their first failure in first.
func KeepFirst(fsys fs.FS, first *error) Files {
	return Files{FS: fsys, Report: func(err error) { *first = cmp.Or(*first, err) }}
}

// IsAbsent says whether an error means that nothing stands at the path.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// OK says whether the work on a file went without any error, and reports one other than absence.
func (f Files) OK(name string, err error) bool {
	if err != nil && !IsAbsent(err) {
		f.Report(words.Errorf("cannot read %s: %w", name, words.Cause(err)))
	}
	return err == nil
}

// Bytes returns a configuration file as it is, and whether it was read.
func (f Files) Bytes(name string) (data []byte, found bool) {
	data, err := textfile.ReadRaw(f.FS, relative(name), textfile.MaxConfigSize)
	return data, f.OK(name, err)
}

// Text returns the decoded text of a configuration file.
func (f Files) Text(name string) string {
	data, _ := f.Bytes(name)
	text, _ := textfile.Decode(data)
	return text
}

// List returns the paths in a folder, sorted by name.
func (f Files) List(dir string) []string {
	entries, err := fs.ReadDir(f.FS, relative(dir))
	f.OK(dir, err)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = path.Join(dir, entry.Name())
	}
	return names
}

// Stat returns what a name leads to, and whether that could be told.
func (f Files) Stat(name string) (info fs.FileInfo, found bool) {
	info, err := fs.Stat(f.FS, relative(name))
	return info, f.OK(name, err)
}

// IsFolder says whether a name leads to a folder.
func (f Files) IsFolder(name string) bool {
	info, found := f.Stat(name)
	return found && info.IsDir()
}

// HasContent says whether a name leads to a file that is not empty.
func (f Files) HasContent(name string) bool {
	info, found := f.Stat(name)
	return found && info.Size() > 0
}

func relative(name string) string { return cmp.Or(strings.Trim(name, "/"), ".") }
