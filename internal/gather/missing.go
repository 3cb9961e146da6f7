package gather

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/symlink"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo"
)

// Limits of the look into every local source for a facts file, since one may be a whole mirror.
const (
	missingFilesTimeout = time.Minute
	maxMissingFiles     = 20_000
)

// findAllMissingFiles records the missing files of every local source. A facts file needs them all, since the node's ISO is not
// known yet.
func findAllMissingFiles(ctx context.Context, node *facts.Node) {
	ctx, cancel := context.WithTimeoutCause(ctx, missingFilesTimeout, words.Errorf("no answer within %s", missingFilesTimeout))
	defer cancel()
	finder := missingFinder{node: node}
	for i, folder := range node.System.Sources.Folders {
		if folder.Fingerprint == "" {
			continue
		}
		missing := finder.find(ctx, folder.Real)
		if len(missing.Lacks) > maxMissingFiles {
			missing = facts.MissingFiles{Unchecked: words.Sprintf("more than %d of its files are missing", maxMissingFiles)}
		}
		node.System.Sources.Folders[i].MissingFiles = missing
	}
}

// findMissingFiles looks into the local sources that have the index of an image, which alone does not make them whole.
func (in *Inspector) findMissingFiles(ctx context.Context, bundle *facts.Bundle, node *facts.Node) {
	finder := missingFinder{node: node}
	if in.Deep {
		finder.meter = in.Meter
	}
	for i, folder := range node.System.Sources.Folders {
		hasItsIndex := func(image *facts.Image) bool {
			isItself := node.System.Live && facts.Within(folder.Real, image.Path)
			return !isItself && slices.Contains(image.Fingerprints, folder.Fingerprint)
		}
		if folder.Fingerprint != "" && slices.ContainsFunc(bundle.Images, hasItsIndex) {
			node.System.Sources.Folders[i].MissingFiles = finder.find(ctx, folder.Real)
		}
	}
}

// missingFinder compares repositories on a node with their own indexes.
type missingFinder struct {
	node *facts.Node
	// meter is set when the packages are to be hashed too.
	meter func(title string, total int64) (add func(int64), finish func())
	// standIn, if set, is a folder of this machine that is taken to lie at the place that is read.
	standIn string
	known   map[string]facts.MissingFiles
}

// find returns the files that are missing from a repository. dir is a path of the node whose links are resolved.
func (f *missingFinder) find(ctx context.Context, dir string) facts.MissingFiles {
	if missing, seen := f.known[dir]; seen {
		return missing
	}
	var missing facts.MissingFiles
	damaged, err := f.damaged(ctx, dir)
	switch {
	case ctx.Err() != nil:
		missing.Unchecked = context.Cause(ctx).Error()
	case err != nil && faultOf(err).Unknown():
		missing.Unchecked = err.Error()
	case err != nil:
		missing.Broken = err.Error()
	}
	for _, file := range damaged {
		if !isAtFault(file) {
			missing.Unchecked = words.Sprintf("%s cannot be read: %v", file.Path, words.Cause(file.Err))
		} else {
			missing.Lacks = append(missing.Lacks, file.Path)
		}
	}
	if f.known == nil {
		f.known = map[string]facts.MissingFiles{}
	}
	f.known[dir] = missing
	return missing
}

func (f *missingFinder) damaged(ctx context.Context, dir string) ([]facts.DamagedFile, error) {
	files := stall.FS(ctx, nodeFolder{f.node.System.Root, dir, f.standIn})
	repository, err := repo.Read(ctx, files, f.node.OS.Arch)
	if err != nil {
		return nil, err
	}
	if f.meter == nil {
		return repository.Damaged, nil
	}
	add, finish := f.meter(words.Sprintf("hashing %s", path.Base(dir)), repository.Bytes)
	defer finish()
	wrong, err := repo.Verify(ctx, files, repository, add)
	return slices.Concat(repository.Damaged, wrong), err
}

// nodeFolder is a folder of a node, whose links may lead anywhere in that node.
type nodeFolder struct{ root, dir, standIn string }

func (f nodeFolder) here(name string) string {
	if f.standIn != "" && facts.Within(name, f.dir) {
		return filepath.Join(f.standIn, strings.TrimPrefix(name, f.dir))
	}
	return filepath.Join(f.root, name)
}

func (f nodeFolder) resolve(name string) (string, error) {
	resolved, err := symlink.Follow(path.Join(f.dir, name), func(name string) (string, error) { return os.Readlink(f.here(name)) })
	return f.here(resolved), err
}

func (f nodeFolder) Open(name string) (fs.File, error) {
	resolved, err := f.resolve(name)
	if err != nil {
		return nil, err
	}
	return folderFS(resolved).Open(".")
}

func (f nodeFolder) Stat(name string) (fs.FileInfo, error) {
	resolved, err := f.resolve(name)
	if err != nil {
		return nil, err
	}
	return os.Stat(resolved)
}
