package fetch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/opencontainers/go-digest"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/carry"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/iso"
)

// write makes the ISO of all that has come. Packages that then fail their proof are left out of a second attempt.
func (c *carrier) write(ctx context.Context, siteDigest digest.Digest) error {
	list := carry.List{Format: carry.Format, Site: siteDigest}
	entries := c.listItems(&list)
	var packed []*plan
	for _, p := range c.plans {
		if p.Err != nil || len(p.Failures) > 0 {
			continue
		}
		repository, files, err := p.repository(ctx)
		if p.Err = err; err == nil {
			list.Repositories = append(list.Repositories, repository)
			entries = append(entries, files...)
			packed = append(packed, p)
		}
	}
	if len(entries) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	list.Left = c.Left()
	text, err := json.MarshalIndent(list, "", "  ")
	if err != nil {
		return err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil }
	entries = append(entries, iso.Entry{Path: carry.ListFile, Size: int64(len(text)), Open: open})
	if carry.Is(c.Output) { // checkOutput has found that it may be replaced
		os.Remove(pack.ChecksumFile(c.Output))
		os.Remove(c.Output)
	}
	approve := func(path string) error { return c.compareAgain(ctx, path, packed) }
	c.Written, err = pack.Write(ctx, entries, carry.Label, pack.Options{Output: c.Output, Approve: approve, Progress: c.Progress})
	if errors.Is(err, ErrNotProven) {
		return c.write(ctx, siteDigest)
	}
	return err
}

// listItems adds the items that have come to the list, and returns their blobs.
func (c *carrier) listItems(list *carry.List) (entries []iso.Entry) {
	added := map[digest.Digest]bool{}
	for _, item := range c.Items {
		if item.Err != nil {
			continue
		}
		list.Items = append(list.Items, carry.Item{Need: item.Need, Content: item.content})
		// The first part is the content itself, or the archive that it came in.
		sums := []digest.Digest{item.content.Digest}
		for _, part := range item.parts[1:] {
			sums = append(sums, digest.Digest(part.Checksum))
		}
		for _, sum := range sums {
			if !added[sum] {
				added[sum] = true
				entries = append(entries, iso.Entry{Path: carry.BlobPath(sum), Size: c.blobs[sum].Size, Open: c.blobs[sum].Open})
			}
		}
	}
	return entries
}

// compareAgain opens the finished ISO as fix will, and looks in it for everything that was brought.
func (c *carrier) compareAgain(ctx context.Context, path string, packed []*plan) error {
	written, err := carry.Open(path)
	if err != nil {
		return err
	}
	defer written.Close()
	if err := written.Verify(ctx, c.meter); err != nil {
		return err
	}
	for _, item := range c.Items {
		if _, found := written.Find(item.Need); item.Err == nil && !found {
			return words.Errorf("%s cannot be read after writing", item)
		}
	}
	for _, p := range packed {
		if err := p.proveCarried(ctx, written); err != nil {
			return err
		}
	}
	return nil
}
