package kubekey

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

const imagesFolder = "images"

func isBlob(name string) bool { return strings.HasPrefix(name, imagesFolder+"/blobs/") }

// holdsBlobs knows the names that versions 3 and 4 give them.
func (s store) holdsBlobs() bool {
	return len(s.glob(imagesFolder+"/blobs/sha256/*")) > 0 || len(s.glob(imagesFolder+"/blobs/sha256:*")) > 0
}

// manifest is an image's manifest or an index of them, in OCI's format or Docker's, which agree on these fields.
type manifest struct {
	Manifests []oci.Descriptor
	Config    oci.Descriptor
	Layers    []oci.Descriptor
}

// storedImage adds to the facts the layers that the image is made of, by their paths in the work folder.
type storedImage struct {
	facts.StoredImage
	layers map[string]digest.Digest
}

func (r *Reader) readImages(ctx context.Context, install *facts.Install, work store) {
	if len(install.Wanted) == 0 {
		return
	}
	stored := r.format.stored(r, install, work)
	if r.Deep {
		r.hashLayers(ctx, stored, work)
	}
	for _, image := range stored {
		install.Stored = append(install.Stored, image.StoredImage)
	}
}

// spoil notes a file that is not as it should be. The first fault stands for all.
func (image *storedImage) spoil(name string, fault facts.Fault) {
	image.Spoiled = append(image.Spoiled, name)
	if !image.Fault.Any() {
		image.Fault = facts.Fault{State: fault.State, Cause: name + ": " + fault.Cause}
	}
}

func damaged(cause string) facts.Fault { return facts.Fault{State: facts.Damaged, Cause: cause} }

func wrongDigest() facts.Fault { return damaged(words.Sprintf("its contents do not match its digest")) }

// isUsable checks a digest before it becomes part of a path.
func (image *storedImage) isUsable(sum digest.Digest) bool {
	usable := sum.Validate() == nil && sum.Algorithm() == digest.SHA256
	if !usable && !image.Fault.Any() {
		image.Fault = damaged(words.Sprintf("it names %q, which is not a SHA-256 digest", words.Clip(string(sum), 80)))
	}
	return usable
}

// decode reads the JSON document with that digest, and reports whether it could.
func (image *storedImage) decode(work store, pathOf func(digest.Digest) string, sum digest.Digest, into any) bool {
	if !image.isUsable(sum) {
		return false
	}
	name := pathOf(sum)
	data, err := work.document(name)
	switch {
	case err != nil:
		image.spoil(name, faultOf(err))
	case sha256Text(data) != sum.Encoded():
		image.spoil(name, wrongDigest())
	default:
		if err := json.Unmarshal(data, into); err != nil {
			image.spoil(name, notJSON(err))
		}
	}
	return !image.Fault.Any()
}

func notJSON(err error) facts.Fault {
	return damaged(words.Sprintf("it is not the JSON that belongs there: %v", err))
}

// readBlobs finds the arch that the image was built for, and each of its layers at the right size.
func (image *storedImage) readBlobs(work store, pathOf func(digest.Digest) string, of manifest) {
	var platform oci.Platform
	image.decode(work, pathOf, of.Config.Digest, &platform)
	image.BuiltFor = platform.Architecture
	image.layers = map[string]digest.Digest{}
	for _, layer := range of.Layers {
		if !image.isUsable(layer.Digest) {
			continue
		}
		name := pathOf(layer.Digest)
		size, err := work.size(name)
		switch {
		case err != nil:
			image.spoil(name, faultOf(err))
		case size != layer.Size:
			image.spoil(name, damaged(words.Sprintf("it has %d bytes, not %d", size, layer.Size)))
		default:
			image.layers[name] = layer.Digest
		}
	}
}

// hashLayers reads each layer once, however many images share it, and the largest first, so that the cores end together.
func (r *Reader) hashLayers(ctx context.Context, images []storedImage, work store) {
	sizes := map[string]int64{}
	for _, image := range images {
		for name := range image.layers {
			sizes[name], _ = work.size(name) // it was there a moment ago, or reading it will fail
		}
	}
	names := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	hash := func(_ string, source io.Reader, buffer []byte) (found contents, err error) {
		found.sha256, err = sha256Of(source, buffer)
		return found, err
	}
	hashed := map[string]contents{}
	for i, found := range work.readAll(ctx, r.Meter, words.Sprintf("hashing the container images"), names, hash) {
		hashed[names[i]] = found
	}
	for i := range images {
		for _, name := range slices.Sorted(maps.Keys(images[i].layers)) {
			if found := hashed[name]; found.fault.Any() {
				images[i].spoil(name, found.fault)
			} else if found.sha256 != images[i].layers[name].Encoded() {
				images[i].spoil(name, wrongDigest())
			}
		}
	}
}
