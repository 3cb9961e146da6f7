package repo

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/osdetect"
)

// Listed checks the indexes of every repository and architecture. It returns the paths of the indexes and of
// all files that they list, some of which may be missing.
func Listed(ctx context.Context, fsys fs.FS) (facts.RepositoryInfo, []string, error) {
	info, err := locate(fsys)
	if err != nil {
		return info, nil, err
	}
	r := &reader{fsys: fsys}
	list := r.listApt
	if info.Family == osdetect.RPM {
		list = r.listYum
	}
	var names []string
	for _, source := range info.Sources {
		indexes, err := list(ctx, source)
		if err != nil {
			return info, nil, err
		}
		names = append(names, indexes...)
	}
	for _, p := range r.packages {
		names = append(names, p.Path)
	}
	return info, names, nil
}

// listYum reads a repository's packages, and returns its index files.
func (r *reader) listYum(ctx context.Context, source facts.RepositorySource) ([]string, error) {
	if err := r.readYum(ctx, source); err != nil {
		return nil, err
	}
	names := []string{path.Join(source.Dir, repomdPath)}
	files, err := ReadRepomd(r.fsys, names[0])
	for _, file := range files {
		names = append(names, path.Join(source.Dir, file.Path))
	}
	return names, err
}

// listApt reads a repository's packages, and returns its index files but for Release.
func (r *reader) listApt(ctx context.Context, source facts.RepositorySource) ([]string, error) {
	if err := r.readApt(ctx, source, ""); err != nil {
		return nil, err
	}
	release, err := r.readRelease(source.ReleaseDir())
	names := PackageLists(r.fsys, source)
	for _, name := range slices.Sorted(maps.Keys(release.Checksums)) {
		names = append(names, path.Join(source.ReleaseDir(), name))
	}
	return names, err
}

// PackageLists returns the paths of an apt repository's Packages files, in every form that it has.
func PackageLists(fsys fs.FS, source facts.RepositorySource) []string {
	var names []string
	for _, dir := range indexFolders(source, fsys) {
		names = append(names, indexesIn(fsys, dir, aptOrder)...)
	}
	return names
}
