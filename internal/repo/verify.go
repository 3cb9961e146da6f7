package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
)

// examine looks at packages on all cores, so many at a time, and returns those that have a problem.
// Each core gets its own test from newTest.
func examine(ctx context.Context, packages []*deps.Package, batch int, newTest func() func(*deps.Package) string) ([]Damaged, error) {
	found := make([][]Damaged, runtime.GOMAXPROCS(0))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for worker := range found {
		workers.Go(func() {
			for test := newTest(); ctx.Err() == nil; {
				start := int(taken.Add(int64(batch))) - batch
				if start >= len(packages) {
					return
				}
				for _, p := range packages[start:min(start+batch, len(packages))] {
					if problem := test(p); problem != "" {
						found[worker] = append(found[worker], Damaged{p.Path, problem})
					}
				}
			}
		})
	}
	if workers.Wait(); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	damaged := slices.Concat(found...)
	slices.SortFunc(damaged, func(a, b Damaged) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Problem, b.Problem))
	})
	return slices.Compact(damaged), nil
}

func (r *Repository) findFiles(ctx context.Context) (err error) {
	r.present = r.Index.Packages()
	r.Damaged, err = examine(ctx, r.present, 256, func() func(*deps.Package) string { return r.fileProblem })
	if len(r.Damaged) > 0 {
		r.Hint = namingHint(r.fsys)
		r.present = slices.DeleteFunc(slices.Clone(r.present), func(p *deps.Package) bool {
			_, damaged := slices.BinarySearchFunc(r.Damaged, p.Path, func(d Damaged, path string) int { return strings.Compare(d.Path, path) })
			return damaged
		})
	}
	for _, p := range r.present {
		r.Bytes += p.Size
	}
	return err
}

func (r *Repository) fileProblem(p *deps.Package) string {
	if strings.Contains(p.Path, "://") || strings.HasPrefix(p.Path, "../") {
		return "is outside the image"
	}
	switch info, err := fs.Stat(r.fsys, p.Path); {
	case errors.Is(err, fs.ErrNotExist):
		return "is absent"
	case err != nil:
		return "cannot be read: " + words.Cause(err).Error()
	case !info.Mode().IsRegular():
		return "is not a file"
	case info.Size() != p.Size:
		return fmt.Sprintf("has %s, and the index says %d", words.Count(int(info.Size()), "byte"), p.Size)
	}
	return ""
}

// Verify hashes, on all cores, every package file that is not already in r.Damaged, and returns those that are wrong.
// The image must still be open. progress, if not nil, is told of each further run of bytes, by one goroutine at a time.
func (r *Repository) Verify(ctx context.Context, progress func(bytes int64)) ([]Damaged, error) {
	var mutex sync.Mutex
	advance := func(bytes int) {
		if progress != nil {
			mutex.Lock()
			defer mutex.Unlock()
			progress(int64(bytes))
		}
	}
	return examine(ctx, r.present, 1, func() func(*deps.Package) string {
		buffer := make([]byte, 128<<10) // small enough to stay in the processor's cache
		return func(p *deps.Package) string { return r.hashProblem(ctx, p, buffer, advance) }
	})
}

func (r *Repository) hashProblem(ctx context.Context, p *deps.Package, buffer []byte, advance func(int)) string {
	if p.Checksum == "" {
		return "has no checksum in the index"
	}
	file, err := r.fsys.Open(p.Path)
	if err == nil {
		defer file.Close()
		err = checked(contextReader{ctx, file}, p.Checksum, func(content io.Reader) error {
			for {
				n, err := content.Read(buffer)
				if advance(n); err != nil {
					return err
				}
			}
		})
	}
	switch {
	case errors.Is(err, io.EOF):
		return ""
	case errors.Is(err, errChecksum):
		return err.Error()
	}
	return "cannot be read: " + words.Cause(err).Error()
}
