package run

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/osdetect"
)

// Facts reads the node on this machine, so that another machine can check it. What cannot be read is a fact too.
func Facts(ctx context.Context, options Options) (*facts.Node, error) {
	root, arch, err := localNode(options.Root, options.Arch)
	if err != nil {
		return nil, err
	}
	manifest, err := loadProfile(ctx, cmp.Or(options.Profile, DefaultProfile))
	if err != nil {
		return nil, err
	}
	node := gather.Node(ctx, root, arch, manifest)
	node.Taken = now()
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
	for _, node := range s.surveyor.Remote {
		node.Schema = facts.Schema
		node.Taken = now() // the node's own clock may be wrong
	}
	return s.surveyor.Remote, nil
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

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
