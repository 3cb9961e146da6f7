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
	c := &contents{}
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
	c.entries, c.crcs, c.size = append(c.entries, entry), append(c.crcs, crc), c.size+entry.Size
}

// room is a little more than the image will take.
func (c *contents) room() int64 {
	room := c.headRoom()
	for _, entry := range c.entries {
		room += roomFor(entry)
	}
	return room
}

// headRoom is more than all but the files will take. A file's record has at most 255 bytes, and never spans two sectors.
func (c *contents) headRoom() int64 { return 512<<10 + 300*int64(len(c.entries)) }

// roomFor is a file's size in whole sectors.
func roomFor(entry iso.Entry) int64 { return (entry.Size + 2047) &^ 2047 }

func openBytes(data []byte) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
}
