// Package netaddr finds the Python module netaddr in a bundle, and learns what the installer wants of it.
package netaddr

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/iso"
)

// Limits of a search. The default bundle is the working folder, which may be a whole disk.
const (
	MaxEntries  = 500_000
	MaxArchives = 16
)

// Search looks through a folder and the ISO images in it. It keeps the files of each wheel and sdist if asked to.
func Search(ctx context.Context, dir string, keepFiles bool) facts.Search {
	s := search{
		ctx:         ctx,
		keepFiles:   keepFiles,
		archiveName: regexp.MustCompile(`(?i)^netaddr-\d.*\.(whl|zip|tgz|tar\.(gz|bz2|xz))$`),
		packageName: regexp.MustCompile(`^(python[\d.]*-netaddr)[-_](\d[\d.]*).*\.(rpm|deb)$`),
		ansibleName: regexp.MustCompile(`(?i)^ansible([-_](core|base))?[-_]\d.*\.(whl|zip|tgz|tar\.gz|rpm|deb)$`),
	}
	s.walk(liveFS{ctx}, dir, "")
	return s.found
}

// liveFS is this machine's files. A folder on a dead network mount is given up, and the walk goes on with the next.
type liveFS struct{ ctx context.Context }

func (l liveFS) Open(name string) (fs.File, error) { return stall.FS(l.ctx, rootfs.Live).Open(name) }

func (l liveFS) ReadDir(name string) ([]fs.DirEntry, error) {
	return fs.ReadDir(stall.FS(l.ctx, rootfs.Live), name)
}

type search struct {
	ctx       context.Context
	keepFiles bool
	// These match the file names of netaddr's wheels and sdists, of its RPMs and debs, and of Ansible in any form.
	archiveName, packageName, ansibleName *regexp.Regexp
	// entries and archives count towards the limits.
	entries, archives int
	// images are those that were searched, since a bundle has several links to each.
	images []string
	found  facts.Search
}

// walk searches a folder of this machine, or of the image at that path. It follows links to files only.
func (s *search) walk(fsys fs.FS, dir, image string) {
	_ = fs.WalkDir(fsys, dir, func(name string, entry fs.DirEntry, err error) error {
		s.entries++
		if s.entries > MaxEntries {
			s.unsearched(filepath.Join(image, dir), words.Errorf("it holds more than %d files", MaxEntries))
			return fs.SkipAll
		}
		switch {
		case s.ctx.Err() != nil:
			return fs.SkipAll
		case err != nil:
			s.unsearched(filepath.Join(image, name), err)
		case !entry.IsDir():
			s.visit(fsys, name, image)
		case name != dir && isHiddenOrVirtual(name):
			return fs.SkipDir
		}
		return nil
	})
}

func isHiddenOrVirtual(dir string) bool {
	return strings.HasPrefix(path.Base(dir), ".") || slices.Contains([]string{"/proc", "/sys", "/dev"}, dir)
}

func (s *search) visit(fsys fs.FS, name, image string) {
	base := path.Base(name)
	var found facts.Copy
	system := s.packageName.FindStringSubmatch(base)
	switch {
	case s.ansibleName.MatchString(base):
		s.found.Ansible = true
		return
	case image == "" && strings.EqualFold(path.Ext(base), ".iso"):
		s.walkImage(name)
		return
	case system != nil && !strings.HasSuffix(base, ".src.rpm"):
		found = facts.Copy{Package: system[1], Version: system[2]}
	case s.archiveName.MatchString(base):
		found = s.read(fsys, name)
	default:
		return
	}
	found.Path = name
	if image != "" {
		found.Path = image
		found.Member = name
	}
	s.found.Copies = append(s.found.Copies, found)
}

func (s *search) walkImage(name string) {
	resolved, err := stall.Do(s.ctx, func() (string, error) { return filepath.EvalSymlinks(name) })
	if os.IsNotExist(err) || slices.Contains(s.images, resolved) {
		return
	}
	if err != nil {
		s.unsearched(name, err)
		return
	}
	s.images = append(s.images, resolved)
	image, err := stall.While(s.ctx, resolved, func() (*iso.Image, error) { return iso.Open(resolved) })
	if err != nil {
		s.unsearched(name, err)
		return
	}
	defer image.Close()
	s.walk(image, ".", resolved)
}

func (s *search) read(fsys fs.FS, name string) facts.Copy {
	s.archives++
	if s.archives > MaxArchives {
		return facts.Copy{Error: words.Sprintf("only the first %d copies are read", MaxArchives)}
	}
	data, err := textfile.ReadRaw(fsys, name, MaxArchiveSize)
	if err != nil {
		return facts.Copy{Error: words.Cause(err).Error()}
	}
	found, err := unpack(path.Base(name), data)
	if err != nil {
		return facts.Copy{Error: words.Cause(err).Error()}
	}
	if !s.keepFiles {
		found.Files = nil
	}
	return found
}

func (s *search) unsearched(name string, err error) {
	s.found.Unsearched = append(s.found.Unsearched, name+": "+words.Cause(err).Error())
}
