package pack

import (
	"bytes"
	"io"
	"time"

	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

// label is what genisoimage, and so KubeKey, calls an image.
const label = "CDROM"

// contents is everything in a new image. The layout is flat: the packages lie at the top, beside their index.
type contents struct {
	label   string
	entries []iso.Entry
	// crcs are the entries' checksums, from when they were first read.
	crcs []uint32
	size int64
}

func newContents(family osdetect.Family, members []*member, kept carried, now time.Time) *contents {
	nameFiles(members)
	index := yumIndex
	if family == osdetect.Debian {
		index = aptIndex
	}
	c := &contents{label: label}
	for _, d := range index(members, kept, now) {
		crc := newCRC()
		crc.Write(d.data)
		c.add(iso.Entry{Path: d.name, Size: int64(len(d.data)), Open: openBytes(d.data)}, crc.Sum32())
	}
	for _, m := range members {
		c.add(iso.Entry{Path: m.file, Size: m.size, Open: m.open}, m.crc)
	}
	return c
}

func (c *contents) add(entry iso.Entry, crc uint32) {
	c.entries = append(c.entries, entry)
	c.crcs = append(c.crcs, crc)
	c.size += entry.Size
}

// room is a little more than the image will take.
func (c *contents) room() int64 {
	const (
		descriptors = 512 << 10
		// perFile covers a directory record, and the padding of the file's last sector.
		perFile = 300 + 2048
	)
	return descriptors + c.size + perFile*int64(len(c.entries))
}

func openBytes(data []byte) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
}
