package gather

import (
	"context"
	"path"
	"slices"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo"
)

// copyIsCurrent reports whether a copy matches the ISO. It hashes the copy, since a repaired ISO has the index and the file sizes
// of the damaged one.
func (in *Inspector) copyIsCurrent(ctx context.Context, node *facts.Node, image *facts.Image, dir string) bool {
	root := rootfs.Root(node.System.Root)
	if !slices.Equal(fingerprints(root, dir, image.Info.Sources), image.Fingerprints) {
		return false
	}
	contents := image.Contents[node.OS.Arch]
	finder := missingFinder{node: node, meter: in.Meter}
	missing := finder.find(ctx, nodeFiles{root: root}.real(dir))
	lacks := contents.Whole(".", missing.Lacks)
	if len(lacks) > 0 && !contents.Hashed {
		// A file that is as wrong in the image is no reason to copy it again.
		add, finish := in.Meter(words.Sprintf("hashing %s", path.Base(image.Path)), contents.Repository.Bytes)
		defer finish()
		hashed := *contents
		hashed.Damaged, _ = repo.Verify(ctx, in.opened[image.Path].files, contents.Repository, add) // it fails only when the run ends
		lacks = hashed.Whole(".", lacks)
	}
	return len(lacks) == 0 && missing.Broken == "" && missing.Unchecked == ""
}

// lostInCopy says what a copy at dir would lack of a repository folder, whose links are copied as links.
func lostInCopy(ctx context.Context, node *facts.Node, image *facts.Image, dir string) string {
	finder := missingFinder{node: node, standIn: image.Path}
	missing := finder.find(ctx, dir)
	if lacks := image.Contents[node.OS.Arch].Whole(".", missing.Lacks); len(lacks) > 0 {
		return lacks[0]
	}
	indexes := fingerprints(nodeFolder{node.System.Root, dir, image.Path}, ".", image.Info.Sources)
	if missing.Broken != "" || !slices.Equal(indexes, image.Fingerprints) {
		return words.Sprintf("the index")
	}
	return ""
}
