package gather

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/deb"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/rpm"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// Node observes the node at root. An arch that is given overrides what its packages tell. The manifest may be nil.
func Node(ctx context.Context, root rootfs.Root, arch string, manifest *manifests.Manifest) *facts.Node {
	node := observe(ctx, root, arch, manifest)
	findAllMissingFiles(ctx, node)
	findRefused(ctx, node, nil)
	return node
}

// observe is Node without the look into local sources, which a bundle at hand can narrow down.
func observe(ctx context.Context, root rootfs.Root, arch string, manifest *manifests.Manifest) *facts.Node {
	node := identify(root, arch)
	node.Journal = readJournal(ctx, root, change.SystemStateDir) // the repairs of a node need root
	installed, err := readInstalled(ctx, root, node.OS.Family)
	if err != nil {
		node.InstalledError = err.Error()
	} else {
		node.Installed = installed
		node.OS.Arch = cmp.Or(arch, installed.Arch(), node.OS.Arch)
	}
	node.System = readSystem(ctx, root, node, manifest)
	return node
}

// identify is the quick part of observe.
func identify(root rootfs.Root, arch string) *facts.Node {
	node := &facts.Node{Schema: facts.Schema, Name: nodeName(root)}
	node.System.Live = root == rootfs.Live
	release, err := osdetect.Detect(root)
	if err != nil {
		node.OSError = err.Error()
	} else {
		node.OS = release
	}
	node.OS.Arch = cmp.Or(arch, node.OS.Arch, runtime.GOARCH)
	return node
}

func nodeName(root rootfs.Root) string {
	if root == rootfs.Live {
		name, _ := os.Hostname()
		return cmp.Or(name, "localhost")
	}
	text, _ := textfile.Read(root, "etc/hostname") // without it, the folder's name will do
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 && !strings.HasPrefix(fields[0], "#") {
			return fields[0]
		}
	}
	return filepath.Base(string(root))
}

func readInstalled(ctx context.Context, root rootfs.Root, family osdetect.Family) (*deps.Installed, error) {
	switch family {
	case osdetect.RPM:
		return rpm.ReadInstalled(ctx, root)
	case osdetect.Debian:
		return deb.ReadInstalled(ctx, root)
	}
	return nil, words.Errorf("the system is not known to use RPM or dpkg")
}
