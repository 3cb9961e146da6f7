package fetch

import (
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

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/fetch/source"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/repo"
)

// downloadsAtOnce is enough to fill a line, and few enough for a mirror that limits its clients.
const downloadsAtOnce = 6

// filePrefix starts every file that is ours to remove.
const filePrefix = "gapready-"

// downloads is the folder beside the new ISO in which packages wait to be packed. It outlasts a run that fails.
type downloads string

func (p *plan) downloads() downloads { return downloads(p.Path + ".downloads") }

// path is made from the checksum, so that no name in an index has a say in it.
func (d downloads) path(pkg *deps.Package) string {
	sum := sha256.Sum256([]byte(pkg.Checksum))
	return filepath.Join(string(d), filePrefix+hex.EncodeToString(sum[:16]))
}

// lacking returns the packages that no earlier run has left here whole.
func (d downloads) lacking(packages []*deps.Package) []*deps.Package {
	whole := parallel.Map(parallel.Cores(), packages, d.holds)
	var lacking []*deps.Package
	for i, pkg := range packages {
		if !whole[i] {
			lacking = append(lacking, pkg)
		}
	}
	return lacking
}

func (d downloads) holds(pkg *deps.Package) bool {
	file, err := rootfs.Open(d.path(pkg))
	if err != nil {
		return false
	}
	defer file.Close()
	return repo.Check(file, pkg.Checksum, func(io.Reader) error { return nil }) == nil
}

// get downloads the packages, and stops at the first that cannot be had.
func (d downloads) get(ctx context.Context, packages []*deps.Package, sourceOf map[*deps.Package]*source.Repository, advance func(bytes int64)) error {
	if err := os.Mkdir(string(d), 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return words.Errorf("cannot write %s: %w", d, words.Cause(err))
	}
	var counting sync.Mutex
	count := func(bytes int64) {
		counting.Lock()
		defer counting.Unlock()
		advance(bytes)
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	parallel.Each(downloadsAtOnce, packages, func(pkg *deps.Package) {
		if running.Err() != nil {
			return
		}
		if err := d.getOne(running, pkg, sourceOf[pkg], count); err != nil {
			stop(err)
		}
	})
	err := context.Cause(running)
	if err == nil {
		return nil
	}
	if os.Remove(string(d)) == nil { // nothing came whole
		return err
	}
	return words.Errorf("%w; what came whole is kept in %s for the next run", err, d)
}

// getOne gives a file its name only when it is whole.
func (d downloads) getOne(ctx context.Context, pkg *deps.Package, from *source.Repository, count func(bytes int64)) error {
	file, err := os.CreateTemp(string(d), filePrefix+"*.part")
	if err != nil {
		return words.Errorf("cannot write in %s: %w", d, words.Cause(err))
	}
	defer os.Remove(file.Name())
	defer file.Close()
	out := &partFile{file: file, count: count}
	err = from.Download(ctx, pkg, out.replaceWith)
	if err == nil {
		err = errors.Join(file.Close(), os.Rename(file.Name(), d.path(pkg)))
	}
	if diskErr, isDisk := errors.AsType[*fs.PathError](err); isDisk {
		return words.Errorf("cannot write in %s: %w", d, diskErr.Err)
	}
	if err != nil {
		return words.Errorf("cannot download %s from %s: %w", pkg, from.Label, err)
	}
	return nil
}

// partFile is a download under way.
type partFile struct {
	file    *os.File
	written int64
	count   func(bytes int64)
}

// replaceWith starts the file again.
func (f *partFile) replaceWith(content io.Reader) error {
	f.count(-f.written)
	f.written = 0
	if err := f.file.Truncate(0); err != nil {
		return err
	}
	_, err := io.Copy(f, content)
	return err
}

func (f *partFile) Write(data []byte) (int, error) {
	n, err := f.file.WriteAt(data, f.written)
	f.written += int64(n)
	f.count(int64(n))
	return n, err
}

func (d downloads) listed(pkg *deps.Package) pack.Listed {
	open := func() (io.ReadCloser, error) { return rootfs.Open(d.path(pkg)) }
	return pack.Listed{Label: pkg.Path, Size: pkg.Size, Checksum: pkg.Checksum, Open: open}
}

// clear removes our files, and the folder if they were all that it held.
func (d downloads) clear() {
	entries, _ := os.ReadDir(string(d)) // there may be none
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), filePrefix) {
			os.Remove(filepath.Join(string(d), entry.Name()))
		}
	}
	os.Remove(string(d))
}
