package pack

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/words"
	"github.com/gapready/gapready/iso"
)

// stride is how much is written before it is sent to the disk and hashed.
const stride = 4 << 20

// writeTo writes the image, reads it back, and returns once it is on the disk.
// Hashing and the disk both follow the writer, so that neither is waited for at the end.
func (c *contents) writeTo(ctx context.Context, file *os.File, progress func(string, int64, int64)) (size int64, sum string, err error) {
	stage := &meter{ctx: ctx, stage: "writing", report: progress, total: c.size}
	entries := make([]iso.Entry, len(c.entries))
	for i, entry := range c.entries {
		entry.Open = stage.watch(entry.Open, new(int64))
		entries[i] = entry
	}
	out := &strider{file: file, marks: make(chan int64, c.room()/stride+2)}
	var group errgroup.Group
	group.Go(func() (err error) {
		sum, err = hashBehind(ctx, file, out.marks)
		return err
	})
	err = iso.WriteEntries(out, entries, label)
	out.finish(err == nil)
	if err == nil {
		group.Go(file.Sync)
		err = c.verify(ctx, file.Name())
	}
	err = cmp.Or(err, group.Wait(), ctx.Err())
	return out.size, sum, err
}

// strider writes a file, and tells how far it has come after each stride.
type strider struct {
	file         *os.File
	marks        chan int64
	size, marked int64
}

func (s *strider) Write(data []byte) (int, error) {
	n, err := s.file.Write(data)
	if s.size += int64(n); s.size-s.marked >= stride {
		// Only a hint: Sync reports what goes wrong.
		_ = unix.SyncFileRange(int(s.file.Fd()), s.marked, s.size-s.marked, unix.SYNC_FILE_RANGE_WRITE)
		s.marked = s.size
		s.marks <- s.size
	}
	return n, err
}

func (s *strider) finish(complete bool) {
	if complete {
		s.marks <- s.size
	}
	close(s.marks)
}

// hashBehind hashes a file up to each mark in turn.
func hashBehind(ctx context.Context, file *os.File, marks <-chan int64) (string, error) {
	sum, buffer, done := sha256.New(), make([]byte, readBufferSize), int64(0)
	for mark := range marks {
		if _, err := io.CopyBuffer(sum, io.NewSectionReader(file, done, mark-done), buffer); err != nil || ctx.Err() != nil {
			return "", cmp.Or(err, ctx.Err())
		}
		done = mark
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// verify opens the image as check will, and compares each file with what its index was made from.
func (c *contents) verify(ctx context.Context, path string) error {
	image, err := iso.Open(path)
	if err != nil {
		return fmt.Errorf("it does not read back: %w", err)
	}
	defer image.Close()
	failures := make([]error, len(c.entries))
	inParallel(ctx, len(c.entries), func(i int, buffer *bufio.Reader) {
		name, crc := c.entries[i].Path, newCRC()
		file, err := image.Open(name)
		if err == nil {
			buffer.Reset(file)
			_, err = buffer.WriteTo(crc)
		}
		if err != nil {
			failures[i] = fmt.Errorf("%s does not read back: %w", name, words.Cause(err))
		} else if crc.Sum32() != c.crcs[i] {
			failures[i] = fmt.Errorf("%s does not read back as it was first read: its source changed, or a disk is failing", name)
		}
	})
	return cmp.Or(failures...)
}
