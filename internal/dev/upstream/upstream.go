// Package upstream stands in for the internet in tests: a file server, and a registry that has an image for every name.
package upstream

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

const docker = "application/vnd.docker."

// Server is an http.Handler. Set its fields before the first request, or through Change.
type Server struct {
	// Files are found by the last name of a path.
	Files map[string]string
	// Arches are those of every image. The default is amd64 and arm64.
	Arches []string
	// LayerSize is that of each image's own layer. All images also share a small one.
	LayerSize int
	// Faults answer in place of the server, for the paths that hold their key.
	Faults map[string]http.HandlerFunc

	mutex   sync.Mutex
	asked   []string
	content map[string]func() []byte
}

// Change alters a server that is running.
func (s *Server) Change(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
}

// Asked returns the path of each GET since the last call.
func (s *Server) Asked() (paths []string) {
	s.Change(func() { paths, s.asked = s.asked, nil })
	return paths
}

var registryPath = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs)/(.+)$`)

func (s *Server) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var fault http.HandlerFunc
	var content func() []byte
	s.Change(func() {
		if request.Method == http.MethodGet {
			s.asked = append(s.asked, request.URL.Path)
		}
		for part, handler := range s.Faults {
			if strings.Contains(request.URL.Path, part) {
				fault = handler
			}
		}
		content = s.find(request.URL.Path)
	})
	switch {
	case fault != nil:
		fault(w, request)
	case content == nil:
		http.NotFound(w, request)
	default:
		data := content()
		var document struct{ MediaType string }
		if strings.Contains(request.URL.Path, "/manifests/") && json.Unmarshal(data, &document) == nil {
			w.Header().Set("Content-Type", document.MediaType)
		}
		http.ServeContent(w, request, "", time.Unix(1, 0), bytes.NewReader(data))
	}
}

func (s *Server) find(name string) func() []byte {
	parts := registryPath.FindStringSubmatch(name)
	text, isFile := s.Files[path.Base(name)]
	switch {
	case isFile || name == "/v2/":
		return func() []byte { return []byte(text) }
	case parts == nil:
		return nil
	case strings.Contains(parts[3], ":"):
		return s.content[parts[3]]
	}
	return s.content[s.image(path.Base(parts[1])+":"+parts[3]).Digest.String()]
}

// image stores an image in Docker's format, as most registries have them, and returns its list of arches.
func (s *Server) image(name string) oci.Descriptor {
	arches := slices.Clone(s.Arches)
	if arches == nil {
		arches = []string{"amd64", "arm64"}
	}
	var entries []oci.Descriptor
	for _, arch := range arches {
		platform := &oci.Platform{OS: "linux", Architecture: arch}
		layers := []oci.Descriptor{s.layer("shared", 100), s.layer(name+arch, cmp.Or(s.LayerSize, 100))}
		rootFS := oci.RootFS{Type: "layers", DiffIDs: []digest.Digest{layers[0].Digest, layers[1].Digest}}
		config := s.document("container.image.v1+json", map[string]any{"os": "linux", "architecture": arch, "rootfs": rootFS})
		entry := s.manifest("distribution.manifest.v2+json", map[string]any{"config": config, "layers": layers})
		entry.Platform = platform
		entries = append(entries, entry)
	}
	return s.manifest("distribution.manifest.list.v2+json", map[string]any{"manifests": entries})
}

// layer is noise that starts like a gzip file. It is made again for each request, so that many fit in memory.
func (s *Server) layer(seed string, size int) oci.Descriptor {
	return s.store("image.rootfs.diff.tar.gzip", func() []byte {
		data := make([]byte, size)
		_, _ = io.ReadFull(rand.NewChaCha8(sha256.Sum256([]byte(seed))), data) // it cannot fail
		copy(data, "\x1f\x8b\x08\x00")
		return data
	})
}

func (s *Server) manifest(kind string, fields map[string]any) oci.Descriptor {
	fields["schemaVersion"], fields["mediaType"] = 2, docker+kind
	return s.document(kind, fields)
}

func (s *Server) document(kind string, fields map[string]any) oci.Descriptor {
	data, _ := json.Marshal(fields) // plain data always encodes
	return s.store(kind, func() []byte { return data })
}

func (s *Server) store(kind string, content func() []byte) oci.Descriptor {
	data := content()
	stored := oci.Descriptor{MediaType: docker + kind, Digest: digest.FromBytes(data), Size: int64(len(data))}
	if s.content == nil {
		s.content = map[string]func() []byte{}
	}
	s.content[stored.Digest.String()] = content
	return stored
}
