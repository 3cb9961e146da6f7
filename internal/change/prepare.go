package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
)

// folderMode lets apt's own user reach a repository.
const folderMode = 0o755

// Prepare completes a plan from the disk, and writes nothing. It drops what is repeated or already done,
// adds the folders that are missing, names what is set aside, and records modes, owners and labels.
// It refuses a plan that expects something other than what is there. Preparing a plan twice does no harm.
func Prepare(plan []Change) ([]Change, error) {
	p := preparation{seen: map[string][]Change{}, reserved: map[uint64]int64{}}
	for _, c := range plan {
		if p.repeats(c) {
			continue
		}
		p.seen[c.Path] = append(p.seen[c.Path], c)
		if err := p.add(c); err != nil {
			return nil, failure(c.String(), err)
		}
	}
	return p.plan, nil
}

type preparation struct {
	view
	plan []Change
	seen map[string][]Change
	// reserved is the bytes that the plan will copy to each device.
	reserved map[uint64]int64
}

func (p *preparation) repeats(c Change) bool {
	earlier := p.seen[c.Path]
	if c.Kind == KindUnmount && !slices.ContainsFunc(earlier, func(e Change) bool { return e.Kind == KindMount }) {
		return false // one image can be stacked on itself
	}
	return slices.ContainsFunc(earlier, func(e Change) bool { return reflect.DeepEqual(e, c) })
}

func (p *preparation) add(c Change) error {
	if err := c.checkShape(); err != nil {
		return err
	}
	switch c.Kind {
	case KindSymlink, KindFile:
		return p.addEntry(c)
	case KindMkdir:
		return p.needFolder(c.Path)
	case KindMove:
		return p.addMove(c)
	case KindExtract:
		return p.addExtract(c)
	case KindMount:
		return p.addMount(c)
	case KindUnmount:
		return p.addUnmount(c)
	}
	p.plan = append(p.plan, c) // the cluster itself checks that the object is still the same
	return nil
}

// addEntry adds the writing of a link or a file.
func (p *preparation) addEntry(c Change) error {
	if err := p.needFolder(filepath.Dir(c.Path)); err != nil {
		return err
	}
	c.Before, c.After = c.Before.measured(), c.After.measured()
	found, err := p.observe(context.Background(), c.Path, max(c.Before.Size, c.After.Size))
	switch {
	case err != nil:
		return err
	case same(c.After, found):
		return nil
	case !same(c.Before, found):
		return conflict(c.Path, c.Before, found)
	case found.Type == Absent:
		return p.addNew(c)
	}
	if onDisk, _ := p.trace(c.Path); onDisk != "" {
		if found.Xattrs, err = readXattrs(onDisk); err != nil {
			return err
		}
	}
	found.Content = c.Before.Content
	c.Before = found
	c.After.Mode, c.After.Owner, c.After.Xattrs = found.Mode, found.Owner, found.Xattrs
	p.plan = append(p.plan, c)
	p.put(c.Path, c.After)
	return nil
}

// addNew adds a change that makes something where nothing stands, with the owner that the kernel will give it.
func (p *preparation) addNew(c Change) error {
	parent, err := p.stat(filepath.Dir(c.Path))
	if err != nil {
		return err
	}
	c.After.Owner = fmt.Sprintf("%d:%d", os.Geteuid(), os.Getegid())
	if _, group, _ := strings.Cut(parent.Owner, ":"); parent.Mode&fs.ModeSetgid != 0 {
		c.After.Owner = fmt.Sprintf("%d:%s", os.Geteuid(), group)
	}
	p.plan = append(p.plan, c)
	p.put(c.Path, c.After)
	return nil
}

// needFolder adds the folders that are missing on the way to a path. It follows no link.
func (p *preparation) needFolder(path string) error {
	if path == "/" {
		return nil
	}
	if err := p.needFolder(filepath.Dir(path)); err != nil {
		return err
	}
	found, err := p.stat(path)
	switch {
	case err != nil || found.Type == Dir:
		return err
	case found.Type != Absent:
		return conflict(path, State{Type: Dir}, found)
	}
	return p.addNew(Change{KindMkdir, path, found, State{Type: Dir, Mode: folderMode}})
}

func (p *preparation) addMove(c Change) (err error) {
	asideDir := cmp.Or(c.Before.Target, filepath.Dir(c.Path))
	if c.Before, err = p.stat(c.Path); err != nil {
		return err
	}
	if c.After.Target == "" {
		if c.Before.Type == Absent {
			return nil
		}
		if c.After.Target, err = p.asideName(filepath.Join(asideDir, filepath.Base(c.Path))); err != nil {
			return err
		}
		if err := c.checkShape(); err != nil {
			return err
		}
	}
	to := c.After.Target
	found, err := p.stat(to)
	switch {
	case err != nil:
		return err
	case c.Before.Type == Absent && found.Type != Absent:
		return nil
	case c.Before.Type == Absent:
		return errors.New("it is not there")
	case found.Type != Absent:
		return conflict(to, State{Type: Absent}, found)
	}
	if err := errors.Join(p.needFolder(filepath.Dir(c.Path)), p.needFolder(filepath.Dir(to))); err != nil {
		return err
	}
	p.plan = append(p.plan, c)
	p.move(c.Path, to)
	return nil
}

// asideName changes both ends of the name: yum and apt choose files by their end, and installers find their
// backups by the start. apt prints a notice for an unknown ending, but not for ".bak".
func (p *preparation) asideName(path string) (string, error) {
	const longestKept = 200 // a name has at most 255 bytes
	dir, base := filepath.Split(path)
	if len(base) > longestKept {
		base = strings.ToValidUTF8(base[:longestKept], "")
	}
	for n := 1; ; n++ {
		name := fmt.Sprintf("%sgapready-%d.%s.bak", dir, n, base)
		if found, err := p.stat(name); err != nil || found.Type == Absent {
			return name, err
		}
	}
}

// findImage follows links to the real image. It returns its path once the plan has come this far, and its path now.
func (p *preparation) findImage(path string, orFolder bool) (image, onDisk string, err error) {
	for range rootfs.MaxLinks {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(dir, filepath.Base(path))
		}
		found, err := p.stat(path)
		switch {
		case err != nil:
			return "", "", err
		case found.Type == File || orFolder && found.Type == Dir:
			onDisk, _ = p.trace(path)
			return path, onDisk, nil
		case found.Type != Link:
			return "", "", &Conflict{path, "an image", found.describe()}
		case filepath.IsAbs(found.Target):
			path = filepath.Clean(found.Target)
		default:
			path = filepath.Join(filepath.Dir(path), found.Target)
		}
	}
	return "", "", errors.New("the links to the image form a loop")
}
