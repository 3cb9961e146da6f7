package pack

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/iso"
)

// writeTo writes the image, and reads it back.
func (c *contents) writeTo(ctx context.Context, file *os.File, progress Progress) (written, error) {
	stage := &meter{ctx: ctx, stage: "writing", report: progress, total: c.size}
	entries := slices.Clone(c.entries)
	for i := range entries {
		entries[i].Open = stage.watch(entries[i].Open, new(int64))
	}
	sum := sha256.New()
	if err := iso.WriteEntries(io.MultiWriter(&flushing{file: file}, sum), entries, c.label); err != nil {
		return written{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return written{}, err
	}
	return written{size: info.Size(), sha256: hex.EncodeToString(sum.Sum(nil))}, c.verify(ctx, file.Name())
}

// flushing has the disk start on a file while it is still being written, so that the final sync has little left to do.
type flushing struct {
	file             *os.File
	written, flushed int64
}

func (f *flushing) Write(data []byte) (int, error) {
	const stretch = 8 << 20
	n, err := f.file.Write(data)
	if f.written += int64(n); f.written-f.flushed >= stretch {
		_ = unix.SyncFileRange(int(f.file.Fd()), f.flushed, f.written-f.flushed, unix.SYNC_FILE_RANGE_WRITE) // only a hint
		f.flushed = f.written
	}
	return n, err
}

// written describes an image on the disk.
type written struct {
	size   int64
	sha256 string
}

// verify opens the image as check will, and compares each file with what was indexed.
func (c *contents) verify(ctx context.Context, path string) error {
	image, err := iso.Open(path)
	if err != nil {
		return words.Errorf("it cannot be read after writing: %w", err)
	}
	defer image.Close()
	buffer := make([]byte, readBufferSize)
	for i, entry := range c.entries[:len(c.crcs)] {
		if err := ctx.Err(); err != nil {
			return err
		}
		crc, err := crcOf(image, entry.Path, buffer)
		if err != nil {
			return words.Errorf("%s cannot be read after writing: %w", entry.Path, words.Cause(err))
		}
		if crc != c.crcs[i] {
			return words.Errorf("the copy of %s differs from the original: its source changed, or a disk is failing", entry.Path)
		}
	}
	return nil
}

func crcOf(image *iso.Image, name string, buffer []byte) (uint32, error) {
	file, err := image.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	crc := newCRC()
	_, err = io.CopyBuffer(crc, file, buffer)
	return crc.Sum32(), err
}
