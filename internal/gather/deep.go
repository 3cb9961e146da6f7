package gather

import (
	"context"
	"encoding/hex"
	"hash"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo"
)

// hash checks every package of the images that were parsed, and those images and the companions against their sums.
func (in *Inspector) hash(ctx context.Context, bundle *facts.Bundle) {
	for _, path := range slices.Sorted(maps.Keys(in.opened)) {
		image := in.opened[path]
		if image.Fault.Any() {
			continue
		}
		isCompanion := !slices.Contains(bundle.Images, image.Image)
		if isCompanion || len(image.Contents) > 0 {
			in.hashImage(ctx, bundle, image)
		}
	}
}

// hashImage does what is not done yet. The whole ISO and its packages are hashed side by side.
func (in *Inspector) hashImage(ctx context.Context, bundle *facts.Bundle, image *openImage) {
	var sums sumSearch
	isFile := !image.Folder && !image.Packed
	if isFile && !image.summed {
		image.summed = true
		sums = findSums(ctx, pathsOf(bundle, image), resolve(bundle.Top))
		image.Sum = sums.unread
	}
	kind, claims := sums.best()
	var total int64
	if claims != nil {
		total = image.Size
	}
	var unhashed []*facts.Contents
	for _, contents := range image.Contents {
		if contents.Repository != nil && !contents.Hashed {
			unhashed = append(unhashed, contents)
			total += contents.Repository.Bytes
		}
	}
	if claims == nil && unhashed == nil {
		return
	}
	add, finish := in.Meter(words.Sprintf("hashing %s", filepath.Base(image.Path)), total)
	defer finish()
	var whole sync.WaitGroup
	defer whole.Wait()
	if claims != nil {
		whole.Go(func() { image.Sum = compareSum(ctx, image.Path, kind, claims, add) })
	}
	for _, contents := range unhashed {
		image.hashPackages(ctx, contents, add)
	}
}

// pathsOf returns the image's own path, and then those of its original and of the links to it.
func pathsOf(bundle *facts.Bundle, image *openImage) []string {
	paths := []string{image.Path}
	if image.copyOf != "" {
		paths = append(paths, image.copyOf)
	}
	for _, entry := range bundle.Entries {
		if entry.Image == image.Image && entry.Path != image.Path {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

func (image *openImage) hashPackages(ctx context.Context, contents *facts.Contents, add func(int64)) {
	files := image.files
	repository := contents.Repository
	damaged, err := stall.While(ctx, image.Path, func() ([]facts.DamagedFile, error) { return repo.Verify(ctx, files, repository, add) })
	if err == nil && len(damaged) > 0 && !slices.ContainsFunc(damaged, isAtFault) {
		err = words.Errorf("cannot read %s: %w", damaged[0].Path, words.Cause(damaged[0].Err))
	}
	if err != nil {
		*contents = facts.Contents{Fault: unreadable(words.Errorf("cannot verify the checksums of its packages: %v", err))}
		return
	}
	contents.Hashed = true
	contents.Damaged = damaged
}

// isAtFault reports whether a package file is known to be missing or damaged. A file that could not be read may be valid.
func isAtFault(file facts.DamagedFile) bool { return file.Err == nil || !faultOf(file.Err).Unknown() }

func hashFile(ctx context.Context, path string, sum hash.Hash, add func(int64)) (string, error) {
	return stall.While(ctx, path, func() (string, error) { return readIntoHash(ctx, path, sum, add) })
}

func readIntoHash(ctx context.Context, path string, sum hash.Hash, add func(int64)) (string, error) {
	file, err := rootfs.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	buffer := make([]byte, 256<<10)
	for ctx.Err() == nil {
		n, err := file.Read(buffer)
		sum.Write(buffer[:n])
		add(int64(n))
		if err == io.EOF {
			return hex.EncodeToString(sum.Sum(nil)), nil
		}
		if err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}
