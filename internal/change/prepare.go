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

	"github.com/gapready/gapready/internal/base/symlink"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// folderMode lets apt's own user reach a repository.
const folderMode = 0o755

// Prepare completes a plan from the disk, and writes nothing. It drops what is repeated or already done,
// adds the folders that are missing, names what is set aside, and records modes, owners and labels.
// It refuses a plan that expects something other than what is there. Preparing a plan twice does no harm.
func Prepare(changes []plan.Change) ([]plan.Change, error) {
	p := preparation{seen: map[string][]plan.Change{}, reserved: map[uint64]int64{}}
	for _, c := range changes {
		if p.repeats(c) {
			continue
		}
		p.seen[c.Path] = append(p.seen[c.Path], c)
		if err := p.add(c); err != nil {
			return nil, failure(c.String(), err)
		}
	}
	return p.changes, nil
}

type preparation struct {
	view
	changes []plan.Change
	seen    map[string][]plan.Change
	// reserved is the bytes that the plan will copy to each device.
	reserved map[uint64]int64
}

func (p *preparation) repeats(c plan.Change) bool {
	earlier := p.seen[c.Path]
	if c.Kind == plan.KindUnmount && !slices.ContainsFunc(earlier, func(e plan.Change) bool { return e.Kind == plan.KindMount }) {
		return false // one image can be stacked on itself
	}
	return slices.ContainsFunc(earlier, func(e plan.Change) bool { return reflect.DeepEqual(e, c) })
}

func (p *preparation) add(c plan.Change) error {
	if err := checkShape(c); err != nil {
		return err
	}
	switch c.Kind {
	case plan.KindSymlink, plan.KindFile:
		return p.addEntry(c)
	case plan.KindMkdir:
		return p.needFolder(c.Path)
	case plan.KindMove:
		return p.addMove(c)
	case plan.KindExtract:
		return p.addExtract(c)
	case plan.KindCopy:
		return p.addCopy(c)
	case plan.KindPlace:
		return p.addPlace(c)
	case plan.KindMount:
		return p.addMount(c)
	case plan.KindUnmount:
		return p.addUnmount(c)
	}
	p.changes = append(p.changes, c) // the cluster itself checks that the object is still the same
	return nil
}

// addEntry adds the writing of a link or a file.
func (p *preparation) addEntry(c plan.Change) error {
	if err := p.needFolder(filepath.Dir(c.Path)); err != nil {
		return err
	}
	c.Before = measured(c.Before)
	c.After = measured(c.After)
	found, err := p.observe(context.Background(), c.Path, max(c.Before.Size, c.After.Size))
	switch {
	case err != nil:
		return err
	case same(c.After, found):
		return nil
	case !same(c.Before, found):
		return conflict(c.Path, c.Before, found)
	case found.Type == plan.Absent:
		return p.addNew(c)
	}
	if onDisk, _ := p.trace(c.Path); onDisk != "" {
		found.Xattrs, err = readXattrs(onDisk)
		if err != nil {
			return err
		}
	}
	found.Content = c.Before.Content
	c.Before = found
	c.After.Mode = found.Mode
	c.After.Owner = found.Owner
	c.After.Xattrs = found.Xattrs
	p.changes = append(p.changes, c)
	p.put(c.Path, c.After)
	return nil
}

// addNew adds a change that makes something where nothing stands, with the owner that the kernel will give it.
func (p *preparation) addNew(c plan.Change) error {
	parent, err := p.stat(filepath.Dir(c.Path))
	if err != nil {
		return err
	}
	c.After.Owner = fmt.Sprintf("%d:%d", os.Geteuid(), os.Getegid())
	if parent.Mode&fs.ModeSetgid != 0 {
		_, group, _ := strings.Cut(parent.Owner, ":")
		c.After.Owner = fmt.Sprintf("%d:%s", os.Geteuid(), group)
	}
	p.changes = append(p.changes, c)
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
	case err != nil || found.Type == plan.Dir:
		return err
	case found.Type != plan.Absent:
		return conflict(path, plan.State{Type: plan.Dir}, found)
	}
	return p.addNew(plan.Change{Kind: plan.KindMkdir, Path: path, Before: found, After: plan.State{Type: plan.Dir, Mode: folderMode}})
}

func (p *preparation) addMove(c plan.Change) (err error) {
	asideDir := cmp.Or(c.Before.Target, filepath.Dir(c.Path))
	c.Before, err = p.stat(c.Path)
	if err != nil {
		return err
	}
	if c.After.Target == "" {
		if c.Before.Type == plan.Absent {
			return nil
		}
		c.After.Target, err = p.asideName(filepath.Join(asideDir, filepath.Base(c.Path)))
		if err != nil {
			return err
		}
		if err := checkShape(c); err != nil {
			return err
		}
	}
	to := c.After.Target
	found, err := p.stat(to)
	switch {
	case err != nil:
		return err
	case c.Before.Type == plan.Absent && found.Type != plan.Absent:
		return nil
	case c.Before.Type == plan.Absent:
		return words.Errorf("it is not there")
	case found.Type != plan.Absent:
		return conflict(to, plan.State{Type: plan.Absent}, found)
	}
	if err := errors.Join(p.needFolder(filepath.Dir(c.Path)), p.needFolder(filepath.Dir(to))); err != nil {
		return err
	}
	p.changes = append(p.changes, c)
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
		if found, err := p.stat(name); err != nil || found.Type == plan.Absent {
			return name, err
		}
	}
}

// findImage follows links to the real image. It returns its path once the plan has come this far, and its path now.
func (p *preparation) findImage(path string, orFolder bool) (image, onDisk string, err error) {
	for range symlink.MaxLinks {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(dir, filepath.Base(path))
		}
		found, err := p.stat(path)
		switch {
		case err != nil:
			return "", "", err
		case found.Type == plan.File, orFolder && found.Type == plan.Dir:
			onDisk, _ = p.trace(path)
			return path, onDisk, nil
		case found.Type != plan.Link:
			return "", "", &Conflict{path, words.Sprintf("an ISO"), describe(found)}
		case filepath.IsAbs(found.Target):
			path = filepath.Clean(found.Target)
		default:
			path = filepath.Join(filepath.Dir(path), found.Target)
		}
	}
	return "", "", words.Errorf("the links to the ISO form a loop")
}
