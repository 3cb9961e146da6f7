package images

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/need"
)

// maxDocument bounds a manifest or an image's config.
const maxDocument = 4 << 20

// maxNesting bounds how many lists may lead to a manifest.
const maxNesting = 4

// document is an image's manifest or a list of them, in OCI's format or Docker's, which agree on these fields.
type document struct {
	SchemaVersion int
	Manifests     []oci.Descriptor
	Config        oci.Descriptor
	Layers        []oci.Descriptor
}

// Find looks for a needed image in a repository, under a tag or digest. It follows a list to the manifest for the
// need's arch, and asks for each of that manifest's blobs. A need without an arch takes any.
func (c *Client) Find(ctx context.Context, wanted need.Need, repository, reference string) need.Gap {
	repo := c.Repository(repository)
	found, err := fetchDocument(ctx, repo, reference)
	if errors.Is(err, errdef.ErrNotFound) {
		return wanted.Missing(need.Absent, "")
	}
	for depth := 0; err == nil && len(found.Manifests) > 0 && depth < maxNesting; depth++ {
		entry, others := entryFor(found.Manifests, wanted.Arch)
		if entry == nil {
			return wrongArch(wanted, others)
		}
		if found, err = fetchDocument(ctx, repo, entry.Digest.String()); errors.Is(err, errdef.ErrNotFound) {
			return wanted.Missing(need.Damaged, words.Sprintf("the registry has the tag, but not the manifest for %s", wanted.Arch))
		}
	}
	switch {
	case err != nil:
		return unanswered(wanted, err)
	case found.SchemaVersion != 2 || found.Config.Digest == "":
		return wanted.Missing(need.Damaged, words.Sprintf("the registry has no manifest for it in a format that runtimes read"))
	}
	return findBlobs(ctx, wanted, repo, found)
}

func findBlobs(ctx context.Context, wanted need.Need, repo *remote.Repository, manifest document) need.Gap {
	blobGap := func(blob oci.Descriptor, err error) need.Gap {
		if errors.Is(err, errdef.ErrNotFound) {
			return wanted.Missing(need.Damaged, words.Sprintf("the registry is missing its blob %s", words.Clip(blob.Digest.String(), 19)))
		}
		return unanswered(wanted, err)
	}
	if manifest.Config.Size > maxDocument || manifest.Config.Digest.Validate() != nil {
		return unanswered(wanted, ErrNotRegistry)
	}
	config, err := content.FetchAll(ctx, repo.Blobs(), manifest.Config)
	if err != nil {
		return blobGap(manifest.Config, err)
	}
	var platform oci.Platform
	if json.Unmarshal(config, &platform) == nil && wanted.Arch != "" && platform.Architecture != "" && platform.Architecture != wanted.Arch {
		return wrongArch(wanted, []string{platform.Architecture})
	}
	for _, layer := range manifest.Layers {
		stored, err := repo.Blobs().Resolve(ctx, layer.Digest.String())
		if IsDenied(err) {
			// Object storage may have signed the redirect for GET only.
			stored, err = layer, startFetch(ctx, repo, layer)
		}
		if err != nil {
			return blobGap(layer, err)
		}
		if stored.Size != layer.Size {
			return wanted.Missing(need.Damaged, words.Sprintf("its blob %s has %d bytes in the registry, not %d",
				words.Clip(layer.Digest.String(), 19), stored.Size, layer.Size))
		}
	}
	return wanted.Found()
}

func startFetch(ctx context.Context, repo *remote.Repository, blob oci.Descriptor) error {
	body, err := repo.Blobs().Fetch(ctx, blob)
	if err != nil {
		return err
	}
	return body.Close()
}

func fetchDocument(ctx context.Context, repo *remote.Repository, reference string) (found document, err error) {
	descriptor, body, err := repo.FetchReference(ctx, reference)
	if err != nil {
		return found, err
	}
	defer body.Close()
	if descriptor.Size > maxDocument {
		return found, ErrNotRegistry
	}
	data, err := content.ReadAll(body, descriptor)
	if err != nil {
		return found, err
	}
	if json.Unmarshal(data, &found) != nil {
		return found, ErrNotRegistry
	}
	return found, nil
}

// entryFor returns the entry of a list that a Linux node of that arch pulls, or else the arches that the list has.
func entryFor(entries []oci.Descriptor, arch string) (entry *oci.Descriptor, others []string) {
	for i, candidate := range entries {
		if platform := candidate.Platform; platform != nil && platform.OS == "linux" {
			if arch == "" || platform.Architecture == arch {
				return &entries[i], nil
			}
			others = lists.AppendNew(others, platform.Architecture)
		}
	}
	if i := slices.IndexFunc(entries, func(candidate oci.Descriptor) bool { return candidate.Platform == nil }); i >= 0 {
		return &entries[i], nil
	}
	return nil, others
}

func wrongArch(wanted need.Need, others []string) need.Gap {
	gap := wanted.Missing(need.WrongArch, "")
	gap.Instead = others
	return gap
}

// unanswered is the gap of an image about which the registry gave no usable answer.
func unanswered(wanted need.Need, err error) need.Gap {
	if public, found := errors.AsType[*PublicError](err); found {
		return wanted.Missing(need.OnInternet, public.Error())
	}
	return wanted.Unchecked(need.Unreadable, Cause(err).Error())
}
