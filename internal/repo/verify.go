package repo

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/words"
)

// Verify hashes, on all cores, every package file that is not already in r.Damaged, and returns those that are wrong.
// The image must still be open. progress, if not nil, is told of each further run of bytes, by one goroutine at a time.
func (r *Repository) Verify(ctx context.Context, progress func(bytes int64)) ([]Damaged, error) {
	var (
		mutex   sync.Mutex
		damaged []Damaged
		next    atomic.Int64
		workers sync.WaitGroup
	)
	advance := func(bytes int) {
		if progress != nil {
			mutex.Lock()
			defer mutex.Unlock()
			progress(int64(bytes))
		}
	}
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			buffer := make([]byte, 128<<10) // small enough to stay in the processor's cache
			for i := next.Add(1) - 1; i < int64(len(r.present)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				if problem := r.hashProblem(ctx, r.present[i], buffer, advance); problem != "" {
					mutex.Lock()
					damaged = append(damaged, Damaged{r.present[i].Path, problem})
					mutex.Unlock()
				}
			}
		})
	}
	workers.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return sortDamaged(damaged), nil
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
