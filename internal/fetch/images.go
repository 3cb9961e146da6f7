package fetch

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/carry"
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// manifest is an image's manifest or a list of them, in OCI's format or Docker's.
type manifest struct {
	MediaType string
	Manifests []oci.Descriptor
	Config    oci.Descriptor
	Layers    []oci.Descriptor
}

// locateImage makes the item's first part the manifest behind its tag. That is kept like any download,
// so a rerun asks for nothing twice, and gets the same image even if the tag has moved.
func (c *carrier) locateImage(ctx context.Context, item *Item) error {
	repository, err := c.repositoryOf(ctx, item)
	if err != nil {
		return err
	}
	name := repository.name
	item.Address = name.String()
	if repository.plainHTTP && name.Digest == "" && !c.Sources.AllowUnauthenticated {
		return errNothingVouches
	}
	origin := repository.origin("manifests", name.Reference())
	item.parts = []download.Item{{Checksum: name.Digest, Address: origin.Address, Limit: carry.MaxDocument, Origins: []download.Origin{origin}}}
	return nil
}

func (c *carrier) repositoryOf(ctx context.Context, item *Item) (repository, error) {
	address := c.sourceOf(item.Need).Address
	if !ref.Valid(address) {
		return repository{}, words.Errorf("its source is not the name of a container image")
	}
	return c.registries.repository(ctx, ref.Parse(address))
}

// resolveImage reads the manifests and the config, and lists the blobs of the item's arch as its parts.
func (c *carrier) resolveImage(ctx context.Context, item *Item) error {
	repository, err := c.repositoryOf(ctx, item)
	if err != nil {
		return err
	}
	tag := item.parts[0]
	if err = c.listBlobs(ctx, item, repository); err != nil && ctx.Err() == nil {
		c.folder.Forget(tag) // the tag may be mended before the next run
	}
	return err
}

func (c *carrier) listBlobs(ctx context.Context, item *Item, from repository) error {
	part := item.parts[0]
	var found manifest
	file, err := c.getDocument(ctx, part, &found)
	if err != nil {
		return err
	}
	if len(found.Manifests) > 0 {
		if strings.Contains(item.At, "@") {
			return words.Errorf("the nodes pull it by the digest of a list of several arches, which gapready cannot carry; name it by a tag")
		}
		chosen, err := forArch(found.Manifests, item.Arch)
		if err != nil {
			return err
		}
		part, found = from.part("manifests", chosen), manifest{}
		if file, err = c.getDocument(ctx, part, &found); err != nil {
			return err
		}
	}
	blobs := append(slices.Clone(found.Layers), found.Config)
	if slices.ContainsFunc(blobs, func(blob oci.Descriptor) bool { return !isValid(blob) }) {
		return words.Errorf("its manifest is damaged, or in a format from before 2016")
	}
	var platform oci.Platform
	if _, err := c.getDocument(ctx, from.part("blobs", found.Config), &platform); err != nil {
		return err
	}
	if platform.Architecture != item.Arch {
		return words.Errorf("the registry has it only for %s", platform.Architecture)
	}
	item.content = oci.Descriptor{MediaType: found.MediaType, Digest: digest.NewDigestFromEncoded(digest.SHA256, file.SHA256), Size: file.Size}
	if found.MediaType == "" {
		item.content.MediaType = oci.MediaTypeImageManifest
	}
	item.parts, item.Size = []download.Item{part}, file.Size
	for _, blob := range blobs {
		item.parts = append(item.parts, from.part("blobs", blob))
		item.Size += blob.Size
	}
	return nil
}

func isValid(blob oci.Descriptor) bool {
	return blob.Digest.Validate() == nil && blob.Digest.Algorithm() == digest.SHA256 && blob.Size >= 0 && blob.Size <= download.MaxSize
}

// forArch takes the Linux image of an arch. Of several variants it takes the plainest, which runs on every processor.
func forArch(manifests []oci.Descriptor, arch string) (oci.Descriptor, error) {
	var fitting []oci.Descriptor
	var others []string
	for _, entry := range manifests {
		switch platform := entry.Platform; {
		case platform == nil || platform.OS != "linux" || !isValid(entry):
		case platform.Architecture == arch:
			fitting = append(fitting, entry)
		default:
			others = lists.AppendNew(others, platform.Architecture)
		}
	}
	if len(fitting) == 0 {
		return oci.Descriptor{}, words.Errorf("the registry has it only for %s", words.Commas(others))
	}
	return slices.MinFunc(fitting, func(a, b oci.Descriptor) int { return strings.Compare(a.Platform.Variant, b.Platform.Variant) }), nil
}

func (c *carrier) getDocument(ctx context.Context, part download.Item, into any) (download.File, error) {
	file, err := c.folder.Get(ctx, part, func(int64) {})
	if err != nil {
		return file, err
	}
	err = readFile(file, func(content io.Reader) error {
		return json.NewDecoder(io.LimitReader(content, carry.MaxDocument)).Decode(into)
	})
	if err != nil {
		return file, words.Errorf("the server's answer is not an image manifest: %w", err)
	}
	return file, nil
}
