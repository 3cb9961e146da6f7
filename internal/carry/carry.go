// Package carry is the ISO that comes back from a trip, and the means to put its content in place.
//
// The ISO has a list, ListFile; every file and image blob under its digest in blobs/sha256; and a package repository
// for each system in packages. Nothing in the list is ever used as a path on this machine.
package carry

import (
	"cmp"
	"context"
	_ "crypto/sha256" // for package digest
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

// Format is the version of the ISO's layout.
const Format = 1

// ListFile is at the top of the ISO, and tells it from a plain package repository.
const ListFile = "gapready-carried.json"

// MaxDocument bounds the list, and an image's manifest or config.
const MaxDocument = 16 << 20

// List says what the ISO holds.
type List struct {
	Format int `json:"format"`
	// Site is the digest of the site file that it was fetched for.
	Site digest.Digest `json:"site"`
	// Left names the gaps that fetch could not close.
	Left         []string     `json:"left,omitempty"`
	Items        []Item       `json:"items,omitempty"`
	Repositories []Repository `json:"repositories,omitempty"`
}

// Item is a file, or a container image for one arch.
type Item struct {
	need.Need
	// Content is the file itself, or the image's manifest.
	Content oci.Descriptor `json:"content"`
}

// Repository is the packages that the nodes of one system lack.
type Repository struct {
	ID     string `json:"id"`
	Series string `json:"series"`
	Arch   string `json:"arch"`
	// Folder is its path in the ISO.
	Folder string `json:"folder"`
}

// BlobPath is where the ISO has the content with a digest, which must be valid.
func BlobPath(sum digest.Digest) string {
	return path.Join("blobs", string(sum.Algorithm()), sum.Encoded())
}

// ISO is an open ISO from fetch.
type ISO struct {
	List
	Path  string
	Files *iso.Image
}

// Is reports whether the file at a path is an ISO from fetch, even one that was cut short.
func Is(name string) bool { return iso.Label(name) == Label }

// Label is the ISO's volume name.
const Label = "GAPREADY_CARRIED"

// Open reads the list. Verify reads the rest.
func Open(name string) (*ISO, error) {
	files, err := iso.Open(name)
	if err != nil {
		return nil, err
	}
	carried := &ISO{Path: name, Files: files}
	data, err := textfile.ReadRaw(files, ListFile, MaxDocument)
	if err == nil {
		err = json.Unmarshal(data, &carried.List)
	}
	switch {
	case carried.Format > Format:
		err = words.Errorf("it has format %d, and this gapready reads up to %d; use a newer one", carried.Format, Format)
	case err != nil:
		err = words.Errorf("its list is damaged: %w", words.Cause(err))
	case carried.Format < 1:
		err = words.Errorf("its list has no format")
	default:
		return carried, nil
	}
	files.Close()
	return nil, err
}

// Close closes the file.
func (c *ISO) Close() { c.Files.Close() }

// Find returns the carried content for a need, under the need's own name and place. A file must have the need's checksum.
func (c *ISO) Find(wanted need.Need) (item Item, found bool) {
	for _, item := range c.Items {
		if item.IsSameAs(wanted) && (wanted.Checksum == "" || c.hasChecksum(item.Content, digest.Digest(wanted.Checksum))) {
			return Item{wanted, item.Content}, true
		}
	}
	return Item{}, false
}

func (c *ISO) hasChecksum(content oci.Descriptor, checksum digest.Digest) bool {
	if checksum.Validate() != nil || checksum.Algorithm() == digest.SHA256 {
		return content.Digest == checksum
	}
	verifier := checksum.Verifier()
	return c.Copy(verifier, content) == nil && verifier.Verified()
}

// RepositoryFor returns the carried packages for a system, or nil.
func (c *ISO) RepositoryFor(system osdetect.Release) *Repository {
	for i, r := range c.Repositories {
		if r.ID == system.ID && r.Series == system.Series && r.Arch == system.Arch {
			return &c.Repositories[i]
		}
	}
	return nil
}

// ReadRepository returns the files of a repository, and its index.
func (c *ISO) ReadRepository(ctx context.Context, r Repository) (fs.FS, *facts.Repository, error) {
	files, err := fs.Sub(c.Files, r.Folder)
	if err != nil {
		return nil, nil, err
	}
	repository, err := repo.Read(ctx, files, r.Arch)
	return files, repository, err
}

// OpenBlob opens some content, and does not verify it.
func (c *ISO) OpenBlob(content oci.Descriptor) (fs.File, error) {
	if content.Digest.Validate() != nil || content.Digest.Algorithm() != digest.SHA256 {
		return nil, words.Errorf("it names %q, which is not a SHA-256 digest", words.Clip(string(content.Digest), 80))
	}
	return c.Files.Open(BlobPath(content.Digest))
}

// Copy writes some content, and fails at its end if that has the wrong size or digest.
func (c *ISO) Copy(to io.Writer, content oci.Descriptor) error {
	file, err := c.OpenBlob(content)
	if err != nil {
		return err
	}
	defer file.Close()
	verifier := content.Digest.Verifier()
	size, err := io.CopyBuffer(io.MultiWriter(to, verifier), file, make([]byte, 256<<10))
	if err == nil && (size != content.Size || !verifier.Verified()) {
		return words.Errorf("%s does not match its digest", BlobPath(content.Digest))
	}
	return err
}

// Manifest reads an image's manifest. Docker's format and OCI's agree on these fields.
func (c *ISO) Manifest(image Item) (manifest oci.Manifest, err error) {
	file, err := c.OpenBlob(image.Content)
	if err != nil {
		return manifest, err
	}
	defer file.Close()
	return manifest, json.NewDecoder(io.LimitReader(file, MaxDocument)).Decode(&manifest)
}

// Blobs returns all the content of an item. An image's manifest comes last, as a registry wants it.
func (c *ISO) Blobs(item Item) ([]oci.Descriptor, error) {
	if item.Kind != need.Image {
		return []oci.Descriptor{item.Content}, nil
	}
	manifest, err := c.Manifest(item)
	return append(manifest.Layers, manifest.Config, item.Content), err
}

// Verify compares every file, blob and package with its checksum. meter shows the progress.
func (c *ISO) Verify(ctx context.Context, meter func(title string, total int64) (add func(int64), finish func())) error {
	type content struct {
		digest digest.Digest
		size   int64
	}
	owners := map[content]Item{}
	var total int64
	for _, item := range c.Items {
		blobs, err := c.Blobs(item)
		if err != nil {
			return words.Errorf("%s is damaged: %w", item, err)
		}
		for _, blob := range blobs {
			if _, shared := owners[content{blob.Digest, blob.Size}]; !shared {
				owners[content{blob.Digest, blob.Size}] = item
				total += blob.Size
			}
		}
	}
	add, finish := meter(words.Sprintf("checking"), total)
	defer finish()
	errs := parallel.Map(parallel.Cores(), slices.Collect(maps.Keys(owners)), func(blob content) error {
		if err := c.Copy(counter{ctx, add}, oci.Descriptor{Digest: blob.digest, Size: blob.size}); err != nil {
			return words.Errorf("%s is damaged: %w", owners[blob], err)
		}
		return nil
	})
	return cmp.Or(ctx.Err(), cmp.Or(errs...), c.verifyPackages(ctx))
}

func (c *ISO) verifyPackages(ctx context.Context) error {
	for _, r := range c.Repositories {
		files, repository, err := c.ReadRepository(ctx, r)
		if err != nil {
			return words.Errorf("%s is damaged: %w", r.Folder, err)
		}
		wrong, err := repo.Verify(ctx, files, repository, nil)
		if damaged := slices.Concat(wrong, repository.Damaged); len(damaged) > 0 {
			return words.Errorf("%s is damaged", path.Join(r.Folder, damaged[0].Path))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// counter is a writer that only counts, and fails once its context has ended.
type counter struct {
	ctx context.Context
	add func(int64)
}

func (c counter) Write(data []byte) (int, error) {
	c.add(int64(len(data)))
	return len(data), c.ctx.Err()
}
