//go:build real

package servers

import (
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/hub"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
)

// contentsOf returns the catalog, the tags of the one repository, and the names of the files in the storage.
// docker-registry keeps a small file of hash states for each cancelled upload, which is left out.
func contentsOf(t *testing.T, server *hub.Registry) string {
	contents := server.Do(http.MethodGet, "/v2/_catalog") + server.Do(http.MethodGet, "/v2/a/one/tags/list")
	rig.Must(t, fs.WalkDir(os.DirFS(server.Storage), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.Contains(name, "/hashstates/") {
			contents += name + "\n"
		}
		return err
	}))
	return contents
}

func TestRealPushAndPullAreTestedWithoutAChange(t *testing.T) {
	servers := map[bool]*hub.Registry{true: hub.Debian(t, secured), false: hub.Debian(t, hub.Options{})}
	before := map[bool]string{}
	for isSecured, server := range servers {
		server.Push("a/one", "1", "amd64", "arm64")
		before[isSecured] = contentsOf(t, server)
	}
	for _, test := range accessTests {
		t.Run(test.name, func(t *testing.T) { test.run(t, servers[test.options.TLS]) })
	}
	for isSecured, server := range servers {
		if after := contentsOf(t, server); after != before[isSecured] {
			t.Errorf("the registry had\n%s\nand now has\n%s", before[isSecured], after)
		}
	}
}

func TestRealRegistryThatIsReadOnly(t *testing.T) {
	server := hub.Debian(t, hub.Options{TLS: true, Config: "  maintenance: {readonly: {enabled: true}}"})
	accessTest{edit: func(*installer.Access) {}, push: "failed", pull: "accepted"}.run(t, server)
}
