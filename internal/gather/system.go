package gather

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/state"
	"github.com/gapready/gapready/internal/rpm/yumconf"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// Limits of a node's configuration. Past one, the finding is unknown.
const (
	// MaxSources bounds the enabled sources, each counted with its addresses. A RHEL subscription enables a handful.
	MaxSources = 10_000
	// MaxLocalSources bounds the folders that are looked at. One stanza names one for each address and suite.
	MaxLocalSources = 1000
	MaxFstabMounts  = 5000
)

// readSystem looks at a node's sources, mounts and package manager, and for the leftovers of every built-in
// installer and of the given one, which may be nil. It changes nothing and takes no lock.
func readSystem(ctx context.Context, root rootfs.Root, node *facts.Node, manifest *manifests.Manifest) facts.System {
	system := facts.System{Manager: managerOf(root, node.OS), Live: root == rootfs.Live, Root: string(root)}
	if system.Manager == "" {
		return facts.System{}
	}
	installers := manifests.Builtin()
	if manifest != nil {
		installers = slices.Concat(installers, []*manifests.Manifest{manifest})
	}
	known := yumconf.System{Release: node.OS}
	if node.Installed != nil {
		known.Packages = node.Installed.Packages()
	}
	system.Sources = readSources(ctx, root, system.Manager, known)
	mounted := readMountTables(root, &system.Mounts)
	system.Leftovers = findLeftovers(root, installers, &mounted, &system.Sources)
	describeMounts(ctx, root, mounted, &system)
	system.Packaging = readPackageManager(root, system.Manager)
	system.Prerequisites = readPrerequisites(root, installers)
	if system.Live {
		system.State = state.Read(ctx)
	}
	return system
}

func managerOf(root rootfs.Root, release osdetect.Release) deps.Manager {
	has := func(program string) bool {
		_, err := root.Stat("/usr/bin/" + program)
		return err == nil
	}
	hasYum, hasDnf := has("yum"), has("dnf")
	// dnf can be added to these, but yum stays what installers call. Amazon Linux has the 2.
	beforeDnf := slices.Contains([]string{"2", "5", "6", "7"}, release.Series) && release.Platform == ""
	switch {
	case release.Family == osdetect.Debian:
		return deps.Apt
	case release.Family != osdetect.RPM:
		return ""
	case hasYum && !hasDnf:
		return deps.Yum
	case hasDnf && !hasYum:
		return deps.Dnf
	case beforeDnf:
		return deps.Yum
	}
	return deps.Dnf
}

// nodeFiles is optional.Files on a node, whose links it can resolve. It notes each failure once, in unread.
type nodeFiles struct {
	root   rootfs.Root
	unread *[]string
}

// isAbsent reports whether an error means that a path does not exist. A loop of links counts, as it does for package managers and
// mount.
func isAbsent(err error) bool { return optional.IsAbsent(err) || errors.Is(err, syscall.ELOOP) }

func (n nodeFiles) files() optional.Files { return optional.Files{FS: n.root, Report: n.note} }

func (n nodeFiles) note(err error) {
	if !isAbsent(err) && !slices.Contains(*n.unread, err.Error()) {
		*n.unread = append(*n.unread, err.Error())
	}
}

func (n nodeFiles) ok(name string, err error) bool { return n.files().OK(name, err) }
func (n nodeFiles) text(name string) string        { return n.files().Text(name) }
func (n nodeFiles) list(dir string) []string       { return n.files().List(dir) }
func (n nodeFiles) isFolder(name string) bool      { return n.files().IsFolder(name) }

func (n nodeFiles) read(name string) facts.Editable {
	data, found := n.files().Bytes(name)
	return facts.Editable{Real: n.real(name), Exists: found, Data: data}
}

// real returns the node's path with its links resolved, or as it is when they cannot be.
func (n nodeFiles) real(name string) string {
	resolved, err := n.root.Resolve(name)
	if err != nil {
		return path.Clean(name)
	}
	return path.Join("/", strings.TrimPrefix(resolved, string(n.root)))
}

func (n nodeFiles) realParent(name string) string {
	return path.Join(n.real(path.Dir(name)), path.Base(name))
}

// distinct drops the names that lead to the same file as an earlier one.
func (n nodeFiles) distinct(names []string) []string {
	var kept []string
	seen := map[string]bool{}
	for _, name := range names {
		if resolved := n.real(name); !seen[resolved] {
			seen[resolved] = true
			kept = append(kept, name)
		}
	}
	return kept
}
