package kubekey3

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"regexp"
	"strings"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/stock/files"
	"github.com/gapready/gapready/internal/stock/images/store"
)

const indexPath = "images/" + oci.ImageIndexFile

func blobPath(sum digest.Digest) string { return "images/blobs/sha256/" + sum.Encoded() }

// readStore reads kk's container images, an OCI layout with an entry for each image and arch. kk pushes them all.
func (c *cluster) readStore(ctx context.Context) *store.Store {
	images := &store.Store{Folder: c.Work, IndexPath: indexPath}
	c.listStored(images)
	images.HashLayers(ctx)
	images.NamingAdvice = []string{c.namingAdvice(images)}
	c.plan.Needs = append(c.plan.Needs, images.Obstacles(c.plan.Needs)...)
	c.plan.Places = append(c.plan.Places, images)
	return images
}

func (c *cluster) listStored(images *store.Store) {
	data, err := c.Work.Document(indexPath)
	if errors.Is(err, fs.ErrNotExist) && len(c.Work.Glob("images/blobs/sha256/*")) == 0 {
		return
	}
	if err != nil {
		images.IndexFault = files.FaultOf(err)
		return
	}
	var index store.Manifest
	if err := json.Unmarshal(data, &index); err != nil {
		images.IndexFault = store.NotJSON(err)
		return
	}
	for _, entry := range index.Manifests {
		written := entry.Annotations[oci.AnnotationRefName]
		host, name, arch, understood := c.parseEntryName(written)
		if !understood {
			images.IndexFault = store.Damaged(words.Sprintf("this kk cannot read the name %q in it, so another release may have exported it", words.Clip(written, 200)))
			return
		}
		image := store.Image{Name: host + "/" + name, PushedAs: c.pushedAs(name), Arch: arch}
		var manifest store.Manifest
		if image.Decode(c.Work, blobPath, entry.Digest, &manifest) {
			image.ReadBlobs(c.Work, blobPath, manifest)
		}
		if strings.Contains(entry.MediaType+manifest.Config.MediaType, "vnd.docker.") && !image.Fault.Any() {
			image.Fault = store.Damaged(words.Sprintf("it is stored in Docker's format, and this kk can push only OCI's"))
		}
		images.Images = append(images.Images, image)
	}
}

var entryNamePattern = regexp.MustCompile(`^([^/]+)/(.+/.+:.+)-(amd64|arm64|arm|386|ppc64le|s390x|loong64|riscv64|mips64le)(-v\d+)?$`)

// parseEntryName takes HOST/NAMESPACE/NAME:TAG-ARCH[-VARIANT], or before 3.1.2 NAMESPACE:NAME:TAG-ARCH.
// The name that it returns is NAMESPACE/NAME:TAG.
func (c *cluster) parseEntryName(written string) (host, name, arch string, understood bool) {
	if c.releaseIsBefore("v3.1.2") {
		if strings.Count(written, ":") != 2 || strings.Contains(written, "/") {
			return "", "", "", false
		}
		written = "docker.io/" + strings.Replace(written, ":", "/", 1)
	}
	parts := entryNamePattern.FindStringSubmatch(written)
	if parts == nil {
		return "", "", "", false
	}
	return parts[1], parts[2], parts[3], true
}
