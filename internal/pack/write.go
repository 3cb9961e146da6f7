package pack

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/iso"
)

const (
	// stride is how much is written before it is sent to the disk and read back.
	stride = 4 << 20
	// lead is by how many strides the writer may be ahead of the readers.
	lead = 4
	// cached is how much of the image stays in the page cache. Reusing those pages is faster
	// than taking new ones, and leaves the node's own cache alone.
	cached = 8 * stride
)

// writeTo writes the image, reads it back, and returns once it is on the disk.
// The hash, the check and the disk all follow the writer, so that none is waited for at the end.
func (c *contents) writeTo(ctx context.Context, file *os.File, progress func(string, int64, int64)) (size int64, sum string, err error) {
	// Writing into reserved blocks is cheaper. Not every filesystem can reserve them, and the writes report a full disk.
	_ = unix.Fallocate(int(file.Fd()), 0, 0, c.room())
	// An image opens only at its full length.
	if err := file.Truncate(c.room()); err != nil {
		return 0, "", err
	}
	group, ctx := errgroup.WithContext(ctx)
	out := &strider{ctx: ctx, file: file, marks: [2]chan int64{make(chan int64, lead), make(chan int64, lead)}}
	group.Go(func() (err error) {
		sum, err = hashBehind(file, out.marks[0])
		return err
	})
	group.Go(func() error { return c.verifyBehind(file.Name(), out.marks[1]) })
	written := make(chan struct{})
	group.Go(func() error { return syncUntil(file, written) })
	group.Go(func() error {
		defer close(written)
		err := iso.WriteEntries(out, c.watched(&meter{ctx: ctx, stage: "writing", report: progress, total: c.size}), label)
		if err = out.finish(err); err != nil {
			return err
		}
		return file.Sync()
	})
	err = group.Wait()
	return out.size, sum, err
}

// syncUntil keeps emptying the disk's own cache, so that the last sync is short.
func syncUntil(file *os.File, written <-chan struct{}) error {
	for {
		select {
		case <-written:
			return nil
		case <-time.After(50 * time.Millisecond):
			if err := file.Sync(); err != nil {
				return err
			}
		}
	}
}

func (c *contents) watched(stage *meter) []iso.Entry {
	entries := make([]iso.Entry, len(c.entries))
	for i, entry := range c.entries {
		entry.Open = stage.watch(entry.Open, new(int64))
		entries[i] = entry
	}
	return entries
}

// complete is the mark that follows the last one of an image that was written whole.
const complete = -1

// strider writes a file, and tells two readers how far it has come after each stride.
type strider struct {
	ctx          context.Context
	file         *os.File
	marks        [2]chan int64
	size, marked int64
}

func (s *strider) Write(data []byte) (int, error) {
	n, err := s.file.Write(data)
	if s.size += int64(n); err != nil || s.size-s.marked < stride {
		return n, err
	}
	// These are only hints. Sync reports what goes wrong.
	_ = unix.SyncFileRange(int(s.file.Fd()), s.marked, s.size-s.marked, unix.SYNC_FILE_RANGE_WRITE)
	if s.size > cached {
		_ = unix.Fadvise(int(s.file.Fd()), 0, s.size-cached, unix.FADV_DONTNEED)
	}
	s.marked = s.size
	return n, s.mark(s.size)
}

func (s *strider) mark(at int64) error {
	for _, reader := range s.marks {
		select {
		case reader <- at:
		case <-s.ctx.Done():
		}
	}
	return s.ctx.Err()
}

// finish lets the readers go, after writing ended with err.
func (s *strider) finish(err error) error {
	defer close(s.marks[0])
	defer close(s.marks[1])
	if err == nil {
		err = s.file.Truncate(s.size)
	}
	if err != nil {
		return err
	}
	return cmp.Or(s.mark(s.size), s.mark(complete))
}

// hashBehind hashes a file up to each mark in turn.
func hashBehind(file *os.File, marks <-chan int64) (string, error) {
	sum, buffer, done := sha256.New(), make([]byte, readBufferSize), int64(0)
	for mark := range marks {
		n, err := io.CopyBuffer(sum, io.NewSectionReader(file, done, max(mark-done, 0)), buffer)
		if err != nil {
			return "", err
		}
		done += n
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// verifyBehind opens the image as check will, and compares each file, once it is written, with what was indexed.
func (c *contents) verifyBehind(path string, marks <-chan int64) (err error) {
	var image *iso.Image
	buffer, next, end := make([]byte, readBufferSize), 0, c.headRoom()
	for mark := range marks {
		// The second opening is of the image at its true length.
		if mark == complete || image == nil && mark >= end {
			if image, err = iso.Open(path); err != nil {
				return fmt.Errorf("it does not read back: %w", err)
			}
			defer image.Close()
		}
		for ; next < len(c.entries) && (mark == complete || end+roomFor(c.entries[next]) <= mark); next++ {
			end += roomFor(c.entries[next])
			if err := verify(image, c.entries[next].Path, c.crcs[next], buffer); err != nil {
				return err
			}
		}
	}
	return nil
}

func verify(image *iso.Image, name string, want uint32, buffer []byte) error {
	crc := newCRC()
	file, err := image.Open(name)
	if err == nil {
		_, err = io.CopyBuffer(crc, file, buffer)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s does not read back: %w", name, words.Cause(err))
	case crc.Sum32() != want:
		return fmt.Errorf("%s does not read back as it was first read: its source changed, or a disk is failing", name)
	}
	return nil
}
