package change

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/iso"
)

// extractedMode is for every file, whatever the image says: apt's user can read it, and nobody can run it.
const extractedMode = 0o644

// member is a file, link or folder in an image.
type member struct {
	name string
	plan.State
}

// members lists a folder of an image, each folder before what it holds. Pipes and devices are left out.
func members(image fs.FS, dir string) ([]member, error) {
	entries, err := fs.ReadDir(image, dir)
	if err != nil {
		return nil, err
	}
	var list []member
	for _, entry := range entries {
		if !isFileName(entry.Name()) {
			return nil, words.Errorf("the ISO holds the name %q, which no file can have", entry.Name())
		}
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		m := member{name: path.Join(dir, entry.Name())}
		var inner []member
		switch info.Mode().Type() {
		case 0:
			m.State = plan.State{Type: plan.File, Size: info.Size(), Mode: extractedMode}
		case fs.ModeDir:
			m.State = plan.State{Type: plan.Dir, Mode: folderMode}
			inner, err = members(image, m.name)
		case fs.ModeSymlink:
			m.Type = plan.Link
			m.Target, err = fs.ReadLink(image, m.name)
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		list = append(list, m)
		list = append(list, inner...)
	}
	return list, nil
}

func isFileName(name string) bool {
	return !slices.Contains([]string{"", ".", ".."}, name) && !strings.ContainsAny(name, "/\x00")
}

// readable is an open image or folder.
type readable interface {
	fs.FS
	io.Closer
}

// folderTree takes names that are not UTF-8, which os.DirFS refuses.
type folderTree struct{ rootfs.Root }

func (folderTree) Close() error { return nil }

func openTree(name string) (readable, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return folderTree{rootfs.Root(name)}, nil
	}
	return iso.Open(name)
}

func (p *preparation) addExtract(c plan.Change) error {
	name, onDisk, err := p.findImage(c.After.Target, true)
	if err != nil {
		return err
	}
	image, err := openTree(onDisk)
	if err != nil {
		return err
	}
	defer image.Close()
	list, err := members(image, ".")
	if err != nil {
		return err
	}
	if err := p.needFolder(filepath.Dir(c.Path)); err != nil {
		return err
	}
	found, err := p.observeTree(context.Background(), c.Path, -1)
	if err != nil || holdsMembers(found, list) {
		return err
	}
	if found.Type != plan.Absent {
		return conflict(c.Path, c.Before, found)
	}
	if err := p.reserve(filepath.Dir(c.Path), list); err != nil {
		return err
	}
	c.After.Target = name
	c.After.Mode = folderMode
	return p.addNew(c)
}

func holdsMembers(found plan.State, list []member) bool {
	listed := plan.State{Type: plan.Dir, Tree: map[string]plan.State{}}
	for _, m := range list {
		listed.Tree[m.name] = m.State
	}
	_, differs := difference("", listed, found)
	return found.Owner != "" && !differs
}

// reserve refuses a copy that the filesystem has no room for, beside the plan's earlier copies.
func (p *preparation) reserve(dir string, list []member) error {
	dir = nearestFolder(dir)
	var info unix.Stat_t
	if err := unix.Stat(dir, &info); err != nil {
		return err
	}
	disk, err := rootfs.DiskOf(dir)
	if err != nil {
		return err
	}
	block := disk.BlockSize()
	for _, m := range list {
		p.reserved[info.Dev] += max((m.Size+block-1)/block, 1) * block
	}
	return disk.CheckRoom(p.reserved[info.Dev], len(list)+1)
}

// extract copies an image to a new folder, and returns what that holds.
func extract(ctx context.Context, name, dir string, progress func(string, int64, int64)) (map[string]plan.State, error) {
	image, err := openTree(name)
	if err != nil {
		return nil, err
	}
	defer image.Close()
	return copyTree(ctx, image, dir, func(done, total int64) {
		if progress != nil {
			progress(name, done, total)
		}
	})
}

// copyTree never writes through a link: each name is made anew, in a folder that it has just made
// and that nobody else can enter. So a name that an image holds twice is an error.
func copyTree(ctx context.Context, image fs.FS, dir string, progress func(done, total int64)) (map[string]plan.State, error) {
	list, err := members(image, ".")
	if err != nil {
		return nil, err
	}
	meter := &meter{report: progress}
	for _, m := range list {
		meter.total += m.Size
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	tree := make(map[string]plan.State, len(list))
	for _, m := range list {
		tree[m.name], err = copyMember(ctx, image, m, filepath.Join(dir, m.name), meter)
		if err != nil {
			return nil, words.Errorf("at %s: %w", m.name, words.Cause(err))
		}
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	if err := folder.Chmod(folderMode); err != nil {
		return nil, err
	}
	return tree, unix.Syncfs(int(folder.Fd())) // one sync, not one for each of a DVD's files
}

func copyMember(ctx context.Context, image fs.FS, m member, to string, meter *meter) (plan.State, error) {
	if m.Type != plan.File {
		if err := build(to, m.State, false); err != nil {
			return plan.State{}, err
		}
		return stat(to)
	}
	source, err := image.Open(m.name)
	if err != nil {
		return plan.State{}, err
	}
	defer source.Close()
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return plan.State{}, err
	}
	sum, err := copyHashing(ctx, io.MultiWriter(file, meter), source)
	if err == nil {
		err = file.Chmod(m.Mode)
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return plan.State{}, err
	}
	made, err := stat(to)
	made.SHA256 = sum
	if err == nil && made.Size != m.Size {
		err = words.Errorf("the ISO is truncated inside this file")
	}
	return made, err
}

// meter counts the bytes that pass.
type meter struct {
	done, total int64
	report      func(done, total int64)
}

func (m *meter) Write(data []byte) (int, error) {
	m.done += int64(len(data))
	m.report(m.done, m.total)
	return len(data), nil
}
