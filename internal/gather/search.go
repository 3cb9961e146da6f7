package gather

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/carry"
)

// A Kubespray checkout with every image and package unpacked has under 100,000 entries.
const (
	maxBundleDepth   = 16
	maxBundleEntries = 1_000_000
)

type bundleSearch struct {
	bundle      string
	wantFolders bool
	entries     int
	visited     map[string]bool

	names              map[string]bool
	unsearched, silent []string
}

// searchBundle finds every *.iso and, if wanted, every repository folder. Of links to folders it
// follows only the installer's own image folder.
func searchBundle(ctx context.Context, bundle, imageFolder string, wantFolders bool) *bundleSearch {
	s := &bundleSearch{bundle: bundle, wantFolders: wantFolders, names: map[string]bool{}, visited: map[string]bool{}}
	s.folder(ctx, imageFolder, false)
	s.folder(ctx, ".", false)
	return s
}

func (s *bundleSearch) folder(ctx context.Context, name string, inRepository bool) {
	dir := filepath.Join(s.bundle, name)
	if ctx.Err() != nil || s.visited[name] || s.entries > maxBundleEntries {
		return
	}
	s.visited[name] = true
	found, err := stall.Do(ctx, func() (listing, error) { return listFolder(dir, name != ".") })
	entries := found.entries
	s.entries += len(entries)
	if s.entries > maxBundleEntries {
		err = words.Errorf("the search stopped here, after %d files", maxBundleEntries)
	} else if strings.Count(name, "/") >= maxBundleDepth {
		err = words.Errorf("it lies more than %d folders deep", maxBundleDepth)
	}
	if stall.Is(err) {
		s.silent = append(s.silent, name)
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			s.unsearched = append(s.unsearched, words.Sprintf("%s: %v", name, words.Cause(err)))
		}
		return
	}
	if !inRepository && found.isRepository {
		inRepository = true
		if s.wantFolders {
			s.names[name] = true
		}
	}
	for _, entry := range entries {
		child := path.Join(name, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."), entry.Name() == "lost+found": // also the ._NAME.iso that macOS adds
		case entry.IsDir() && inRepository && slices.Contains([]string{"pool", "Packages", "dists", "repodata"}, entry.Name()):
		case entry.IsDir():
			s.folder(ctx, child, inRepository)
		case strings.EqualFold(path.Ext(child), ".iso") && !s.isCarried(ctx, child):
			s.names[child] = true
		}
	}
}

// listing is all that the search asks of one folder.
type listing struct {
	entries      []fs.DirEntry
	isRepository bool
}

func listFolder(dir string, isBelowTop bool) (listing, error) {
	if isBelowTop && isSpecialMount(dir) {
		return listing{}, nil
	}
	entries, err := os.ReadDir(dir)
	return listing{entries, isRepository(dir, entries)}, err
}

func isRepository(dir string, entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		switch name := entry.Name(); name {
		case "repodata":
			return true
		case "BaseOS":
			return mayExist(filepath.Join(dir, name, "repodata"))
		case "dists":
			return mayExist(filepath.Join(dir, "pool"))
		case "Packages", "Packages.gz", "Packages.xz", "Packages.bz2", "Packages.zst":
			return !entry.IsDir()
		}
		return false
	})
}

// isSpecialMount reports whether the search must skip a folder: one of the kernel's own trees, or a mounted ISO, whose file is
// listed already.
func isSpecialMount(dir string) bool {
	var here, parent unix.Statfs_t
	if unix.Statfs(dir, &here) != nil {
		return false
	}
	switch here.Type {
	case unix.PROC_SUPER_MAGIC, unix.SYSFS_MAGIC:
		return true
	case unix.ISOFS_SUPER_MAGIC:
		return unix.Statfs(filepath.Dir(dir), &parent) == nil && parent.Type != here.Type
	}
	return false
}

// isCarried reports whether an ISO is from fetch, and so has only what another ISO is missing. One that gives no answer is
// reported later.
func (s *bundleSearch) isCarried(ctx context.Context, name string) bool {
	is, _ := stall.Do(ctx, func() (bool, error) { return carry.Is(filepath.Join(s.bundle, name)), nil })
	return is
}
