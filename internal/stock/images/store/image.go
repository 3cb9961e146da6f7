package store

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock/files"
)

// Image is a container image in a work folder, for one arch.
type Image struct {
	// Name is the full name under which it was exported. PushedAs is empty if the installer leaves it where it is.
	Name, PushedAs string
	// Arch is what its name or its index claims, and BuiltFor what its own config says.
	Arch, BuiltFor string
	Fault          facts.Fault

	// spoiled are its files that are absent or damaged, and layers those that can be hashed, by their paths in the folder.
	spoiled []string
	layers  map[string]digest.Digest
}

// Manifest is an image's manifest or an index of them, in OCI's format or Docker's, which agree on these fields.
type Manifest struct {
	MediaType string
	Manifests []oci.Descriptor
	Config    oci.Descriptor
	Layers    []oci.Descriptor
}

// Layout gives the path in the work folder of the file with a digest.
type Layout func(digest.Digest) string

func (image *Image) isPushedAs(wanted need.Need) bool {
	return image.PushedAs == wanted.At && image.Arch == wanted.Arch
}

// Spoil notes a file that is not as it should be. The first fault stands for all.
func (image *Image) Spoil(name string, fault facts.Fault) {
	image.spoiled = append(image.spoiled, name)
	if !image.Fault.Any() {
		image.Fault = facts.Fault{State: fault.State, Cause: name + ": " + fault.Cause}
	}
}

// Damaged is the fault of a file whose contents are wrong.
func Damaged(cause string) facts.Fault { return facts.Fault{State: facts.Damaged, Cause: cause} }

// NotJSON is the fault of a file that json.Unmarshal refused.
func NotJSON(err error) facts.Fault {
	return Damaged(words.Sprintf("it is not the expected JSON: %v", err))
}

// isUsable checks a digest before it becomes part of a path.
func (image *Image) isUsable(sum digest.Digest) bool {
	usable := sum.Validate() == nil && sum.Algorithm() == digest.SHA256
	if !usable && !image.Fault.Any() {
		image.Fault = Damaged(words.Sprintf("it names %q, which is not a SHA-256 digest", words.Clip(string(sum), 80)))
	}
	return usable
}

// Decode reads the JSON document with that digest, and reports whether it could.
func (image *Image) Decode(folder *files.Folder, pathOf Layout, sum digest.Digest, into any) bool {
	if !image.isUsable(sum) {
		return false
	}
	name := pathOf(sum)
	data, err := folder.Document(name)
	switch {
	case err != nil:
		image.Spoil(name, files.FaultOf(err))
	case digest.FromBytes(data) != sum:
		image.Spoil(name, files.WrongDigest())
	default:
		if err := json.Unmarshal(data, into); err != nil {
			image.Spoil(name, NotJSON(err))
		}
	}
	return !image.Fault.Any()
}

// ReadBlobs finds the arch that the image was built for, and each of its layers at the right size.
func (image *Image) ReadBlobs(folder *files.Folder, pathOf Layout, manifest Manifest) {
	var platform oci.Platform
	image.Decode(folder, pathOf, manifest.Config.Digest, &platform)
	image.BuiltFor = platform.Architecture
	image.layers = map[string]digest.Digest{}
	for _, layer := range manifest.Layers {
		if !image.isUsable(layer.Digest) {
			continue
		}
		name := pathOf(layer.Digest)
		size, err := folder.Size(name)
		switch {
		case err != nil:
			image.Spoil(name, files.FaultOf(err))
		case size != layer.Size:
			image.Spoil(name, Damaged(words.Sprintf("it has %d bytes, not %d", size, layer.Size)))
		default:
			image.layers[name] = layer.Digest
		}
	}
}

// HashLayers spoils each image that has a layer with other contents than its digest says, unless the folder is not to be hashed.
// A layer is read once, however many images share it.
func (s *Store) HashLayers(ctx context.Context) {
	if !s.Folder.Deep {
		return
	}
	all := map[string]digest.Digest{}
	for _, image := range s.Images {
		maps.Copy(all, image.layers)
	}
	faults := s.Folder.VerifyBlobs(ctx, all)
	for i, image := range s.Images {
		for _, name := range slices.Sorted(maps.Keys(image.layers)) {
			if faults[name].Any() {
				s.Images[i].Spoil(name, faults[name])
			}
		}
	}
}
