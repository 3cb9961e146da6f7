// Package download brings files over a bad link. It resumes within a file, prefers the mirrors that answer,
// and keeps what it has in a folder, so that a run that was killed can go on.
package download

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
)

// AtOnce is enough downloads to fill a line, and few enough for a mirror that limits its clients.
const AtOnce = 6

// filePrefix starts the name of every file that Clear removes.
const filePrefix = "gapready-"

// Item is one file to download.
type Item struct {
	// Checksum is as "sha256:HEX". Without one, Address tells the item from others.
	Checksum, Address string
	// Size is 0 if it is not known. No more than Size bytes are accepted, or else no more than Limit.
	Size, Limit int64
	// Origins are mirrors of each other.
	Origins []Origin
}

// Key is the same for items of the same content.
func (i Item) Key() string { return cmp.Or(i.Checksum, i.Address) }

// File is an item that is complete and verified.
type File struct {
	Path string
	Size int64
	// SHA256 is in hex digits.
	SHA256 string
}

// Open opens the file for reading.
func (f File) Open() (io.ReadCloser, error) { return rootfs.Open(f.Path) }

// DiskError is a failure to write in the folder. No further download can succeed after it.
type DiskError struct {
	Folder string
	Err    error
}

func (e *DiskError) Error() string { return words.Sprintf("cannot write in %s: %v", e.Folder, e.Err) }

func (e *DiskError) Unwrap() error { return e.Err }

// Folder holds finished and unfinished downloads. It may be used by several goroutines at once.
type Folder struct {
	Path   string
	client *web.Client
	hosts  hosts
	lock   *os.File
	// slots has a *slot for each item's path.
	slots sync.Map
}

// Open makes the folder if it is absent, and locks it against other runs. The client sets how often and when to retry.
func Open(path string, client *web.Client) (*Folder, error) {
	if err := os.Mkdir(path, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, words.Errorf("cannot write %s: %w", path, words.Cause(err))
	}
	lock, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, words.Errorf("cannot write %s: %w", path, words.Cause(err))
	}
	if errors.Is(unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		lock.Close()
		return nil, words.Errorf("another gapready is downloading to %s", path)
	}
	return &Folder{Path: path, client: client, lock: lock}, nil
}

// Close unlocks the folder, and removes it if it is empty.
func (f *Folder) Close() {
	os.Remove(f.Path)
	f.lock.Close()
}

// Clear removes the downloads, and leaves any other file.
func (f *Folder) Clear() {
	entries, _ := os.ReadDir(f.Path) // what cannot be listed stays
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), filePrefix) {
			os.Remove(filepath.Join(f.Path, entry.Name()))
		}
	}
}

// IsEmpty says that a rerun would have nothing to go on from.
func (f *Folder) IsEmpty() bool {
	entries, _ := os.ReadDir(f.Path) // what cannot be listed is of no use
	return len(entries) == 0
}

// path is a hash, so that no name from a server or a site file has a say in it.
func (f *Folder) path(item Item) string {
	sum := sha256.Sum256([]byte(item.Key()))
	return filepath.Join(f.Path, filePrefix+hex.EncodeToString(sum[:16]))
}

// Held returns how many bytes of an item earlier runs have left, and whether they are all of it. It verifies nothing.
func (f *Folder) Held(item Item) (size int64, finished bool) {
	if info, err := os.Stat(f.path(item)); err == nil {
		return info.Size(), true
	}
	if info, err := os.Stat(f.path(item) + partSuffix); err == nil {
		return info.Size(), false
	}
	return 0, false
}

// Forget removes a finished item whose content has proved to be wrong, so that the next run downloads it again.
func (f *Folder) Forget(item Item) { os.Remove(f.path(item)) }

// Get returns an item, and downloads only what the folder lacks of it. count is told of each byte that is added or thrown away.
func (f *Folder) Get(ctx context.Context, item Item, count func(bytes int64)) (File, error) {
	stored, _ := f.slots.LoadOrStore(f.path(item), &slot{})
	slot := stored.(*slot)
	slot.Lock()
	defer slot.Unlock()
	var err error
	if slot.file.Path == "" {
		slot.file, err = f.get(ctx, item, count)
	}
	return slot.file, err
}

// slot makes those who want the same item wait for each other. After a failure the next one tries its own origins.
type slot struct {
	sync.Mutex
	file File
}

func (f *Folder) get(ctx context.Context, item Item, count func(bytes int64)) (File, error) {
	if err := ctx.Err(); err != nil {
		return File{}, err
	}
	path := f.path(item)
	if file, err := verified(path, item); err == nil {
		count(file.Size)
		return file, nil
	}
	p, err := openPart(path+partSuffix, item, count)
	if err == nil {
		defer p.close()
		err = f.complete(ctx, p)
	}
	if err == nil {
		err = p.finish(path)
	}
	if diskErr, isDisk := errors.AsType[*fs.PathError](err); isDisk && filepath.Dir(diskErr.Path) == filepath.Clean(f.Path) {
		return File{}, &DiskError{f.Path, diskErr.Err}
	}
	if err != nil {
		return File{}, err
	}
	return File{Path: path, Size: p.size, SHA256: p.sha256()}, nil
}

// complete tries each origin in turn, and starts again with those whose failure may be temporary.
// An attempt that gets further than any before it is not counted.
func (f *Folder) complete(ctx context.Context, p *part) error {
	if p.isComplete() {
		return nil
	}
	origins := p.item.Origins
	for attempt := 1; ; attempt++ {
		reached := p.furthest
		retry, err := f.tryEach(ctx, p, origins)
		switch {
		case err == nil, len(retry) == 0:
			return cmp.Or(ctx.Err(), err)
		case p.furthest > reached:
			attempt = 0
		case !f.client.WaitToRetry(ctx, attempt, err):
			f.hosts.gaveUp(retry, err)
			return cmp.Or(ctx.Err(), err)
		}
		origins = retry
	}
}

// tryEach returns the origins that are worth another attempt. If there are any, the error is that of one of them.
func (f *Folder) tryEach(ctx context.Context, p *part, origins []Origin) (retry []Origin, err error) {
	var temporary, lasting error
	for _, origin := range f.hosts.bestFirst(origins) {
		if cause := f.hosts.whyDropped(origin); cause != nil {
			lasting = cmp.Or(lasting, cause)
			continue
		}
		reached := p.furthest
		err := p.fill(ctx, origin)
		f.hosts.record(origin, p.furthest > reached || !web.Temporary(err))
		_, isDisk := errors.AsType[*fs.PathError](err)
		switch {
		case err == nil:
			return nil, nil
		case isDisk, ctx.Err() != nil:
			return nil, err
		case web.Temporary(err):
			retry = append(retry, origin)
			temporary = cmp.Or(temporary, err)
		default:
			lasting = cmp.Or(lasting, err)
		}
	}
	return retry, cmp.Or(temporary, lasting)
}
