package cli_test

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

const dpkgStatus = "Package: base\nStatus: install ok installed\nVersion: 1\nArchitecture: amd64\n\n"

// nodeTree is a node under --root. It is judged with --node-only until it is given a bundle.
type nodeTree struct {
	*world
	root  string
	scope []string
}

func newNodeTree(t testing.TB, system, files map[string]string) *nodeTree {
	w := newWorld(t)
	n := &nodeTree{w, filepath.Join(w.dir, "root"), []string{"--node-only"}}
	maps.Copy(system, files)
	rig.Write(t, n.root, system)
	return n
}

func ubuntuTree(t testing.TB, files map[string]string) *nodeTree {
	system := ubuntu("24.04")
	system["var/lib/dpkg/status"], system["etc/passwd"] = dpkgStatus, "_apt:x:64042:64042::/nonexistent:/usr/sbin/nologin\n"
	return newNodeTree(t, system, files)
}

// withImage gives the node a bundle with one image, in place of any that it had.
func (n *nodeTree) withImage(name string, packages ...string) *nodeTree {
	family := osdetect.Debian
	if strings.HasPrefix(name, "centos") || strings.Contains(name, "rocky") {
		family = osdetect.RPM
	}
	n.image(name, family, packages...)
	n.scope = []string{n.bundle}
	return n
}

func (n *nodeTree) check(exit int, flags ...string) *outcome {
	n.Helper()
	return runReport(n, exit, append(append([]string{"check", "--root", n.root, "--arch", "amd64"}, n.scope...), flags...)...)
}

func (n *nodeTree) fix(exit int, flags ...string) *outcome {
	n.Helper()
	return runReport(n, exit, append(append([]string{"fix", "--root", n.root, "--arch", "amd64", "--state-dir", n.state}, n.scope...), flags...)...)
}

// repairs shows that a dry run changes nothing, that fix leaves the node ready, that a second fix changes nothing
// more and that undo is exact. It returns the files and links as fix left them.
func (n *nodeTree) repairs(flags ...string) (*outcome, map[string]string) {
	n.Helper()
	before := rig.Tree(n, n.root)
	var planned strings.Builder
	runAny(n, &planned, append(append([]string{"fix", "--root", n.root, "--arch", "amd64", "--dry-run"}, n.scope...), flags...))
	if !strings.Contains(planned.String(), "planned") {
		n.Errorf("a dry run plans nothing:\n%s", &planned)
	}
	n.is(before)
	fixed, files := n.fix(0, flags...), n.files()
	if again := n.fix(0, flags...); len(again.Changes) > 0 {
		n.Errorf("a second fix changed %v", again.Changes)
	}
	runText(n, 0, "undo", "--state-dir", n.state)
	n.is(before)
	return fixed, files
}

// changesNothing returns the report of a fix that must leave the node alone.
func (n *nodeTree) changesNothing(exit int, flags ...string) *outcome {
	n.Helper()
	before := rig.Tree(n, n.root)
	o := n.fix(exit, flags...)
	n.is(before)
	return o
}

func (n *nodeTree) is(before map[string]string) {
	n.Helper()
	if diff := cmp.Diff(before, rig.Tree(n, n.root)); diff != "" {
		n.Fatalf("the node changed (-before +after):\n%s", diff)
	}
}

// files returns the content of every file, by its name in the node.
func (n *nodeTree) files() map[string]string {
	files := map[string]string{}
	for name, description := range rig.Tree(n, n.root) {
		if description[0] == '-' {
			data, err := os.ReadFile(n.root + name)
			rig.Must(n, err)
			files[name[1:]] = string(data)
		}
	}
	return files
}

func runAny(t testing.TB, output io.Writer, args []string) {
	runWith(t, args, output, output)
}
