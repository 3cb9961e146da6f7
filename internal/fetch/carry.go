package fetch

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/carry"
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/internal/fetch/source"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/site"
)

// questionsAtOnce is for the small requests that come before the downloads, which wait on latency and not on the line.
const questionsAtOnce = 12

// ErrGapsLeft is the cause when the site will still lack something.
const ErrGapsLeft = words.Error("some files or container images are still missing")

const errNoSource = words.Error("no source is known for it")

// Trip is what was done about the gaps of a site.
type Trip struct {
	// Systems has the packages, and Items the files and container images.
	Systems []*Outcome
	Items   []*Item
	// Written is zero if no ISO was written. Finished says that an earlier run had written all of it.
	Written  pack.Result
	Finished bool
	// Kept is the folder from which a rerun goes on, if there is one.
	Kept string
}

// Item is a file, or a container image for one arch.
type Item struct {
	need.Need
	// Address is where it comes from, without any password. Size is 0 if the server does not tell.
	Address string
	Size    int64
	// Err is why it was not brought.
	Err error

	// parts are its downloads, and content is the file itself or the image's manifest.
	parts   []download.Item
	content oci.Descriptor
}

// Left names what the site will still lack.
func (t *Trip) Left() (names []string) {
	for _, system := range t.Systems {
		if system.Err != nil || len(system.Failures) > 0 {
			release := system.System.Release
			names = append(names, words.Sprintf("the packages for %s %s (%s)", release.Name, release.Series, release.Arch))
		}
	}
	for _, item := range t.Items {
		if item.Err != nil {
			names = append(names, item.String())
		}
	}
	return names
}

// carrier is one run of Carry.
type carrier struct {
	Trip
	Options
	plans      []*plan
	folder     *download.Folder
	registries registries
	// blobs has the downloads that go into the ISO.
	blobs map[digest.Digest]download.File
}

// Carry downloads what a site lacks, and writes one ISO of it. It goes on after an item that fails, writes the rest,
// and then returns ErrGapsLeft. A rerun replaces that ISO.
func Carry(ctx context.Context, lacking *site.Site, options Options) (*Trip, error) {
	c := &carrier{Options: options, blobs: map[digest.Digest]download.File{}}
	c.registries = registries{options: options.Sources}
	defer c.registries.close()
	siteFile, err := json.Marshal(lacking)
	if err != nil {
		return &c.Trip, err
	}
	siteDigest := digest.FromBytes(siteFile)
	reader, err := source.NewReader(options.Sources)
	if err != nil {
		return &c.Trip, InputError{err}
	}
	defer reader.Close()
	if err := c.openFolder(ctx, siteDigest); err != nil {
		return &c.Trip, err
	}
	defer c.closeFolder()
	if c.Finished {
		return &c.Trip, nil
	}
	c.Kept = c.folder.Path
	c.locate(ctx, need.ToCarry(lacking.Gaps))
	c.choosePackages(ctx, reader, lacking)
	parallel.Each(questionsAtOnce, c.Items, func(item *Item) { c.measure(ctx, item) })
	err = ctx.Err()
	if err == nil && !c.DryRun {
		err = c.bring(ctx, siteDigest)
	}
	switch {
	case err != nil:
		return &c.Trip, err
	case len(c.Left()) > 0:
		return &c.Trip, ErrGapsLeft
	}
	c.Kept = ""
	return &c.Trip, nil
}

// openFolder first finds out whether the output's name is taken. A dry run keeps its manifests in a temporary folder.
func (c *carrier) openFolder(ctx context.Context, siteDigest digest.Digest) (err error) {
	path := c.Output + downloadsSuffix
	if c.DryRun {
		path, err = os.MkdirTemp("", "gapready-")
	} else {
		err = c.checkOutput(ctx, siteDigest)
	}
	if err == nil {
		c.folder, err = download.Open(path, c.Sources.Client)
	}
	return err
}

func (c *carrier) closeFolder() {
	if c.Kept == "" || c.DryRun {
		c.folder.Clear()
	}
	if c.folder.IsEmpty() {
		c.Kept = ""
	}
	c.folder.Close()
}

// checkOutput accepts a free name, or an ISO of an earlier run that left gaps or was for the same site file.
func (c *carrier) checkOutput(ctx context.Context, siteDigest digest.Digest) error {
	earlier, err := carry.Open(c.Output)
	if err != nil {
		return pack.CheckOutput(c.Output)
	}
	defer earlier.Close()
	switch {
	case len(earlier.Left) > 0:
	case earlier.Site != siteDigest:
		return pack.CheckOutput(c.Output)
	default:
		c.Finished = rootfs.IsFile(pack.ChecksumFile(c.Output)) && earlier.Verify(ctx, c.meter) == nil
	}
	return nil
}

