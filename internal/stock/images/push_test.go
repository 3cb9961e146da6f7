package images_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/gapready/gapready/internal/dev/hub"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/stock/images"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// carried returns an image for amd64 whose layer and config both hold its build's name.
func carried(t *testing.T, build string) images.Upload {
	stored := map[digest.Digest][]byte{}
	upload := images.Upload{Arch: "amd64", Open: func(blob oci.Descriptor) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(stored[blob.Digest])), nil
	}}
	add := func(mediaType string, value any) oci.Descriptor {
		data, err := json.Marshal(value)
		rig.Must(t, err)
		blob := content.NewDescriptorFromBytes(mediaType, data)
		stored[blob.Digest], upload.Blobs = data, append(upload.Blobs, blob)
		return blob
	}
	layer := add(oci.MediaTypeImageLayer, build)
	config := add(oci.MediaTypeImageConfig, oci.Image{Author: build, Platform: oci.Platform{OS: "linux", Architecture: "amd64"}})
	add(oci.MediaTypeImageManifest, oci.Manifest{MediaType: oci.MediaTypeImageManifest, Config: config, Layers: []oci.Descriptor{layer}})
	return upload
}

func TestPushToATagThatHasLostBlobs(t *testing.T) {
	const layer, config = 0, 1
	for _, test := range []struct {
		name    string
		lost    []int
		build   string
		refused bool
	}{
		{"a layer is restored", []int{layer}, "old", false},
		{"the config is restored", []int{config}, "old", false},
		{"both are restored", []int{layer, config}, "old", false},
		{"another build does not replace it", []int{config}, "new", true},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Setenv("DOCKER_CONFIG", t.TempDir())
			server, old := hub.InMemory(t, hub.Options{}), carried(t, "old")
			plain := installer.Access{PlainHTTP: true}
			push := func(upload images.Upload) error {
				registry := installer.Registry{Host: server.Address, Pull: plain, Push: plain}
				return images.Push(t.Context(), registry, ref.Parse(server.Address+"/a/b:1"), []images.Upload{upload})
			}
			rig.Must(t, push(old))
			for _, i := range test.lost {
				server.Do(http.MethodDelete, "/v2/a/b/blobs/"+old.Blobs[i].Digest.String())
			}
			err := push(carried(t, test.build))
			if tagged := server.Do(http.MethodGet, "/v2/a/b/manifests/1"); digest.FromString(tagged) != old.Blobs[2].Digest {
				t.Errorf("the tag now has %s", tagged)
			}
			if test.refused {
				if err == nil || !strings.Contains(err.Error(), "delete the tag") {
					t.Errorf("got %v", err)
				}
				return
			}
			rig.Must(t, err)
			for _, i := range test.lost {
				server.Do(http.MethodGet, "/v2/a/b/blobs/"+old.Blobs[i].Digest.String())
			}
		})
	}
}
