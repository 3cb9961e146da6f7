package download

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"math"
	"os"
	"strings"
	"syscall"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/repo"
)

// ErrChecksum is the cause when a server sends other content than the item's checksum describes.
const ErrChecksum = words.Error("the download does not match its checksum")

// An unfinished download has partSuffix. Beside one without a checksum, the file with versionSuffix has the server's
// ETag or date, which must still hold when the rest is asked for.
const (
	partSuffix    = ".part"
	versionSuffix = ".version"
)

// MaxSize is that of the largest file that an ISO can hold.
const MaxSize = math.MaxUint32

const bufferSize = 256 << 10

// part is an unfinished download.
type part struct {
	item  Item
	file  *os.File
	count func(bytes int64)
	// hash is of the size bytes that the file has. furthest is the largest that size has been.
	hash           hash.Hash
	size, furthest int64
	version        string
}

func openPart(path string, item Item, count func(bytes int64)) (*part, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o644)
	if err != nil {
		return nil, err
	}
	p := &part{item: item, file: file, count: count, hash: sha256.New()}
	if p.size, err = io.Copy(p.hash, file); err != nil {
		file.Close()
		return nil, err
	}
	p.furthest = p.size
	count(p.size)
	version, _ := os.ReadFile(path + versionSuffix) // without it the download starts again
	p.version = string(version)
	return p, nil
}

// close leaves no empty file behind.
func (p *part) close() {
	p.file.Close()
	if p.size == 0 {
		os.Remove(p.file.Name())
		os.Remove(p.file.Name() + versionSuffix)
	}
}

func (p *part) finish(path string) error {
	if p.item.Checksum == "" { // nothing would reveal the damage from a power cut
		if err := p.file.Sync(); err != nil {
			return err
		}
	}
	if err := cmp.Or(p.file.Close(), os.Rename(p.file.Name(), path)); err != nil {
		return err
	}
	os.Remove(p.file.Name() + versionSuffix)
	return nil
}

func (p *part) sha256() string { return hex.EncodeToString(p.hash.Sum(nil)) }

// isComplete is for a run that was killed just after the last byte.
func (p *part) isComplete() bool {
	return p.size > 0 && p.item.Checksum != "" && matches(p.file.Name(), p.sha256(), p.item.Checksum)
}

// fill adds the rest from one origin. If the result is wrong, the fault may be in the start, so it tries once more from byte 0.
func (p *part) fill(ctx context.Context, origin Origin) error {
	resumes := p.size > 0
	err := p.appendRest(ctx, origin)
	if resumes && (errors.Is(err, ErrChecksum) || errors.Is(err, errBadRange)) {
		if err := p.empty(); err != nil {
			return err
		}
		err = p.appendRest(ctx, origin)
	}
	return err
}

func (p *part) appendRest(ctx context.Context, origin Origin) error {
	from := position{offset: p.size, version: p.version}
	if p.item.Checksum == "" && p.version == "" {
		from = position{}
	}
	body, start, err := origin.open(ctx, from)
	if err != nil {
		return err
	}
	defer body.Close()
	if start.offset == 0 {
		if err := p.restart(start.version); err != nil {
			return err
		}
	}
	limit := cmp.Or(p.item.Size, p.item.Limit, MaxSize)
	if _, err := io.CopyBuffer(p, io.LimitReader(body, limit-p.size+1), make([]byte, bufferSize)); err != nil {
		return err
	}
	switch {
	case p.size > limit && p.item.Size == 0:
		return cmp.Or(p.empty(), words.Errorf("it is larger than %s", words.Size(limit)))
	case !matches(p.file.Name(), p.sha256(), p.item.Checksum):
		return cmp.Or(p.empty(), error(ErrChecksum))
	}
	return nil
}

func (p *part) restart(version string) error {
	if err := p.empty(); err != nil || p.item.Checksum != "" {
		return err
	}
	p.version = version
	return os.WriteFile(p.file.Name()+versionSuffix, []byte(version), 0o644)
}

func (p *part) empty() error {
	if p.size == 0 { // ext4 writes a file out at once if it was ever truncated
		return nil
	}
	p.count(-p.size)
	p.size = 0
	p.hash.Reset()
	return p.file.Truncate(0)
}

func (p *part) Write(data []byte) (int, error) {
	n, err := p.file.WriteAt(data, p.size)
	p.hash.Write(data[:n])
	p.size += int64(n)
	p.furthest = max(p.furthest, p.size)
	p.count(int64(n))
	return n, err
}

// verified describes a finished download, if it still matches the item's checksum.
func verified(path string, item Item) (File, error) {
	file, err := rootfs.Open(path)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	sum := sha256.New()
	size, err := io.Copy(sum, file)
	found := File{Path: path, Size: size, SHA256: hex.EncodeToString(sum.Sum(nil))}
	if err == nil && !matches(path, found.SHA256, item.Checksum) {
		err = ErrChecksum
	}
	return found, err
}

// matches compares a file, whose SHA-256 is known, with a checksum of any kind. An empty checksum accepts anything.
func matches(path, sha256Sum, checksum string) bool {
	if want, isSHA256 := strings.CutPrefix(checksum, "sha256:"); isSHA256 || checksum == "" {
		return checksum == "" || strings.EqualFold(want, sha256Sum)
	}
	file, err := rootfs.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return repo.Check(file, checksum, func(io.Reader) error { return nil }) == nil
}
