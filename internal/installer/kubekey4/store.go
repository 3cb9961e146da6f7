package kubekey4

import (
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock/files"
	"github.com/gapready/gapready/internal/stock/images/ref"
	"github.com/gapready/gapready/internal/stock/images/store"
)

// kk's store has one folder for all blobs, and one for the manifests of each repository. In that, the file "layout"
// maps tags to digests. Before 4.0.4, each tag is a file with its manifest instead.

func blobPath(sum digest.Digest) string { return "images/blobs/" + sum.String() }

func manifestsFolder(image ref.Ref) string {
	if image.Host == ref.DockerHub {
		image.Host = "registry-1.docker.io" // the host that was asked
	}
	return path.Join("images", image.Host, image.Repository(), "manifests")
}

// storedTags returns the full name of every tag in the store.
func (e *evaluated) storedTags() (names []string) {
	const maxFolders = 5
	for pattern := "images/*/*/"; strings.Count(pattern, "*") <= maxFolders; pattern += "*/" {
		for _, file := range e.Work.Glob(pattern + "manifests/*") {
			repository := strings.TrimPrefix(path.Dir(path.Dir(file)), "images/")
			switch tag := path.Base(file); {
			case tag == "layout":
				var tags map[string]digest.Digest
				data, _ := e.Work.Document(file) // a damaged one is reported when an image in it is pushed
				_ = json.Unmarshal(data, &tags)
				for tag := range tags {
					names = append(names, repository+":"+tag)
				}
			case !strings.HasPrefix(tag, "sha256:"):
				names = append(names, repository+":"+tag)
			}
		}
	}
	slices.Sort(names)
	return names
}

// readStore reads the images that kk pushes, and those needed ones that it has and does not push.
func (e *evaluated) readStore(ctx context.Context, push push, from origins) *store.Store {
	images := &store.Store{Folder: e.Work}
	lenient := playbook.Text(push.settings, "download.images.policy") == "warn" || !e.program.hasFetchSwitch()
	for _, event := range push.events {
		for _, arch := range push.arches {
			image, hasArch := e.readImage(event.Path, arch)
			image.PushedAs = withoutLogin(event.Dest)
			if strings.HasSuffix(event.Dest, ":"+playbook.Unset) {
				image.PushedAs = strings.TrimSuffix(image.PushedAs, playbook.Unset) + ref.Parse(event.Path).Tag
				image.Fault = e.cannotPush()
			}
			if hasArch || !lenient {
				images.Images = append(images.Images, image)
			}
		}
	}
	images.Images = append(images.Images, e.unpushed(images)...)
	images.HashLayers(ctx)
	images.NamingAdvice = []string{
		words.Sprintf("kk pushes the images in download.images.manifests, for the arches in download.arch, and keeps their namespaces."),
		words.Sprintf("Add the image or the arch to those settings, or remove the setting that renames the image."),
	}
	for _, obstacle := range images.Obstacles(e.plan.Needs) {
		name := ref.Parse(obstacle.At)
		obstacle.Source = from.imageSource(e.originalOf(name, from), name.Tag)
		e.plan.Needs = append(e.plan.Needs, obstacle)
	}
	e.plan.Places = append(e.plan.Places, images)
	return images
}

// cannotPush is the fault of an image whose destination reads a variable that kk's Go code does not set.
func (e *evaluated) cannotPush() facts.Fault {
	if !e.program.isKnown() {
		return facts.Fault{State: facts.Unreadable, Cause: words.Sprintf("up to %s, kk stops when it pushes a name from registry.k8s.io that has no namespace; export it with zone: cn to be safe", latestKnown)}
	}
	return store.Damaged(words.Sprintf("this kk stops when it pushes a name from registry.k8s.io that has no namespace; export it with zone: cn, or from another mirror"))
}

func (e *evaluated) unpushed(pushed *store.Store) (images []store.Image) {
	stored := e.storedTags()
	for _, wanted := range e.plan.Needs {
		if wanted.Kind != need.Image || len(pushed.CopiesOf(wanted)) > 0 {
			continue
		}
		for _, name := range stored {
			if path.Base(name) != path.Base(wanted.At) {
				continue
			}
			if image, _ := e.readImage(name, wanted.Arch); !image.Fault.Any() && image.BuiltFor == wanted.Arch {
				images = append(images, image)
			}
		}
	}
	return images
}

// readImage follows a tag to the manifest for one arch. hasArch is false when the tag is for others only.
func (e *evaluated) readImage(written, arch string) (image store.Image, hasArch bool) {
	name := ref.Parse(written)
	image = store.Image{Name: name.String(), Arch: arch}
	folder := manifestsFolder(name)
	if !filepath.IsLocal(folder) {
		image.Fault = store.Damaged(words.Sprintf("its name leads out of the work folder"))
		return image, true
	}
	inFolder := func(sum digest.Digest) string { return path.Join(folder, sum.String()) }
	var manifest store.Manifest
	if !e.readTag(&image, folder, name.Reference(), &manifest) {
		return image, true
	}
	if len(manifest.Manifests) > 0 {
		i := slices.IndexFunc(manifest.Manifests, func(entry oci.Descriptor) bool {
			return entry.Platform != nil && entry.Platform.OS == "linux" && entry.Platform.Architecture == arch
		})
		if i < 0 {
			image.Fault = facts.Fault{State: facts.Absent, Cause: words.Sprintf("it is present only for other arches")}
			return image, false
		}
		sum := manifest.Manifests[i].Digest
		if manifest = (store.Manifest{}); !image.Decode(e.Work, inFolder, sum, &manifest) {
			return image, true
		}
	}
	image.ReadBlobs(e.Work, blobPath, manifest)
	return image, true
}

// readTag reads the manifest that a tag names, and reports whether it could.
func (e *evaluated) readTag(image *store.Image, folder, tag string, manifest *store.Manifest) bool {
	var tags map[string]digest.Digest
	name, into := path.Join(folder, "layout"), any(&tags)
	if !e.program.hasFetchSwitch() || strings.HasPrefix(tag, "sha256:") {
		name, into = path.Join(folder, tag), manifest
	}
	data, err := e.Work.Document(name)
	if err != nil {
		image.Spoil(name, files.FaultOf(err))
		return false
	}
	if err := json.Unmarshal(data, into); err != nil {
		image.Spoil(name, store.NotJSON(err))
		return false
	}
	if path.Base(name) == tag {
		return true
	}
	if tags[tag] == "" {
		image.Fault = facts.Fault{State: facts.Absent, Cause: words.Sprintf("%s does not have that tag", name)}
		return false
	}
	return image.Decode(e.Work, func(sum digest.Digest) string { return path.Join(folder, sum.String()) }, tags[tag], manifest)
}
