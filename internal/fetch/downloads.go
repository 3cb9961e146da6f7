package fetch

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/internal/pack"
)

// downloadsSuffix makes the name of the folder beside the new ISO in which downloads wait. It outlasts a run that fails.
const downloadsSuffix = ".downloads"

// DownloadError lists the packages that could not be downloaded.
type DownloadError struct {
	Failures []error
	// Kept is the folder from which a rerun goes on. It is empty if nothing came.
	Kept string
}

func (e *DownloadError) Error() string {
	count := len(e.Failures)
	text := words.Plural(count, "%d package could not be downloaded", "%d packages could not be downloaded", count)
	if e.Kept == "" {
		return text
	}
	return words.Sprintf("%s; the rest is kept in %s for the next run", text, e.Kept)
}

func (e *DownloadError) Unwrap() []error { return e.Failures }

// result is how one download ended.
type result struct {
	download.File
	err error
}

func (r result) listed(pkg *deps.Package) pack.Listed {
	return pack.Listed{Label: pkg.Path, Size: r.Size, Checksum: "sha256:" + r.SHA256, Open: r.Open}
}

// getAll runs downloads side by side, and goes on after one that fails. Its own error is a full disk or an interruption.
func getAll[T any](ctx context.Context, atOnce int, wanted []T, get func(context.Context, T) (download.File, error)) ([]result, error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	results := parallel.Map(atOnce, wanted, func(one T) result {
		file, err := get(running, one)
		if diskErr, isDisk := errors.AsType[*download.DiskError](err); isDisk {
			stop(diskErr)
		}
		return result{file, err}
	})
	return results, context.Cause(running)
}

// getPackage downloads one of the added packages.
func (p *plan) getPackage(ctx context.Context, folder *download.Folder, pkg *deps.Package, count func(bytes int64)) (download.File, error) {
	from := p.sourceOf[pkg]
	item, err := from.Item(pkg)
	var file download.File
	if err == nil {
		file, err = folder.Get(ctx, item, count)
	}
	if err == nil {
		err = readFile(file, func(content io.Reader) error { return from.CheckSignature(content, file.Size) })
	}
	if err != nil {
		return file, words.Errorf("cannot download %s from %s: %w", pkg, from.Label, err)
	}
	return file, nil
}

func readFile(file download.File, use func(io.Reader) error) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return use(content)
}

// stillToDownload is the size of the added packages, less what earlier runs have left in the folder.
func (p *plan) stillToDownload(folder *download.Folder) int64 {
	size := sizeOf(p.Added)
	for _, pkg := range p.Added {
		held, _ := folder.Held(download.Item{Checksum: pkg.Checksum})
		size -= held
	}
	return size
}

// counter returns a function that adds bytes to a stage's progress. Several goroutines may call it.
func counter(progress pack.Progress, stage string, total int64) func(bytes int64) {
	var mutex sync.Mutex
	var done int64
	return func(bytes int64) {
		mutex.Lock()
		defer mutex.Unlock()
		done += bytes
		if progress != nil {
			progress(stage, min(done, total), total)
		}
	}
}
