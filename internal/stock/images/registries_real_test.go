//go:build real

package images

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/gapready/gapready/internal/dev/hub"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
)

func TestRealRegistryListsAreFollowedToTheirBlobs(t *testing.T) {
	testFollowsAListToItsBlobs(t, hub.Debian(t, hub.Options{}))
}

func TestRealRegistryWithALayerThatWasCutShort(t *testing.T) {
	server := hub.Debian(t, hub.Options{})
	layer := server.Push("a/b", "1", "amd64", "arm64")["amd64"].Layer.Encoded()
	rig.Must(t, os.Truncate(filepath.Join(server.Storage, "docker/registry/v2/blobs/sha256", layer[:2], layer, "data"), 3))
	for arch, want := range map[string]string{"amd64": "missing damaged", "arm64": "present"} {
		expect(t, lookUp(t, server.Address+"/a/b:1", arch, installer.Registry{Host: server.Address}), want)
	}
}

func TestRealRegistryThatRedirectsBlobs(t *testing.T) {
	var folder atomic.Value
	var requests, logins atomic.Int32
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.Header.Get("Authorization") != "" {
			logins.Add(1)
		}
		http.FileServer(http.Dir(folder.Load().(string))).ServeHTTP(w, r)
	}))
	defer storage.Close()
	server := hub.Debian(t, hub.Options{Login: true, Config: "middleware: {storage: [{name: redirect, options: {baseurl: '" + storage.URL + "'}}]}"})
	folder.Store(server.Storage)
	server.Push("a/b", "1", "amd64", "arm64")
	site := installer.Registry{Host: server.Address, Pull: installer.Access{PlainHTTP: true, User: "admin", Password: hub.Password}}
	expect(t, lookUp(t, server.Address+"/a/b:1", "amd64", site), "present")
	if requests.Load() == 0 || logins.Load() > 0 {
		t.Errorf("the storage got %d requests, %d of them with the login", requests.Load(), logins.Load())
	}
	folder.Store(t.TempDir())
	expect(t, lookUp(t, server.Address+"/a/b:1", "amd64", site), "missing damaged")
}
