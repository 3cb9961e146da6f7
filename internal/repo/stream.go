package repo

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"io"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

const errChecksum = words.Error("does not match its checksum")

func newHash(name string) (hash.Hash, error) {
	switch strings.ToLower(name) {
	case "sha256":
		return sha256.New(), nil
	case "sha", "sha1":
		return sha1.New(), nil
	case "md5":
		return md5.New(), nil
	case "sha224":
		return sha256.New224(), nil
	case "sha384":
		return sha512.New384(), nil
	case "sha512":
		return sha512.New(), nil
	}
	return nil, words.Errorf("its checksum is of the unknown type %.20q", name)
}

// checked lets use read as much of r as it wants, and compares all of r with a checksum such as "sha256:1f…", if there is one.
func checked(r io.Reader, checksum string, use func(io.Reader) error) error {
	if checksum == "" {
		return use(r)
	}
	name, want, _ := strings.Cut(checksum, ":")
	sum, err := newHash(name)
	if err != nil {
		return err
	}
	r = io.TeeReader(r, sum)
	useErr := use(r)
	if err := discard(r); err != nil {
		return err
	}
	if !strings.EqualFold(hex.EncodeToString(sum.Sum(nil)), want) {
		return errChecksum
	}
	return useErr
}

func discard(r io.Reader) error {
	_, err := io.Copy(io.Discard, r)
	return err
}

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

// aheadReader reads its source on another goroutine.
type aheadReader struct {
	full, free      chan []byte
	stop            chan struct{}
	current, unread []byte
	// err is set before full is closed.
	err error
}

func readAhead(source io.Reader) *aheadReader {
	const buffers = 8
	a := &aheadReader{full: make(chan []byte, buffers), free: make(chan []byte, buffers), stop: make(chan struct{})}
	for range buffers {
		a.free <- nil // allocated when first needed, since most indexes are small
	}
	go func() {
		defer close(a.full)
		for a.err == nil {
			select {
			case <-a.stop:
				return
			case buffer := <-a.free:
				a.full <- a.fill(buffer, source)
			}
		}
	}()
	return a
}

// fill is not io.ReadFull, which would make a stream that ends look like one that is cut short.
func (a *aheadReader) fill(buffer []byte, source io.Reader) []byte {
	const size = 256 << 10
	if buffer == nil {
		buffer = make([]byte, size)
	}
	filled := 0
	for filled < size && a.err == nil {
		var n int
		n, a.err = source.Read(buffer[filled:size])
		filled += n
	}
	return buffer[:filled]
}

func (a *aheadReader) Read(p []byte) (int, error) {
	for len(a.unread) == 0 {
		if a.current != nil {
			a.free <- a.current
		}
		var open bool
		a.current, open = <-a.full
		if !open {
			return 0, a.err
		}
		a.unread = a.current
	}
	n := copy(p, a.unread)
	a.unread = a.unread[n:]
	return n, nil
}

// Close returns once the source is no longer being read.
func (a *aheadReader) Close() {
	close(a.stop)
	for open := true; open; {
		_, open = <-a.full
	}
}

// CheckSum compares data with a checksum as an index gives it, such as "sha256:1f…".
func CheckSum(data []byte, checksum string) error {
	return checked(bytes.NewReader(data), checksum, discard)
}
