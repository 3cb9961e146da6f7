package repo

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/rpm"
)

const repomdPath = "repodata/repomd.xml"

// Limits of file lists, as stored and when decompressed.
const (
	MaxFileListsSize     = 512 << 20
	MaxFileListsExpanded = 4 << 30
)

// ReadRepomd returns the files that a repomd.xml lists.
func ReadRepomd(fsys fs.FS, name string) ([]rpm.IndexFile, error) {
	data, err := textfile.ReadRaw(fsys, name, textfile.MaxConfigSize)
	if err != nil {
		return nil, err
	}
	return rpm.ParseRepomd(data)
}

func (r *reader) readYum(ctx context.Context, source facts.RepositorySource) error {
	name := path.Join(source.Dir, repomdPath)
	files, err := ReadRepomd(r.fsys, name)
	if err != nil {
		return words.Errorf("cannot read %s: %w", name, words.Cause(err))
	}
	if !slices.ContainsFunc(files, func(file rpm.IndexFile) bool { return file.Kind == "primary" }) {
		return words.Errorf("%s names no primary index", name)
	}
	forYum3 := "primary"
	if slices.ContainsFunc(files, func(file rpm.IndexFile) bool { return file.Kind == "primary_db" }) {
		forYum3 = "primary_db"
	}
	seen := map[string]bool{}
	for _, file := range files {
		if seen[file.Kind] {
			continue
		}
		seen[file.Kind] = true
		if file.Kind == forYum3 && strings.HasSuffix(file.Path, ".zst") {
			r.zstd = true
		}
		if err := r.readYumFile(ctx, source.Dir, file); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readYumFile(ctx context.Context, dir string, file rpm.IndexFile) error {
	name := path.Join(dir, file.Path)
	switch file.Kind {
	case "primary":
		return r.parse(ctx, name, file.Checksum, func(xml io.Reader) error { return rpm.ReadPrimary(xml, r.add(dir)) })
	case "modules":
		return r.parse(ctx, name, file.Checksum, r.addModules)
	case "filelists":
		return r.check(ctx, name, file.Checksum, func(raw io.Reader) error {
			data, err := textfile.ReadAll(raw, MaxFileListsSize)
			r.fileLists = append(r.fileLists, data)
			return err
		})
	}
	if !alwaysFetched(file.Kind) && !isFile(r.fsys, name) {
		return nil
	}
	return r.check(ctx, name, file.Checksum, discard)
}

// alwaysFetched says whether yum or dnf gives up on a repository that lacks this kind of file, although we need nothing from it.
func alwaysFetched(kind string) bool {
	switch kind {
	case "primary_db", "updateinfo":
		return true
	case "group_zck":
		return false
	}
	return strings.HasPrefix(kind, "group")
}

func (r *reader) addModules(yaml io.Reader) error {
	modules, err := rpm.ReadModules(yaml)
	maps.Copy(modules.Defaults, r.modules.Defaults)
	r.modules = deps.Modules{Builds: append(r.modules.Builds, modules.Builds...), Defaults: modules.Defaults}
	return err
}

// fileSearch does not hold on to the image, which may be closed by the time it is called.
func (r *reader) fileSearch() deps.FileLists {
	lists := r.fileLists
	if len(lists) == 0 {
		return nil
	}
	return func(paths []string, found func(path string, owner deps.Package)) error {
		for _, list := range lists {
			if err := SearchFileList(list, paths, found); err != nil {
				return words.Errorf("cannot read the ISO's file lists: %w", err)
			}
		}
		return nil
	}
}

// SearchFileList finds the owners of paths in a filelists.xml that may be compressed.
func SearchFileList(list []byte, paths []string, found func(path string, owner deps.Package)) error {
	return expand(bytes.NewReader(list), MaxFileListsExpanded, func(xml io.Reader) error { return rpm.FindOwners(xml, paths, found) })
}
