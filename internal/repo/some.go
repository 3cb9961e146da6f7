package repo

import (
	"context"
	"io/fs"
	"slices"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
)

// ExamineSome is for a repository from ReadIndexes. Of the package files with these paths, it returns those that
// are absent or of the wrong size. With hash set, it reads them to their end and compares their checksums too.
func ExamineSome(ctx context.Context, fsys fs.FS, r *facts.Repository, paths []string, hash bool) ([]facts.DamagedFile, error) {
	packages := slices.DeleteFunc(slices.Clone(r.Index.Packages()), func(p *deps.Package) bool { return !slices.Contains(paths, p.Path) })
	return examine(ctx, packages, func() packageTest {
		buffer := make([]byte, 128<<10)
		return func(p *deps.Package) *facts.DamagedFile {
			problem := fileProblem(fsys, p)
			if problem == nil && hash {
				return hashProblem(ctx, fsys, p, buffer, func(int) {})
			}
			return problem
		}
	})
}
