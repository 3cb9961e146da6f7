package repo

import (
	"cmp"
	"context"
	"errors"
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

// packageTest returns what is wrong with the file of a package, or nil.
type packageTest func(*deps.Package) *facts.DamagedFile

// examine looks at packages on all cores, and returns those that have a problem.
// Each core gets its own test from newTest.
func examine(ctx context.Context, packages []*deps.Package, newTest func() packageTest) ([]facts.DamagedFile, error) {
	results := parallel.MapWith(parallel.Cores(), packages, func() func(*deps.Package) *facts.DamagedFile {
		test := newTest()
		return func(p *deps.Package) *facts.DamagedFile {
			if ctx.Err() != nil {
				return nil
			}
			return test(p)
		}
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var damaged []facts.DamagedFile
	for _, file := range results {
		if file != nil {
			damaged = append(damaged, *file)
		}
	}
	order := func(a, b facts.DamagedFile) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Problem, b.Problem))
	}
	slices.SortFunc(damaged, order)
	return slices.CompactFunc(damaged, func(a, b facts.DamagedFile) bool { return order(a, b) == 0 }), nil
}

func damagedFile(p *deps.Package, problem string) *facts.DamagedFile {
	return &facts.DamagedFile{Path: p.Path, Problem: problem}
}

func unreadableFile(p *deps.Package, err error) *facts.DamagedFile {
	return &facts.DamagedFile{Path: p.Path, Problem: words.Sprintf("cannot be read: %v", words.Cause(err)), Err: err}
}

// findFiles notes the package files that are absent or of the wrong size.
func findFiles(ctx context.Context, fsys fs.FS, r *facts.Repository) (err error) {
	r.Damaged, err = examine(ctx, r.Index.Packages(), func() packageTest {
		return func(p *deps.Package) *facts.DamagedFile { return fileProblem(fsys, p) }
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

func fileProblem(fsys fs.FS, p *deps.Package) *facts.DamagedFile {
	if strings.Contains(p.Path, "://") || strings.HasPrefix(p.Path, "../") {
		return damagedFile(p, words.Sprintf("is outside the ISO"))
	}
	info, err := fs.Stat(fsys, p.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return damagedFile(p, words.Sprintf("is missing"))
	case err != nil:
		return unreadableFile(p, err)
	case !info.Mode().IsRegular():
		return damagedFile(p, words.Sprintf("is not a file"))
	case info.Size() != p.Size && info.Size() >= 0: // a server need not tell a size
		return damagedFile(p, words.Plural(int(info.Size()), "has %d byte, and the index says %d", "has %d bytes, and the index says %d", info.Size(), p.Size))
	}
	return nil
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
	return examine(ctx, present(r), func() packageTest {
		buffer := make([]byte, 128<<10) // small enough to stay in the processor's cache
		return func(p *deps.Package) *facts.DamagedFile { return hashProblem(ctx, fsys, p, buffer, advance) }
	})
}

func hashProblem(ctx context.Context, fsys fs.FS, p *deps.Package, buffer []byte, advance func(int)) *facts.DamagedFile {
	if p.Checksum == "" {
		return damagedFile(p, words.Sprintf("has no checksum in the index"))
	}
	file, err := fsys.Open(p.Path)
	if err == nil {
		defer file.Close()
		err = checked(contextReader{ctx, file}, p.Checksum, func(content io.Reader) error {
			for {
				n, err := content.Read(buffer)
				advance(n)
				if err != nil {
					return err
				}
			}
		})
	}
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case errors.Is(err, errChecksum):
		return damagedFile(p, err.Error())
	}
	return unreadableFile(p, err)
}
