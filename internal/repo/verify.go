package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
)

// examine looks at packages on all cores, and returns those that have a problem.
// Each core gets its own test from newTest.
func examine(ctx context.Context, packages []*deps.Package, newTest func() func(*deps.Package) string) ([]facts.DamagedFile, error) {
	problems := parallel.MapWith(parallel.Cores(), packages, func() func(*deps.Package) string {
		test := newTest()
		return func(p *deps.Package) string {
			if ctx.Err() != nil {
				return ""
			}
			return test(p)
		}
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var damaged []facts.DamagedFile
	for i, problem := range problems {
		if problem != "" {
			damaged = append(damaged, facts.DamagedFile{Path: packages[i].Path, Problem: problem})
		}
	}
	slices.SortFunc(damaged, func(a, b facts.DamagedFile) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Problem, b.Problem))
	})
	return slices.Compact(damaged), nil
}

// findFiles notes the package files that are absent or of the wrong size.
func findFiles(ctx context.Context, fsys fs.FS, r *facts.Repository) (err error) {
	r.Damaged, err = examine(ctx, r.Index.Packages(), func() func(*deps.Package) string {
		return func(p *deps.Package) string { return fileProblem(fsys, p) }
	})
	if len(r.Damaged) > 0 {
		r.Hint = namingHint(fsys)
	}
	for _, p := range present(r) {
		r.Bytes += p.Size
	}
	return err
}

// present returns the packages whose files are there, at the right size.
func present(r *facts.Repository) []*deps.Package {
	if len(r.Damaged) == 0 {
		return r.Index.Packages()
	}
	return slices.DeleteFunc(slices.Clone(r.Index.Packages()), func(p *deps.Package) bool {
		_, damaged := slices.BinarySearchFunc(r.Damaged, p.Path, func(d facts.DamagedFile, path string) int { return strings.Compare(d.Path, path) })
		return damaged
	})
}

func fileProblem(fsys fs.FS, p *deps.Package) string {
	if strings.Contains(p.Path, "://") || strings.HasPrefix(p.Path, "../") {
		return "is outside the image"
	}
	switch info, err := fs.Stat(fsys, p.Path); {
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
// fsys is what r was read from. progress, if not nil, is told of each further run of bytes, by one goroutine at a time.
func Verify(ctx context.Context, fsys fs.FS, r *facts.Repository, progress func(bytes int64)) ([]facts.DamagedFile, error) {
	var mutex sync.Mutex
	advance := func(bytes int) {
		if progress != nil {
			mutex.Lock()
			defer mutex.Unlock()
			progress(int64(bytes))
		}
	}
	return examine(ctx, present(r), func() func(*deps.Package) string {
		buffer := make([]byte, 128<<10) // small enough to stay in the processor's cache
		return func(p *deps.Package) string { return hashProblem(ctx, fsys, p, buffer, advance) }
	})
}

func hashProblem(ctx context.Context, fsys fs.FS, p *deps.Package, buffer []byte, advance func(int)) string {
	if p.Checksum == "" {
		return "has no checksum in the index"
	}
	file, err := fsys.Open(p.Path)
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
