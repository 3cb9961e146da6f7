package serve

import (
	"io"
	"io/fs"
	"os"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/iso"
)

// files is an ISO or a folder. Neither follows a link that is absolute or climbs out of it.
type files interface {
	fs.FS
	io.Closer
}

func open(path string) (files, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return iso.Open(path)
	}
	root, err := os.OpenRoot(path)
	return folder{root}, err
}

type folder struct{ *os.Root }

// Open refuses a pipe, on which it would hang, and a device, which would show what lies outside the folder.
func (f folder) Open(name string) (fs.File, error) {
	info, err := f.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() && !info.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: textfile.ErrSpecial}
	}
	return f.FS().Open(name)
}
