package gather

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/symlink"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo"
)

// Limits of the look into every local source for a facts file, since one may be a whole mirror.
const (
	holdingsTimeout = time.Minute
	maxLacks        = 20_000
)

// readAllHoldings is for a facts file, where it is not known yet which source has the index of the node's image.
func readAllHoldings(ctx context.Context, node *facts.Node) {
	ctx, cancel := context.WithTimeoutCause(ctx, holdingsTimeout, fmt.Errorf("no answer within %s", holdingsTimeout))
	defer cancel()
	reader := holdingReader{node: node}
	for i, folder := range node.System.Sources.Folders {
		if folder.Fingerprint == "" {
			continue
		}
		holding := reader.read(ctx, folder.Real)
		if len(holding.Lacks) > maxLacks {
			holding = facts.MissingFiles{Unchecked: fmt.Sprintf("it lacks more than %d files", maxLacks)}
		}
		node.System.Sources.Folders[i].MissingFiles = holding
	}
}

// readHoldings looks into the local sources that have the index of an image, which alone does not make them whole.
func (in *Inspector) readHoldings(ctx context.Context, bundle *facts.Bundle, node *facts.Node) {
	reader := holdingReader{node: node}
	if in.Deep {
		reader.meter = in.Meter
	}
	for i, folder := range node.System.Sources.Folders {
		if folder.Fingerprint != "" && slices.ContainsFunc(bundle.Images, func(image *facts.Image) bool {
			isItself := node.System.Live && facts.Within(folder.Real, image.Path)
			return !isItself && slices.Contains(image.Fingerprints, folder.Fingerprint)
		}) {
			node.System.Sources.Folders[i].MissingFiles = reader.read(ctx, folder.Real)
		}
	}
}

// holdingReader compares repositories on a node with their own indexes.
type holdingReader struct {
	node *facts.Node
	// meter is set when the packages are to be hashed too.
	meter func(title string, total int64) (add func(int64), finish func())
	// standIn, if set, is a folder of this machine that is taken to lie at the place that is read.
	standIn string
	known   map[string]facts.MissingFiles
}

// read takes a path of the node whose links are resolved.
func (r *holdingReader) read(ctx context.Context, dir string) facts.MissingFiles {
	if holding, seen := r.known[dir]; seen {
		return holding
	}
	var holding facts.MissingFiles
	damaged, err := r.damaged(ctx, dir)
	switch {
	case ctx.Err() != nil:
		holding.Unchecked = context.Cause(ctx).Error()
	case err != nil && faultOf(err).Unknown():
		holding.Unchecked = err.Error()
	case err != nil:
		holding.Broken = err.Error()
	}
	for _, file := range damaged {
		if strings.HasPrefix(file.Problem, "cannot be read") && strings.HasSuffix(file.Problem, fs.ErrPermission.Error()) {
			holding.Unchecked = file.Path + " " + file.Problem
		} else {
			holding.Lacks = append(holding.Lacks, file.Path)
		}
	}
	if r.known == nil {
		r.known = map[string]facts.MissingFiles{}
	}
	r.known[dir] = holding
	return holding
}

func (r *holdingReader) damaged(ctx context.Context, dir string) ([]facts.DamagedFile, error) {
	files := nodeFolder{r.node.System.Root, dir, r.standIn}
	repository, err := repo.Read(ctx, files, r.node.OS.Arch)
	if err != nil {
		return nil, err
	}
	if r.meter == nil {
		return repository.Damaged, nil
	}
	add, finish := r.meter("hashing "+path.Base(dir), repository.Bytes)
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
