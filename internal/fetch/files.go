package fetch

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"path"

	"github.com/klauspost/compress/gzip"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock/files"
)

const errNothingVouches = words.Error("it has no checksum and comes over plain HTTP; use an https mirror, or pass --allow-unauthenticated")

func (c *carrier) locateFile(item *Item) error {
	from := c.sourceOf(item.Need)
	address := c.Sources.Mirrors.Redirect(from.Address)
	item.Address = web.Redact(address)
	parsed, err := web.Parse(address)
	if err != nil {
		return err
	}
	client := c.Sources.Client
	switch {
	case item.Checksum != "" || c.Sources.AllowUnauthenticated:
		client = client.ForChecksummed()
	case parsed.Scheme != "https":
		return errNothingVouches
	}
	part := download.Item{Address: address, Origins: []download.Origin{download.At(client, address)}}
	if from.Member == "" {
		part.Checksum = item.Checksum
	}
	item.parts = []download.Item{part}
	return nil
}

// measureFile leaves a failure to the download, which retries. Only a dry run reports it.
func (c *carrier) measureFile(ctx context.Context, item *Item) (err error) {
	size, finished := c.folder.Held(item.parts[0])
	if !finished {
		size, err = item.parts[0].Origins[0].Size(ctx)
	}
	item.Size = size
	if !c.DryRun {
		return nil
	}
	return err
}

// getFile downloads a file, takes it out of its archive if it comes in one, and examines it as check will.
func (c *carrier) getFile(ctx context.Context, item *Item, count func(bytes int64)) (download.File, error) {
	part := item.parts[0]
	file, err := c.folder.Get(ctx, part, count)
	if err != nil {
		return file, err
	}
	if name := c.sourceOf(item.Need).Member; name != "" {
		archive := file
		origin := download.Origin{Open: func() (io.ReadCloser, error) { return openMember(archive, name) }}
		member := download.Item{Checksum: item.Checksum, Address: archive.SHA256 + "/" + name, Origins: []download.Origin{origin}}
		file, err = c.folder.Get(ctx, member, func(int64) {})
	}
	if err == nil && item.Checksum == "" {
		err = readFile(file, func(content io.Reader) error {
			if gap := files.Examine(item.Need, content); gap.State != need.Present {
				return errors.New(gap.Detail)
			}
			return nil
		})
	}
	if _, isDisk := errors.AsType[*download.DiskError](err); err != nil && !isDisk && ctx.Err() == nil {
		c.folder.Forget(part)
	}
	return file, err
}

// openMember opens one file in a .tar.gz.
func openMember(archive download.File, name string) (io.ReadCloser, error) {
	file, err := archive.Open()
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(file)
	members := tar.NewReader(unzipped)
	for err == nil {
		var header *tar.Header
		if header, err = members.Next(); err == nil && header.Typeflag == tar.TypeReg && path.Clean(header.Name) == path.Clean(name) {
			return struct {
				io.Reader
				io.Closer
			}{members, file}, nil
		}
	}
	file.Close()
	if errors.Is(err, io.EOF) {
		return nil, words.Errorf("the archive does not hold %s", name)
	}
	return nil, words.Errorf("the archive is damaged: %w", err)
}
