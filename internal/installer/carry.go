package installer

import "github.com/gapready/gapready/internal/need"

// ImageStore is the part of a work folder from which an installer pushes container images. Paths are in the work folder.
type ImageStore interface {
	// BlobPath returns where the layer or config with a digest belongs.
	BlobPath(digest string) string
	// Add returns the files, other than blobs, with which the installer pushes these images along with its own.
	Add(images []CarriedImage) (map[string][]byte, error)
}

// CarriedImage is a container image for one arch, as a trip has brought it.
type CarriedImage struct {
	need.Need
	// Manifest is in OCI's format or Docker's, as MediaType says.
	MediaType string
	Manifest  []byte
}
