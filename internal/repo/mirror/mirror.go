// Package mirror shows a repository that is served over HTTP as a file system, so that package repo can read it.
package mirror

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"path"
	"sync"
	"time"

	"github.com/gapready/gapready/internal/base/web"
)

// FS is the files below one address. It is safe for concurrent use.
type FS struct {
	ctx    context.Context
	client *web.Client
	base   string
	// Codenames are the releases whose suites are looked for in a dists folder.
	Codenames []string
	// only is nil unless Only was called.
	only *selection

	// suiteFolders has the result of indexFolders for each suite.
	suiteFolders sync.Map

	mutex   sync.Mutex
	trouble error
}

// New contacts nothing. Every later request ends with ctx.
func New(ctx context.Context, client *web.Client, base string) *FS {
	return &FS{ctx: ctx, client: client, base: base}
}

// Trouble is the first failure other than an absent file. A search that found nothing may have been stopped by it.
func (f *FS) Trouble() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.trouble
}

// Open starts to download a file. Closing it early ends the download.
func (f *FS) Open(name string) (fs.File, error) {
	response, err := f.request(http.MethodGet, name) //nolint:bodyclose // the caller closes the file
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return file{response.Body, info{name: path.Base(name), size: response.ContentLength}}, nil
}

// Stat asks after a file without downloading it. Its size is -1 where the server does not tell.
func (f *FS) Stat(name string) (fs.FileInfo, error) {
	response, err := f.request(http.MethodHead, name)
	if status, found := errors.AsType[*web.StatusError](err); found && refusesHead(status.Code) {
		response, err = f.request(http.MethodGet, name)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: err}
	}
	response.Body.Close()
	return info{name: path.Base(name), size: response.ContentLength}, nil
}

func refusesHead(status int) bool {
	return status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented
}

func (f *FS) request(method, name string) (*http.Response, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	// A server that is gone would cost every further request its whole patience.
	if gone, found := errors.AsType[*web.NetworkError](f.Trouble()); found {
		return nil, gone
	}
	response, err := f.client.Do(f.ctx, method, web.Join(f.base, name), nil)
	if err == nil && response.StatusCode != http.StatusOK {
		response.Body.Close()
		err = web.StatusOf(response)
	}
	if err != nil {
		f.note(err)
		return nil, err
	}
	return response, nil
}

func (f *FS) note(err error) {
	status, isStatus := errors.AsType[*web.StatusError](err)
	if errors.Is(err, fs.ErrNotExist) || isStatus && refusesHead(status.Code) {
		return
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.trouble == nil || !isStatus {
		f.trouble = err
	}
}

type file struct {
	io.ReadCloser
	info info
}

func (f file) Stat() (fs.FileInfo, error) { return f.info, nil }

type info struct {
	name string
	size int64
	mode fs.FileMode
}

func (i info) Name() string       { return i.name }
func (i info) Size() int64        { return i.size }
func (i info) Mode() fs.FileMode  { return i.mode }
func (i info) IsDir() bool        { return i.mode.IsDir() }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) Sys() any           { return nil }
