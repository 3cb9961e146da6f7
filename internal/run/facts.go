package run

import (
	"context"
	"os"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/osdetect"
)

// Facts observes the node on this machine, for a judgement on another. What cannot be read is a fact too.
func Facts(ctx context.Context, options Options) (*facts.Node, error) {
	root, arch, err := localNode(options.Root, options.Arch)
	if err != nil {
		return nil, err
	}
	manifest, err := loadProfile(ctx, options.Profile)
	if err != nil {
		return nil, err
	}
	node := gather.Node(ctx, root, arch, manifest)
	if options.Probe {
		gather.Probe(ctx, node)
	}
	return node, ctx.Err()
}

// FactsOfInventory observes the nodes of options.Inventory.
func FactsOfInventory(ctx context.Context, options Options, progress Progress) ([]*facts.Node, error) {
	options.NodeOnly = true
	s, err := open(ctx, options, progress)
	if err != nil {
		return nil, err
	}
	defer s.close()
	return s.surveyor.Remote, nil
}

// localNode returns the node's root, and its arch in Go's spelling if one was given.
func localNode(dir, arch string) (rootfs.Root, string, error) {
	goArch, known := osdetect.Arch(arch)
	if arch != "" && !known {
		return "", "", words.Errorf("unknown arch %q; try amd64 or arm64", arch)
	}
	if dir == "" {
		return rootfs.Live, goArch, nil
	}
	root, err := realFolder(dir)
	if err != nil {
		return "", "", words.Errorf("cannot open the root %s: %w", dir, words.Cause(err))
	}
	return rootfs.Root(root), goArch, nil
}

func realFolder(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(absolute + "/"); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
