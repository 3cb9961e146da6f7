package stall

import (
	"context"
	"io/fs"
	"sync/atomic"
)

// FS gives each call on a file system Limit to answer. Once one has not, every later call fails at once:
// a repository has thousands of files to wait for, and a read that was left behind may yet fill its buffer.
func FS(ctx context.Context, fsys fs.FS) fs.FS {
	return &watchedFS{ctx: ctx, inner: fsys}
}

type watchedFS struct {
	ctx     context.Context
	inner   fs.FS
	stalled atomic.Bool
}

func watch[T any](w *watchedFS, call func() (T, error)) (T, error) {
	var none T
	if err := w.ctx.Err(); err != nil {
		return none, err
	}
	if w.stalled.Load() {
		return none, Error(Limit)
	}
	value, err := Do(w.ctx, call)
	if Is(err) {
		w.stalled.Store(true)
	}
	return value, err
}

func (w *watchedFS) Open(name string) (fs.File, error) {
	file, err := watch(w, func() (fs.File, error) { return w.inner.Open(name) })
	if err != nil {
		return nil, err
	}
	return watchedFile{file, w}, nil
}

func (w *watchedFS) Stat(name string) (fs.FileInfo, error) {
	return watch(w, func() (fs.FileInfo, error) { return fs.Stat(w.inner, name) })
}

func (w *watchedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	return watch(w, func() ([]fs.DirEntry, error) { return fs.ReadDir(w.inner, name) })
}

type watchedFile struct {
	fs.File
	fsys *watchedFS
}

func (f watchedFile) Read(buffer []byte) (int, error) {
	return watch(f.fsys, func() (int, error) { return f.File.Read(buffer) })
}