func (c *carrier) meter(title string, total int64) (add func(int64), finish func()) {
	return counter(c.Progress, title, total), func() {}
}

// locate works out where each need comes from, and announces the hosts. It contacts none.
func (c *carrier) locate(ctx context.Context, needs []need.Need) {
	var addresses []string
	for _, wanted := range needs {
		item := &Item{Need: wanted, Err: errNoSource}
		switch {
		case wanted.Source.Address == "":
		case wanted.Kind == need.File:
			item.Err = c.locateFile(item)
		case wanted.Kind == need.Image:
			item.Err = c.locateImage(ctx, item)
		}
		if item.Err == nil {
			addresses = append(addresses, item.parts[0].Origins[0].Address)
		}
		c.Items = append(c.Items, item)
	}
	c.Sources.Contacts.Add(addresses...)
}

// sourceOf is the need's source, or its mirror in China.
func (c *carrier) sourceOf(wanted need.Need) need.Source {
	if c.Sources.Mirrors.China && wanted.Source.China != "" {
		return need.Source{Address: wanted.Source.China}
	}
	return wanted.Source
}

// measure finds out what must be downloaded for an item, and how large that is.
func (c *carrier) measure(ctx context.Context, item *Item) {
	switch {
	case item.Err != nil:
	case item.Kind == need.Image:
		item.Err = c.resolveImage(ctx, item)
	default:
		item.Err = c.measureFile(ctx, item)
	}
}

// transfer is one download, for a package or for a part of an item.
type transfer struct {
	size int64
	get  func(ctx context.Context, count func(bytes int64)) (download.File, error)
	done func(result)
}

// bring downloads everything, the largest first so that the downloads end together, and writes the ISO.
func (c *carrier) bring(ctx context.Context, siteDigest digest.Digest) error {
	transfers := slices.Concat(c.packageTransfers(), c.itemTransfers())
	slices.SortStableFunc(transfers, func(a, b transfer) int { return int(b.size - a.size) })
	total, held := c.sizes()
	disk, err := rootfs.DiskOf(filepath.Dir(c.Output))
	if err == nil {
		err = disk.CheckRoom(2*total-held, len(transfers))
	}
	if err != nil {
		return words.Errorf("cannot write %s: %w", c.Output, err)
	}
	count := counter(c.Progress, words.Sprintf("downloading"), total)
	results, err := getAll(ctx, download.AtOnce, transfers, func(ctx context.Context, t transfer) (download.File, error) { return t.get(ctx, count) })
	if err != nil {
		return err
	}
	for i, got := range results {
		transfers[i].done(got)
	}
	return c.write(ctx, siteDigest)
}

// sizes returns how many bytes are wanted in all, and how many of them earlier runs have left.
func (c *carrier) sizes() (total, held int64) {
	for _, p := range c.plans {
		total += p.DownloadSize()
		held += p.DownloadSize() - p.stillToDownload(c.folder)
	}
	counted := map[string]bool{}
	for _, item := range c.Items {
		for _, part := range item.parts {
			if item.Err == nil && !counted[part.Key()] {
				counted[part.Key()] = true
				size, _ := c.folder.Held(part)
				total, held = total+item.sizeOf(part), held+size
			}
		}
	}
	return total, held
}

// sizeOf is exact for an image's blob. For a file it is what the server has announced.
func (item *Item) sizeOf(part download.Item) int64 {
	if item.Kind == need.File {
		return item.Size
	}
	return part.Size
}

func (c *carrier) itemTransfers() (transfers []transfer) {
	for _, item := range c.Items {
		if item.Err != nil {
			continue
		}
		for _, part := range item.parts {
			get := func(ctx context.Context, count func(int64)) (download.File, error) {
				if item.Kind == need.File {
					return c.getFile(ctx, item, count)
				}
				return c.folder.Get(ctx, part, count)
			}
			transfers = append(transfers, transfer{item.sizeOf(part), get, func(got result) { c.record(item, got) }})
		}
	}
	return transfers
}

func (c *carrier) record(item *Item, got result) {
	if got.err != nil {
		item.Err = got.err
		return
	}
	sum := digest.NewDigestFromEncoded(digest.SHA256, got.SHA256)
	c.blobs[sum] = got.File
	if item.Kind == need.File {
		item.content = oci.Descriptor{MediaType: "application/octet-stream", Digest: sum, Size: got.Size}
		item.Size = got.Size
	}
}
