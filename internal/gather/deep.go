package gather

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo"
)

// hash checks every package of the images that were parsed, and those images and the companions against a sha256sum file.
func (in *Inspector) hash(ctx context.Context, bundle *facts.Bundle) {
	for _, path := range slices.Sorted(maps.Keys(in.opened)) {
		image := in.opened[path]
		isCompanion := !slices.Contains(bundle.Images, image.Image)
		if image.summed || image.Fault.Any() {
			continue
		}
		if isCompanion || len(image.Contents) > 0 {
			image.summed = true
			in.hashImage(ctx, image.Image)
		}
	}
}

func (in *Inspector) hashImage(ctx context.Context, image *facts.Image) {
	var expected string
	var total int64
	if !image.Folder {
		expected, image.Sum = findSum(image.Path)
	}
	if expected != "" {
		total = image.Size
	}
	for _, contents := range image.Contents {
		if contents.Repository != nil {
			total += contents.Repository.Bytes
		}
	}
	add, finish := in.Meter(words.Sprintf("hashing %s", filepath.Base(image.Path)), total)
	defer finish()
	var whole sync.WaitGroup
	defer whole.Wait()
	if expected != "" {
		whole.Go(func() { image.Sum.Fault = compareSum(ctx, image.Path, expected, add) })
	}
	for _, contents := range image.Contents {
		if contents.Repository == nil {
			continue
		}
		damaged, err := repo.Verify(ctx, in.opened[image.Path].files, contents.Repository, add)
		if err != nil {
			contents.Repository = nil
			contents.Fault = unreadable(words.Errorf("cannot hash its packages: %v", err))
		}
		contents.Damaged = damaged
		contents.Hashed = true
	}
}

func compareSum(ctx context.Context, path, expected string, add func(int64)) facts.Fault {
	found, err := hashFile(ctx, path, sha256.New(), add)
	if err != nil {
		return unreadable(err)
	}
	if found != expected {
		return facts.Fault{State: facts.Damaged, Cause: words.Sprintf("its SHA-256 is %s, not %s", found, expected)}
	}
	return facts.Fault{}
}

func hashFile(ctx context.Context, path string, sum hash.Hash, add func(int64)) (string, error) {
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

// findSum looks beside an image for its SHA-256, in a file named after it or in a list such as SHA256SUMS.
func findSum(image string) (expected string, sum *facts.Sum) {
	dir, base := filepath.Split(image)
	entries, _ := os.ReadDir(dir) // the search for images has reported it
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if entry.IsDir() || !isSumsName(name) {
			continue
		}
		stem, _, _ := strings.Cut(name, "sha256")
		stem = strings.TrimSuffix(strings.TrimRight(stem, ".-_"), ".iso")
		isOwn := strings.EqualFold(stem+".iso", base)
		text, err := textfile.Read(folderFS(dir), entry.Name())
		sums := parseSums(text)
		switch {
		case sums[base] != "":
			return sums[base], &facts.Sum{File: entry.Name()}
		case isOwn && len(sums) == 1: // the two were renamed together
			return slices.Collect(maps.Values(sums))[0], &facts.Sum{File: entry.Name()}
		case isOwn && err != nil:
			sum = &facts.Sum{File: entry.Name(), Fault: unreadable(err)}
		case isOwn:
			sum = &facts.Sum{File: entry.Name(), Fault: unreadable(words.Errorf("the file holds no SHA-256 sum for it"))}
		}
	}
	return "", sum
}

func isSumsName(name string) bool {
	if strings.HasSuffix(name, ".iso") {
		return false
	}
	return strings.Contains(name, "sha256") || strings.HasSuffix(name, "checksum")
}

// parseSums reads the lines of sha256sum, with or without --tag, or a bare sum. It maps file names without their folder.
func parseSums(text string) map[string]string {
	line := regexp.MustCompile(`(?m)^[ \t]*(?:\\?([0-9a-fA-F]{64})(?:[ \t]+\*?(.*?))?|SHA256 ?\((.*)\) ?= ([0-9a-fA-F]{64}))[ \t]*$`)
	sums := map[string]string{}
	for _, match := range line.FindAllStringSubmatch(text, -1) {
		sums[filepath.Base(match[2]+match[3])] = strings.ToLower(match[1] + match[4])
	}
	return sums
}
