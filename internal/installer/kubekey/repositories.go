package kubekey

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// Version 4 pushes the images of one list, for the arches of another. The first comes from the config, or else
// from the settings that the export wrote into the artifact.
const (
	pushedKey        = "download.images.manifests"
	archesKey        = "download.arch"
	exportedSettings = "manifests.yaml"
)

// storedInRepositories reads version 4's store, which has a folder for each repository and one for all blobs.
func storedInRepositories(r *Reader, install *facts.Install, work store) (images []storedImage) {
	listed := r.config.Settings.List(pushedKey)
	if len(listed) == 0 {
		install.IndexPath = exportedSettings
		listed, install.Index = exportedImages(work)
	}
	if !work.holdsBlobs() && !install.Registry.Installed {
		return nil // nothing will be pushed
	}
	pushedArches := r.config.Settings.List(archesKey)
	if len(pushedArches) == 0 {
		pushedArches = []string{"amd64"}
	}
	registry := r.format.registry(r.config, r.settings)
	lenient := r.config.Settings.Text("download.images.policy") == "warn"
	for _, written := range listed {
		name := parseReference(written)
		for _, arch := range pushedArches {
			image, hasArch := readRepositoryImage(work, name, arch)
			image.PushedAs = registry.pushedAs(name)
			if hasArch || !lenient {
				images = append(images, image)
			}
		}
	}
	// What is wanted may be there, and only not listed.
	for _, wanted := range install.Wanted {
		isPushed := slices.ContainsFunc(images, func(image storedImage) bool {
			return image.PushedAs == wanted.PulledAs && image.Arch == wanted.Arch
		})
		if isPushed {
			continue
		}
		if image, _ := readRepositoryImage(work, parseReference(wanted.Name), wanted.Arch); !image.Fault.Any() {
			images = append(images, image)
		}
	}
	return images
}

func exportedImages(work store) ([]string, facts.Fault) {
	data, err := work.document(exportedSettings)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, facts.Fault{}
	}
	if err != nil {
		return nil, faultOf(err)
	}
	var exported struct {
		Download struct{ Images struct{ Manifests []string } }
	}
	if err := yaml.Unmarshal(data, &exported); err != nil {
		return nil, damaged(words.Sprintf("it is not the YAML that belongs there: %v", err))
	}
	return exported.Download.Images.Manifests, facts.Fault{}
}

func blobInRepositories(sum digest.Digest) string {
	return path.Join(imagesFolder, "blobs", sum.String())
}

// readRepositoryImage follows a tag to the manifest for one arch. hasArch is false when the tag is for others only.
func readRepositoryImage(work store, name reference, arch string) (image storedImage, hasArch bool) {
	image.Name = name.String()
	image.Arch = arch
	if name.host == "registry.k8s.io" && name.namespace == "" {
		// Its push gives such a name the tag "<no value>".
		image.Fault = damaged(words.Sprintf("this kk stops when it pushes a name from registry.k8s.io that has no namespace; export it with zone: cn, or from another mirror"))
		return image, true
	}
	if name.host == "docker.io" {
		name.host = "registry-1.docker.io" // the folder is named after the host that was asked
	}
	folder := path.Join(imagesFolder, name.withoutTag(), "manifests")
	inFolder := func(sum digest.Digest) string { return path.Join(folder, sum.String()) }
	sum, found := image.digestOfTag(work, path.Join(folder, "layout"), name.tag)
	var own manifest
	if !found || !image.decode(work, inFolder, sum, &own) {
		return image, true
	}
	if len(own.Manifests) > 0 {
		entry, found := entryFor(own, arch)
		if !found {
			image.Fault = facts.Fault{State: facts.Absent, Cause: words.Sprintf("it is there for other arches only")}
			return image, false
		}
		own = manifest{}
		if !image.decode(work, inFolder, entry.Digest, &own) {
			return image, true
		}
	}
	image.readBlobs(work, blobInRepositories, own)
	return image, true
}

// digestOfTag reads a repository's layout, which is a map from tags to digests.
func (image *storedImage) digestOfTag(work store, layout, tag string) (sum digest.Digest, found bool) {
	if !filepath.IsLocal(layout) {
		image.Fault = damaged(words.Sprintf("its name leads out of the work folder"))
		return "", false
	}
	data, err := work.document(layout)
	if err != nil {
		image.spoil(layout, faultOf(err))
		return "", false
	}
	var tags map[string]digest.Digest
	if err := json.Unmarshal(data, &tags); err != nil {
		image.spoil(layout, notJSON(err))
		return "", false
	}
	if tags[tag] == "" {
		image.Fault = facts.Fault{State: facts.Absent, Cause: words.Sprintf("%s does not have that tag", layout)}
		return "", false
	}
	return tags[tag], true
}

func entryFor(index manifest, arch string) (oci.Descriptor, bool) {
	for _, entry := range index.Manifests {
		if entry.Platform != nil && entry.Platform.OS == "linux" && entry.Platform.Architecture == arch {
			return entry, true
		}
	}
	return oci.Descriptor{}, false
}
