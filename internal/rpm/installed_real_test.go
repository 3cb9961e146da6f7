//go:build real

package rpm

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/dev/rig"
)

func TestRealDatabasesAreReadAndLeftAlone(t *testing.T) {
	for _, c := range []struct {
		sample, place, name string
		count               int
	}{
		{"mariner-2.0.rpmdb.sqlite.gz", "usr/lib/sysimage/rpm/rpmdb.sqlite", "bash", 129},
		{"libuuid.Packages.gz", "var/lib/rpm/Packages", "libuuid", 1},
	} {
		packed, err := os.ReadFile(rig.Corpus(t, "rpmdb", c.sample))
		rig.Must(t, err)
		database, err := decompress.ReadAll(bytes.NewReader(packed), 1<<30)
		rig.Must(t, err)
		dir := t.TempDir()
		rig.Write(t, dir, map[string]string{c.place: string(database)})
		before := rig.Tree(t, dir)
		installed, err := ReadInstalled(t.Context(), rootfs.Root(dir))
		rig.Must(t, err)
		p := installed.Named(c.name)[0]
		if installed.Len() != c.count || installed.Arch() != "amd64" || !strings.Contains(p.Requires, "libc.so.6") ||
			!strings.Contains(p.Provides, c.name+"(x86-64) = "+p.Version) || !strings.Contains(p.Files, "\n/usr/") {
			t.Errorf("%s: %d packages, and %+v", c.sample, installed.Len(), p)
		}
		if diff := cmp.Diff(before, rig.Tree(t, dir)); diff != "" {
			t.Error(diff)
		}
		rig.Write(t, dir, map[string]string{c.place: string(database[:len(database)/20])})
		if cut, err := ReadInstalled(t.Context(), rootfs.Root(dir)); err == nil {
			t.Errorf("%s cut short gave %d packages", c.sample, cut.Len())
		}
	}
}
