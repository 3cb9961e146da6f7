// Package repo finds, reads and verifies the yum or apt repositories in an image or a folder.
package repo

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

// Limits of the search for repositories.
const (
	// MaxDepth is how many folders down a repository may lie: outputs/rpms/local is three.
	MaxDepth = 4
	// MaxFolders bounds the folders looked into.
	MaxFolders = 2000
)

// ErrNoRepository is the cause when there is no yum or apt metadata.
const ErrNoRepository = words.Error("it holds no repodata/repomd.xml, Packages index or dists folder")

// Probe finds the repositories without parsing an index.
func Probe(fsys fs.FS) (facts.RepositoryInfo, error) {
	info, err := locate(fsys)
	if err == nil {
		identify(&info, fsys, samplePackages(fsys, info))
	}
	return info, err
}

// locate fails when it could not look everywhere: the repositories that it did find may be only some.
func locate(fsys fs.FS) (facts.RepositoryInfo, error) {
	searched := &searchedFS{FS: fsys}
	info, isWhole := search(searched)
	switch {
	case searched.unread != nil:
		return facts.RepositoryInfo{}, searched.unread
	case len(info.Sources) == 0 && !isWhole:
		return facts.RepositoryInfo{}, words.Errorf("%w: the search for a repository stopped after %d folders", textfile.ErrTooLarge, MaxFolders)
	case len(info.Sources) == 0:
		return facts.RepositoryInfo{}, noRepository(fsys)
	}
	info.Keys = findKeys(fsys, info.Sources)
	return info, nil
}

// search goes level by level, and not below a repository.
func search(fsys *searchedFS) (info facts.RepositoryInfo, isWhole bool) {
	queue := []string{"."}
	for next := 0; next < min(len(queue), MaxFolders); next++ {
		dir := queue[next]
		family, sources := sourcesIn(fsys, dir)
		if info.Family == "" {
			info.Family = family
		}
		if family != "" && family == info.Family {
			info.Sources = append(info.Sources, sources...)
		}
		tooDeep := dir != "." && strings.Count(dir, "/")+1 >= MaxDepth
		if family != "" || tooDeep {
			continue
		}
		for _, name := range subfolders(fsys, dir) {
			if !strings.HasPrefix(name, ".") && name != "lost+found" {
				queue = append(queue, path.Join(dir, name))
			}
		}
	}
	return info, len(queue) <= MaxFolders
}

func sourcesIn(fsys fs.FS, dir string) (osdetect.Family, []facts.RepositorySource) {
	if isFile(fsys, path.Join(dir, repomdPath)) {
		return osdetect.RPM, []facts.RepositorySource{{Dir: dir, Signed: isFile(fsys, path.Join(dir, repomdPath+".asc"))}}
	}
	if sources := aptSources(fsys, dir); len(sources) > 0 {
		return osdetect.Debian, sources
	}
	return "", nil
}

func noRepository(fsys fs.FS) error {
	hint := namingHint(fsys)
	lostItsCapital := isFile(fsys, "packages.gz") || isFile(fsys, "packages")
	if hint != "" && lostItsCapital {
		return words.Errorf("apt cannot find its Packages index: %s", hint)
	}
	return ErrNoRepository
}

// namingHint explains why a file that the metadata names may not be found.
func namingHint(fsys fs.FS) string {
	image, isImage := fsys.(*iso.Image)
	switch {
	case !isImage || image.Naming() == iso.RockRidge:
		return ""
	case image.Naming() == iso.Joliet:
		return words.Sprintf("the ISO was made without Rock Ridge (genisoimage -r), and Joliet cuts long file names")
	}
	return words.Sprintf("the ISO was made without Rock Ridge (genisoimage -r), so its file names are cut to 8.3")
}

func isFile(fsys fs.FS, name string) bool {
	info, err := fs.Stat(fsys, name)
	return err == nil && info.Mode().IsRegular()
}

func findKeys(fsys fs.FS, sources []facts.RepositorySource) []string {
	dirs := []string{"."}
	for _, source := range sources {
		dirs = append(dirs, source.Dir)
	}
	slices.Sort(dirs)
	var keys []string
	for _, dir := range slices.Compact(dirs) {
		entries, _ := fs.ReadDir(fsys, dir) // a key that cannot be listed cannot be used
		for _, entry := range entries {
			if !entry.IsDir() && isKeyName(strings.ToLower(entry.Name())) {
				keys = append(keys, path.Join(dir, entry.Name()))
			}
		}
	}
	return keys
}

func isKeyName(name string) bool {
	switch path.Ext(name) {
	case ".gpg", ".asc", ".key":
		// These are signatures, not keys.
		return !strings.HasPrefix(name, "release.") && !strings.Contains(name, "sum") && !strings.Contains(name, ".xml.")
	}
	return strings.HasPrefix(name, "rpm-gpg-key")
}
