package mirror

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deb"
)

// usualFolders are where an EL8 DVD and kubespray-offline have their repositories.
var usualFolders = []string{"BaseOS", "AppStream", "rpms/local", "debs/local"}

type selection struct {
	suite      string
	components []string
}

// Only shows no more than one source of a package manager names: the repository at the top, or some components of one of apt's suites.
func (f *FS) Only(suite string, components []string) { f.only = &selection{suite, components} }

// ReadDir returns the folders in which a repository may lie, and no file: HTTP has no way to list a folder.
// They are the usual ones, the suites of the Codenames, and what the Release file of a suite names.
func (f *FS) ReadDir(dir string) ([]fs.DirEntry, error) {
	var known []string
	parts := strings.Split(dir, "/")
	switch dists := slices.Index(parts, "dists"); dists {
	case -1:
		if f.only == nil {
			known = usualFolders
		}
	case len(parts) - 1:
		known = f.suites(dir)
	default:
		known = f.indexFolders(path.Join(parts[:dists+2]...))
	}
	var entries []fs.DirEntry
	for _, name := range namesIn(dir, known) {
		entries = append(entries, fs.FileInfoToDirEntry(info{name: name, mode: fs.ModeDir}))
	}
	return entries, nil
}

// namesIn returns the next name, after dir, of each path that lies below it.
func namesIn(dir string, paths []string) []string {
	var names []string
	for _, name := range paths {
		below, within := strings.CutPrefix(name, dir+"/")
		if within || dir == "." {
			first, _, _ := strings.Cut(below, "/")
			names = append(names, first)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (f *FS) suites(dists string) []string {
	if f.only != nil {
		return []string{path.Join(dists, f.only.suite)}
	}
	var suites []string
	for _, codename := range f.Codenames {
		for _, pocket := range []string{"", "-updates", "-security"} {
			suites = append(suites, path.Join(dists, codename+pocket))
		}
	}
	return suites
}

// indexFolders returns the folders of a suite's Packages files. A suite whose Release file cannot be read has none.
func (f *FS) indexFolders(suite string) []string {
	if known, read := f.suiteFolders.Load(suite); read {
		return known.([]string)
	}
	text, err := textfile.Read(f, path.Join(suite, "InRelease"))
	if err != nil {
		text, _ = textfile.Read(f, path.Join(suite, "Release"))
	}
	release, _ := deb.ParseRelease(text)
	var folders []string
	for name := range release.Checksums {
		component, _, _ := strings.Cut(name, "/")
		if strings.HasPrefix(path.Base(name), "Packages") && (f.only == nil || slices.Contains(f.only.components, component)) {
			folders = append(folders, path.Join(suite, path.Dir(name)))
		}
	}
	f.suiteFolders.Store(suite, folders)
	return folders
}
