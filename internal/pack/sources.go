package pack

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/iso"
)

// maxInputs stops a source such as "/". All of Debian for one machine is 70,000 files.
const maxInputs = 250_000

// sources gathers the files to pack, and all that is wrong with them, so that one run can name every fault.
type sources struct {
	ctx             context.Context
	images          []*iso.Image
	inputs          []input
	carried         carried
	problems, notes []string
}

// tree is a source that holds files.
type tree struct {
	fs.FS
	// prefix goes before a file's name in a message.
	prefix  string
	isImage bool
	listed  listing
	use     use
}

// use is what is taken from a source.
type use int

const (
	withPackages use = iota
	indexOnly
)

// folder is os.DirFS, except that it takes names in any encoding and does not wait on a pipe.
type folder string

func (f folder) Open(name string) (fs.File, error) {
	file, err := rootfs.Open(string(f) + name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (s *sources) add(source string, use use) {
	info, err := os.Stat(source)
	if err != nil {
		s.cannotRead(source, err)
		return
	}
	if info.IsDir() {
		prefix := strings.TrimSuffix(source, "/") + "/"
		s.addTree(tree{FS: folder(prefix), prefix: prefix, use: use})
		return
	}
	image, err := iso.Open(source)
	namedAsImage := strings.EqualFold(filepath.Ext(source), ".iso")
	mayBePackage := isPackageName(source) || errors.Is(err, iso.ErrNotISO)
	switch {
	case err == nil:
		s.images = append(s.images, image)
		s.addTree(tree{FS: image, prefix: source + ":", isImage: true, use: use})
	case namedAsImage || !mayBePackage:
		s.cannotRead(source, err)
	default:
		s.addFile(tree{FS: folder("")}, source)
	}
}

func (s *sources) addTree(t tree) {
	t.listed = listing{}
	err := fs.WalkDir(t, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			s.cannotRead(t.prefix+name, err)
		case len(s.inputs) >= maxInputs:
			return words.Errorf("the sources hold more than %d files", maxInputs)
		case entry.IsDir():
		case isIndexFile(name):
			s.addIndex(t, name)
		case t.use == withPackages:
			s.addFile(t, name)
		}
		return s.ctx.Err()
	})
	if err != nil {
		s.cannotRead(t.prefix, err)
	}
}

func (s *sources) addFile(t tree, name string) {
	in := input{label: t.prefix + name, base: path.Base(name), listed: t.listed, inImage: t.isImage}
	in.open = func() (io.ReadCloser, error) { return t.Open(name) }
	info, err := fs.Stat(t.FS, name)
	switch {
	case err == nil && info.Mode().IsRegular():
		in.size = info.Size()
		in.modified = info.ModTime()
	case err == nil || !isPackageName(name):
		in.open = func() (io.ReadCloser, error) { return nil, errOtherFile }
	}
	s.inputs = append(s.inputs, in)
}

func (s *sources) cannotRead(label string, err error) {
	s.problems = append(s.problems, words.Sprintf("cannot read %s: %v", label, words.Cause(err)))
}

func (s *sources) close() {
	for _, image := range s.images {
		image.Close()
	}
}
