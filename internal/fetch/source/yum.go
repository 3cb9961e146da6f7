package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/internal/rpm"
	"github.com/gapready/gapready/osdetect"
)

const repomdPath = "repodata/repomd.xml"

func (r indexReader) yum(ctx context.Context) error {
	files, err := r.repomd(ctx)
	if err != nil {
		return err
	}
	primary, found := files["primary"]
	if !found {
		return words.Errorf("%s names no primary index", repomdPath)
	}
	packages, err := r.packagesIn(ctx, primary.Path, primary.Checksum, rpm.ReadPrimary)
	if err != nil {
		return err
	}
	var modules deps.Modules
	if file, found := files["modules"]; found {
		modules, err = r.modules(ctx, file)
		if err != nil {
			return err
		}
	}
	var fileLists deps.FileLists
	if file, found := files["filelists"]; found {
		fileLists = r.fileLists(ctx, file)
	}
	r.repository.Index = deps.NewIndex(osdetect.RPM, packages, modules, fileLists)
	return nil
}

// repomd returns the files of the index by their kinds, if it can be trusted.
func (r indexReader) repomd(ctx context.Context) (map[string]rpm.IndexFile, error) {
	data, err := r.mirror.readAll(ctx, repomdPath)
	if err != nil {
		return nil, err
	}
	files, err := rpm.ParseRepomd(data)
	if err != nil {
		return nil, words.Errorf("cannot read %s: %w", repomdPath, err)
	}
	inMetalink := slices.ContainsFunc(r.mirror.repomdSums, func(sum string) bool { return repo.CheckSum(data, sum) == nil })
	switch {
	case inMetalink:
	case len(r.mirror.repomdSums) > 0:
		return nil, words.Errorf("%s is not the one that its metalink describes", repomdPath)
	case !r.mirror.secure:
		doubt := r.verifyDetached(ctx, data, repomdPath+".asc")
		if keys := r.keys(ctx); errors.Is(doubt, errUnsigned) && len(keys) > 0 && !r.AllowUnauthenticated {
			r.repository.packageKeys = keys
		} else if err := r.trust(doubt); err != nil {
			return nil, err
		}
	}
	byKind := map[string]rpm.IndexFile{}
	for _, file := range slices.Backward(files) { // the first of a kind counts
		byKind[file.Kind] = file
	}
	return byKind, nil
}

func (r indexReader) modules(ctx context.Context, file rpm.IndexFile) (deps.Modules, error) {
	var modules deps.Modules
	err := r.mirror.read(ctx, file.Path, func(raw io.Reader) error {
		return repo.Parse(raw, file.Checksum, func(yaml io.Reader) error {
			text, err := textfile.ReadAll(yaml, rpm.MaxModulesSize)
			if err != nil {
				return err
			}
			r.repository.Modules = text
			modules, err = rpm.ReadModules(bytes.NewReader(text))
			return err
		})
	})
	return modules, err
}

// fileLists downloads the file lists only if the resolver asks, since they are larger than the rest of the index together.
// The index calls it from one goroutine at a time.
func (r indexReader) fileLists(ctx context.Context, file rpm.IndexFile) deps.FileLists {
	var compressed []byte
	download := func(raw io.Reader) error {
		var data []byte
		err := repo.Check(raw, file.Checksum, func(content io.Reader) (err error) {
			data, err = textfile.ReadAll(content, repo.MaxFileListsSize)
			return err
		})
		if err == nil {
			compressed = data
		}
		return err
	}
	return func(paths []string, found func(path string, owner deps.Package)) error {
		var err error
		if compressed == nil {
			err = readFromAny(ctx, r.repository.mirrors, file.Path, download)
		}
		if err == nil {
			err = repo.SearchFileList(compressed, paths, found)
		}
		if err != nil {
			return words.Errorf("cannot use the file lists of %s: %w", r.place.label, err)
		}
		return nil
	}
}
