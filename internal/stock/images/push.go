package images

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

const dockerListType = "application/vnd.docker.distribution.manifest.list.v2+json"

// WithDockerLogin adds the login that `docker login` has saved for a host, unless access has a user already.
func WithDockerLogin(ctx context.Context, host string, access installer.Access) (installer.Access, error) {
	if access.User != "" {
		return access, nil
	}
	logins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	var login auth.Credential
	if err == nil {
		login, err = logins.Get(ctx, credentials.ServerAddressFromRegistry(host))
	}
	if err != nil { // the cause may quote the password
		return access, words.Errorf("cannot read the login for %s from Docker's config.json; fix that file, or set DOCKER_CONFIG to another folder", host)
	}
	access.User, access.Password = login.Username, secret.Text(login.Password)
	return access, nil
}

// Upload is a container image for one arch.
type Upload struct {
	Arch string
	// Blobs are its layers, its config and last its manifest.
	Blobs []oci.Descriptor
	Open  func(oci.Descriptor) (io.ReadCloser, error)
}

// Push adds arches of an image to a registry of the site. It keeps every arch that the tag has, and replaces none.
func Push(ctx context.Context, registry installer.Registry, name ref.Ref, uploads []Upload) (err error) {
	if registry.Push.User == "" && registry.Pull.User == "" {
		if registry.Push, err = WithDockerLogin(ctx, registry.Host, registry.Pull); err != nil {
			return err
		}
	}
	client, err := oneRegistry{Registry: registry}.connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	return Cause(pushTag(ctx, client.Repository(registry.Repository(name)), name, uploads))
}

func pushTag(ctx context.Context, repo *remote.Repository, name ref.Ref, uploads []Upload) error {
	entries, err := archesOf(ctx, repo, name.Reference(), uploads)
	if err != nil {
		return err
	}
	before := len(entries)
	for _, upload := range uploads {
		manifest := upload.Blobs[len(upload.Blobs)-1]
		there, _ := entryFor(entries, upload.Arch)
		if there != nil && there.Digest != manifest.Digest {
			return words.Errorf("the tag has another image for %s, which gapready does not replace; delete the tag first", upload.Arch)
		}
		for _, blob := range upload.Blobs {
			if err := pushIfAbsent(ctx, repo, blob, upload.Open); err != nil {
				return err
			}
		}
		if there == nil {
			manifest.Platform = &oci.Platform{OS: "linux", Architecture: upload.Arch}
			entries = append(entries, manifest)
		}
	}
	switch {
	case len(entries) == before || name.Digest != "":
		return nil
	case len(entries) == 1:
		return repo.Tag(ctx, entries[0], name.Tag)
	}
	list := oci.Index{MediaType: dockerListType, Manifests: entries}
	list.SchemaVersion = 2
	if slices.ContainsFunc(entries, func(entry oci.Descriptor) bool { return !strings.Contains(entry.MediaType, "vnd.docker.") }) {
		list.MediaType = oci.MediaTypeImageIndex
	}
	data, err := json.Marshal(list)
	if err != nil {
		return err
	}
	return repo.PushReference(ctx, content.NewDescriptorFromBytes(list.MediaType, data), bytes.NewReader(data), name.Tag)
}

// archesOf returns the manifests behind a tag, each with its platform. There are none if the registry lacks the tag.
func archesOf(ctx context.Context, repo *remote.Repository, reference string, uploads []Upload) ([]oci.Descriptor, error) {
	descriptor, err := repo.Resolve(ctx, reference)
	if errors.Is(err, errdef.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	found, err := fetchDocument(ctx, repo, descriptor.Digest.String())
	if err != nil || len(found.Manifests) > 0 {
		return found.Manifests, err
	}
	if found.Config.Size > maxDocument {
		return nil, ErrNotRegistry
	}
	for _, upload := range uploads { // the registry may have lost the config, which names the arch
		if slices.ContainsFunc(upload.Blobs, func(blob oci.Descriptor) bool { return blob.Digest == found.Config.Digest }) {
			descriptor.Platform = &oci.Platform{OS: "linux", Architecture: upload.Arch}
			return []oci.Descriptor{descriptor}, nil
		}
	}
	config, err := content.FetchAll(ctx, repo.Blobs(), found.Config)
	if errors.Is(err, errdef.ErrNotFound) {
		return nil, words.Errorf("the tag has another image, which is damaged and which gapready does not replace; delete the tag first")
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(config, &descriptor.Platform)
	return []oci.Descriptor{descriptor}, err
}

func pushIfAbsent(ctx context.Context, repo *remote.Repository, blob oci.Descriptor, open func(oci.Descriptor) (io.ReadCloser, error)) error {
	if exists, err := repo.Exists(ctx, blob); exists || err != nil {
		return err
	}
	file, err := open(blob)
	if err != nil {
		return err
	}
	defer file.Close()
	return repo.Push(ctx, blob, file)
}
