package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/osdetect"
)

// localNode is the flags that say which node on this machine is meant.
type localNode struct{ root, arch string }

func (n *localNode) define(flags *pflag.FlagSet) {
	flags.StringVar(&n.root, "root", "", "the node is the tree at `DIR`, not this machine")
	flags.StringVar(&n.arch, "arch", "", "the node's `ARCH`, such as amd64 or arm64 (default: that of its packages)")
}

// resolve returns the root, and the arch in Go's spelling if one was given.
func (n *localNode) resolve() (rootfs.Root, string, error) {
	arch, known := osdetect.Arch(n.arch)
	if n.arch != "" && !known {
		return "", "", fmt.Errorf("unknown arch %q; try amd64 or arm64", n.arch)
	}
	if n.root == "" {
		return rootfs.Live, arch, nil
	}
	root, err := filepath.Abs(n.root)
	if err == nil {
		_, err = os.Stat(root + "/")
	}
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return "", "", fmt.Errorf("cannot open the root %s: %w", n.root, words.Cause(err))
	}
	return rootfs.Root(root), arch, nil
}
