package mirror

import (
	"io/fs"
	"strconv"
	"strings"
)

// Union shows several served repositories as the folders 0, 1 and so on of one file system.
type Union []*FS

// Open starts to download a file.
func (u Union) Open(name string) (fs.File, error) { return within(u, name, (*FS).Open) }

// Stat asks after a file without downloading it.
func (u Union) Stat(name string) (fs.FileInfo, error) { return within(u, name, (*FS).Stat) }

// ReadDir returns the folders in which a repository may lie.
func (u Union) ReadDir(dir string) ([]fs.DirEntry, error) {
	if dir != "." {
		return within(u, dir, (*FS).ReadDir)
	}
	entries := make([]fs.DirEntry, len(u))
	for i := range u {
		entries[i] = fs.FileInfoToDirEntry(info{name: strconv.Itoa(i), mode: fs.ModeDir})
	}
	return entries, nil
}

func within[T any](u Union, name string, use func(*FS, string) (T, error)) (T, error) {
	first, rest, isBelow := strings.Cut(name, "/")
	if !isBelow {
		rest = "."
	}
	i, err := strconv.Atoi(first)
	if err != nil || i < 0 || i >= len(u) {
		var none T
		return none, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return use(u[i], rest)
}
