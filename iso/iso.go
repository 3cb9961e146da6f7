// Package iso reads an ISO 9660 image as a file system, without mounting it, and writes Rock Ridge images.
//
// Names are those that Linux shows when it mounts the image. Open reads and checks every folder,
// so an image that opens has all of its files within it.
package iso

import (
	"io"
	"io/fs"
	"os"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
)

// The errors of Open wrap one of these, unless the file itself could not be read.
// They do not repeat the path, and read well after "cannot read PATH: ".
var (
	ErrNotISO    error = words.Error("not an ISO")
	ErrTruncated error = words.Error("the ISO is truncated")
	ErrUDF       error = words.Error("the ISO keeps its files in UDF only, not in ISO 9660")
	ErrZisofs    error = words.Error("the ISO's files are compressed with zisofs")
	ErrCorrupt   error = words.Error("the ISO is damaged")
	ErrTooLarge  error = words.Error("the ISO is too large")
)

// Naming is where an image's names come from.
type Naming string

// The namings, in the order that Linux prefers them.
const (
	// RockRidge keeps names, links and permissions.
	RockRidge Naming = "Rock Ridge"
	// Joliet cuts names at 64 characters, or 103, and has no ":".
	Joliet Naming = "Joliet"
	// Plain names are short (often 8.3) and have little punctuation. They are shown in lower case.
	Plain Naming = "plain"
)

// Image is an open image. It is an fs.ReadDirFS, fs.StatFS and fs.ReadLinkFS, and is safe for concurrent use.
//
// A link is followed if it stays inside the image. One that is absolute or climbs out leads to fs.ErrNotExist.
// Unlike most file systems it accepts names that are not UTF-8, since images hold them.
type Image struct {
	data   io.ReaderAt
	file   *os.File
	label  string
	naming Naming
	root   node
}

// Open opens the image at path.
func Open(path string) (*Image, error) {
	file, err := rootfs.Open(path)
	if err != nil {
		return nil, words.Cause(err)
	}
	image, err := loadFile(file)
	if err != nil {
		file.Close()
		return nil, words.Cause(err)
	}
	image.file = file
	return image, nil
}

func loadFile(file *os.File) (*Image, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, words.Errorf("%w: it is a folder", ErrNotISO)
	}
	return load(file, info.Size())
}

func load(data io.ReaderAt, size int64) (*Image, error) {
	volumes, err := readVolumes(data, size)
	if err != nil {
		return nil, err
	}
	w := newWalker(data, size, volumes.primary.blockSize)
	root, err := w.chooseTree(volumes)
	if err != nil {
		return nil, err
	}
	image := &Image{data: data, label: volumes.label, naming: w.naming}
	image.root = node{name: ".", mode: fs.ModeDir | w.rootPermissions(root), offset: root.offset, size: root.size}
	if err := w.walk(&image.root); err != nil {
		return nil, err
	}
	if volumes.udf && isUDFNotice(image.root.children) {
		return nil, ErrUDF
	}
	return image, nil
}

// Label returns the volume label.
func (im *Image) Label() string { return im.label }

// Naming returns where the names come from.
func (im *Image) Naming() Naming { return im.naming }

// Close closes the image. Its open files can no longer be read.
func (im *Image) Close() error { return im.file.Close() }
