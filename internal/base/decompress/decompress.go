// Package decompress reads gzip, xz, bzip2, zstd and plain streams, with a limit on what comes out.
package decompress

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/gapready/gapready/internal/base/words"
)

// MaxWindow bounds the history that a stream may ask us to keep: what `zstd --ultra -22` uses, twice `xz -9`.
const MaxWindow = 128 << 20

// ErrTooLarge is the cause when a stream is past its limit.
const ErrTooLarge = words.Error("too large when decompressed")

// ErrXZFilter is the cause when an xz stream uses more than LZMA2, as `xz --x86` does.
const ErrXZFilter = words.Error("xz: unsupported filter count")

// NewReader decompresses r, whose format is told by its first bytes; an unknown one is read as it is.
// Reading more than limit bytes fails with ErrTooLarge. Closing it does not close r.
func NewReader(r io.Reader, limit int64) (io.ReadCloser, error) {
	stream, err := open(bufio.NewReaderSize(r, 64<<10))
	if err != nil {
		return nil, err
	}
	return &limited{ReadCloser: stream, limit: limit}, nil
}

// ReadAll returns all that NewReader would give.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	stream, err := NewReader(r, limit)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return io.ReadAll(stream)
}

// Extension returns the usual end of a file name for a stream that starts with head, or nothing if it is not compressed.
func Extension(head []byte) string {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return ".gz"
	case bytes.HasPrefix(head, []byte("\xfd7zXZ\x00")):
		return ".xz"
	case bytes.HasPrefix(head, []byte("BZh")):
		return ".bz2"
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		return ".zst"
	}
	return ""
}

func open(r *bufio.Reader) (io.ReadCloser, error) {
	head, err := r.Peek(64)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch Extension(head) {
	case ".gz":
		return gzip.NewReader(r)
	case ".xz":
		return openXZ(r, head)
	case ".bz2":
		return io.NopCloser(bzip2.NewReader(r)), nil
	case ".zst":
		stream, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxWindow))
		if err != nil {
			return nil, err
		}
		return stream.IOReadCloser(), nil
	}
	return io.NopCloser(r), nil
}

// xzFlagsAt is the place of the first block's flags, after the stream's header and the size of the block's.
const xzFlagsAt = 13

func openXZ(r io.Reader, head []byte) (io.ReadCloser, error) {
	if xzWindow(head) > MaxWindow {
		return nil, words.Errorf("%w: its xz dictionary is over %s", ErrTooLarge, words.Size(MaxWindow))
	}
	const furtherFilters = 0x03
	if len(head) > xzFlagsAt && head[xzFlagsAt]&furtherFilters != 0 {
		return nil, ErrXZFilter
	}
	raw := &tail{Reader: r}
	stream, err := xz.NewReader(bufio.NewReader(raw)) // it reads byte by byte
	return io.NopCloser(wholeXZ{stream, raw}), err
}

// xzWindow returns the dictionary size of the first block, which the xz library allocates unasked, or 0.
func xzWindow(head []byte) int64 {
	const lzma2 = "\x21\x01"
	if len(head) <= xzFlagsAt {
		return 0
	}
	rest := head[xzFlagsAt+1:]
	for _, sizePresent := range []byte{0x40, 0x80} {
		if head[xzFlagsAt]&sizePresent != 0 {
			_, width := binary.Uvarint(rest)
			rest = rest[max(width, 0):]
		}
	}
	rest, found := bytes.CutPrefix(rest, []byte(lzma2))
	if !found || len(rest) == 0 {
		return 0
	}
	size, _ := lzma.DecodeDictCap(rest[0]) // the library reports a bad code itself
	return size
}

// wholeXZ insists on the stream's footer. The library takes a cut between two blocks for the end.
type wholeXZ struct {
	io.Reader
	raw *tail
}

func (x wholeXZ) Read(p []byte) (int, error) {
	n, err := x.Reader.Read(p)
	if errors.Is(err, io.EOF) && string(x.raw.last[:]) != "YZ" {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// tail remembers the last two bytes read, but for padding with zeros.
type tail struct {
	io.Reader
	last [2]byte
}

func (t *tail) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	data := bytes.TrimRight(p[:n], "\x00")
	for _, c := range data[max(len(data)-2, 0):] {
		t.last = [2]byte{t.last[1], c}
	}
	return n, err
}

type limited struct {
	io.ReadCloser
	limit, total int64
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.ReadCloser.Read(p)
	l.total += int64(n)
	if l.total > l.limit {
		return 0, words.Errorf("%w: the limit is %s", ErrTooLarge, words.Size(l.limit))
	}
	return n, err
}
