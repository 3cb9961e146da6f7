package kubekey

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// storedInLayout reads version 3's store, an OCI layout with an entry for each image and arch. kk pushes them all.
func storedInLayout(r *Reader, install *facts.Install, work store) (images []storedImage) {
	install.IndexPath = path.Join(imagesFolder, oci.ImageIndexFile)
	data, err := work.document(install.IndexPath)
	if errors.Is(err, fs.ErrNotExist) && !work.holdsBlobs() {
		return nil
	}
	if err != nil {
		install.Index = faultOf(err)
		return nil
	}
	var index manifest
	if err := json.Unmarshal(data, &index); err != nil {
		install.Index = notJSON(err)
		return nil
	}
	registry := r.format.registry(r.config, r.settings)
	for _, entry := range index.Manifests {
		written := entry.Annotations[oci.AnnotationRefName]
		name, arch, understood := parseEntryName(written, r.settings["kk.colons_in_index"] == "true")
		if !understood {
			install.Index = damaged(words.Sprintf("this kk cannot read the name %q in it, so another release may have exported it", words.Clip(written, 200)))
			return nil
		}
		image := storedImage{StoredImage: facts.StoredImage{Name: name.String(), PushedAs: registry.pushedAs(name), Arch: arch}}
		var own manifest
		if image.decode(work, blobInLayout, entry.Digest, &own) {
			image.readBlobs(work, blobInLayout, own)
		}
		images = append(images, image)
	}
	return images
}

func blobInLayout(sum digest.Digest) string {
	return path.Join(imagesFolder, "blobs/sha256", sum.Encoded())
}

var archSuffixPattern = regexp.MustCompile(`^(.+)-(amd64|arm64|arm|386|ppc64le|s390x|loong64|riscv64|mips64le)(-v\d+)?$`)

// parseEntryName takes host/namespace/name:tag-arch[-variant], or namespace:name:tag-arch from the early releases.
func parseEntryName(written string, colons bool) (name reference, arch string, understood bool) {
	if colons {
		parts := strings.Split(written, ":")
		if len(parts) != 3 || strings.Contains(written, "/") {
			return reference{}, "", false
		}
		written = "docker.io/" + parts[0] + "/" + parts[1] + ":" + parts[2]
	}
	host, rest, _ := strings.Cut(written, "/")
	if !strings.Contains(rest, "/") {
		return reference{}, "", false
	}
	name = parseReference("docker.io/" + rest) // kk takes the first part for the host, whatever it looks like
	name.host = host
	suffix := archSuffixPattern.FindStringSubmatch(name.tag)
	if suffix == nil {
		return reference{}, "", false
	}
	name.tag = suffix[1]
	return name, suffix[2], true
}
