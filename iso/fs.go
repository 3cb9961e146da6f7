package iso

import (
	"io"
	"io/fs"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/gapready/gapready/internal/base/symlink"
	"github.com/gapready/gapready/internal/base/textfile"
)

// node is a file, folder or link. It is its own fs.FileInfo and fs.DirEntry, and never changes after Open.
type node struct {
	name string
	// children are sorted by name.
	children     []node
	rare         *rare
	offset, size int64
	// recordAt is where the image describes this entry.
	recordAt int64
	mode     fs.FileMode
	modified stamp
}

// rare holds what few nodes have, to keep the others small.
type rare struct {
	link  string
	parts []extent
}

func (n *node) Name() string               { return n.name }
func (n *node) Size() int64                { return n.size }
func (n *node) Mode() fs.FileMode          { return n.mode }
func (n *node) Type() fs.FileMode          { return n.mode.Type() }
func (n *node) ModTime() time.Time         { return n.modified.time() }
func (n *node) IsDir() bool                { return n.mode.IsDir() }
func (n *node) Sys() any                   { return nil }
func (n *node) Info() (fs.FileInfo, error) { return n, nil }

func (n *node) child(name string) *node {
	low, high := 0, len(n.children)
	for low < high { // slices.BinarySearchFunc would copy a node at each step
		middle := (low + high) / 2
		switch order := strings.Compare(n.children[middle].name, name); {
		case order == 0:
			return &n.children[middle]
		case order < 0:
			low = middle + 1
		default:
			high = middle
		}
	}
	return nil
}

func (n *node) entries() []fs.DirEntry {
	entries := make([]fs.DirEntry, len(n.children))
	for i := range entries {
		entries[i] = &n.children[i]
	}
	return entries
}

// Open opens a file or folder. A file is also an io.ReaderAt and an io.Seeker.
func (im *Image) Open(name string) (fs.File, error) {
	n, err := im.find("open", name, true)
	switch {
	case err != nil:
		return nil, err
	case n.IsDir():
		return &folder{node: n, unread: n.entries()}, nil
	case !n.mode.IsRegular():
		return nil, &fs.PathError{Op: "open", Path: name, Err: textfile.ErrSpecial}
	}
	content := content{im.data, []extent{{n.offset, n.size}}}
	if n.rare != nil {
		content.parts = n.rare.parts
	}
	return &file{io.NewSectionReader(content, 0, n.size), n}, nil
}

// Stat implements fs.StatFS.
func (im *Image) Stat(name string) (fs.FileInfo, error) { return im.stat("stat", name, true) }

// Lstat implements fs.ReadLinkFS.
func (im *Image) Lstat(name string) (fs.FileInfo, error) { return im.stat("lstat", name, false) }

func (im *Image) stat(op, name string, follow bool) (fs.FileInfo, error) {
	n, err := im.find(op, name, follow)
	if err != nil {
		return nil, err
	}
	return n, nil
}

// ReadDir implements fs.ReadDirFS.
func (im *Image) ReadDir(name string) ([]fs.DirEntry, error) {
	n, err := im.find("readdir", name, true)
	if err != nil {
		return nil, err
	}
	if !n.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: syscall.ENOTDIR}
	}
	return n.entries(), nil
}

// ReadLink implements fs.ReadLinkFS.
func (im *Image) ReadLink(name string) (string, error) {
	n, err := im.find("readlink", name, false)
	if err != nil {
		return "", err
	}
	if n.Type() != fs.ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	return n.rare.link, nil
}

func (im *Image) find(op, name string, follow bool) (*node, error) {
	if !validPath(name) {
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	n, err := im.resolve(name, follow)
	if err != nil {
		return nil, &fs.PathError{Op: op, Path: name, Err: err}
	}
	// As in package os, what is reached through a link has the link's name.
	if base := name[strings.LastIndexByte(name, '/')+1:]; n.name != base {
		renamed := *n
		renamed.name = base
		return &renamed, nil
	}
	return n, nil
}

func validPath(name string) bool {
	if fs.ValidPath(name) {
		return true
	}
	return !utf8.ValidString(name) && fs.ValidPath(strings.ToValidUTF8(name, "_"))
}

func (im *Image) resolve(pending string, follow bool) (*node, error) {
	trail := make([]*node, 0, 16)
	trail = append(trail, &im.root)
	links := 0
	for more := true; more; {
		var name string
		name, pending, more = strings.Cut(pending, "/")
		here := trail[len(trail)-1]
		switch {
		case !here.IsDir(), name == ".." && len(trail) == 1:
			return nil, fs.ErrNotExist
		case name == "..":
			trail = trail[:len(trail)-1]
			continue
		case name == "" || name == ".":
			continue
		}
		next := here.child(name)
		switch {
		case next == nil:
			return nil, fs.ErrNotExist
		case next.Type() != fs.ModeSymlink, !more && !follow:
			trail = append(trail, next)
		case strings.HasPrefix(next.rare.link, "/"):
			return nil, fs.ErrNotExist
		case links == symlink.MaxLinks:
			return nil, syscall.ELOOP
		case more:
			links++
			pending = next.rare.link + "/" + pending
		default:
			links++
			pending = next.rare.link
			more = true
		}
	}
	return trail[len(trail)-1], nil
}
