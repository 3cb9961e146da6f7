package kubekey3

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// ociTypes gives OCI's name for each of Docker's media types. The blobs themselves are alike.
var ociTypes = strings.NewReplacer(
	"application/vnd.docker.distribution.manifest.v2+json", oci.MediaTypeImageManifest,
	"application/vnd.docker.container.image.v1+json", oci.MediaTypeImageConfig,
	"application/vnd.docker.image.rootfs.diff.tar.gzip", oci.MediaTypeImageLayerGzip,
	"application/vnd.docker.image.rootfs.diff.tar", oci.MediaTypeImageLayer,
)

// imageStore adds carried images to kk's own OCI layout.
type imageStore struct{ *cluster }

func (imageStore) BlobPath(sum string) string { return blobPath(digest.Digest(sum)) }

// Add replaces any entry that is pushed under the same name. An index that cannot be read is started anew.
func (s imageStore) Add(images []installer.CarriedImage) (map[string][]byte, error) {
	var index oci.Index
	if data, err := s.Work.Document(indexPath); err != nil || json.Unmarshal(data, &index) != nil {
		index = oci.Index{}
	}
	index.SchemaVersion = 2
	files := map[string][]byte{}
	for _, image := range images {
		manifest := []byte(ociTypes.Replace(string(image.Manifest))) // kk cannot push Docker's format
		entry := oci.Descriptor{
			MediaType: oci.MediaTypeImageManifest, Digest: digest.FromBytes(manifest), Size: int64(len(manifest)),
			Annotations: map[string]string{oci.AnnotationRefName: s.entryName(image)},
		}
		files[blobPath(entry.Digest)] = manifest
		index.Manifests = append(slices.DeleteFunc(index.Manifests, func(other oci.Descriptor) bool {
			_, name, arch, understood := s.parseEntryName(other.Annotations[oci.AnnotationRefName])
			return understood && arch == image.Arch && s.pushedAs(name) == image.At
		}), entry)
	}
	if _, err := s.Work.Size("images/" + oci.ImageLayoutFile); err != nil {
		files["images/"+oci.ImageLayoutFile] = []byte(`{"imageLayoutVersion": "1.0.0"}`)
	}
	var err error
	files[indexPath], err = json.Marshal(index)
	return files, err
}

// entryName puts the image into the namespace from which kk pushes it to where the nodes will pull it.
func (s imageStore) entryName(image installer.CarriedImage) string {
	source := ref.Parse(image.Source.Address)
	override := s.spec.Text("registry.namespaceOverride")
	candidates := []string{source.Namespace, override, strings.TrimPrefix(override, s.spec.Text("registry.namespaceRewrite.dest")+"/")}
	candidates = append(candidates, s.spec.List("registry.namespaceRewrite.src")...)
	last := path.Base(image.At)
	fitting := slices.IndexFunc(candidates, func(namespace string) bool { return s.pushedAs(namespace+"/"+last) == image.At })
	namespace := candidates[max(fitting, 0)]
	if s.releaseIsBefore("v3.1.2") {
		return namespace + ":" + last + "-" + image.Arch
	}
	return source.Host + "/" + namespace + "/" + last + "-" + image.Arch
}
