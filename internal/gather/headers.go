package gather

import (
	"bufio"
	"context"
	"io/fs"
	"slices"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/internal/rpm/rpmfile"
	"github.com/gapready/gapready/osdetect"
)

// ReadHeaders adds the headers of some RPM files to their images' contents.
func (in *Inspector) ReadHeaders(ctx context.Context, requests []facts.HeaderRequest) {
	for _, request := range requests {
		readHeaders(ctx, in.opened[request.Image.Path].files, request.Image.Contents[request.Arch], request.Paths)
	}
}

func readHeaders(ctx context.Context, files fs.FS, contents *facts.Contents, paths []string) {
	if contents.Headers == nil {
		contents.Headers = map[string]facts.Header{}
	}
	var packages []*deps.Package
	for _, p := range contents.Repository.Index.Packages() {
		if _, known := contents.Headers[p.Path]; !known && slices.Contains(paths, p.Path) {
			packages = append(packages, p)
		}
	}
	headers := parallel.Map(parallel.Cores(), packages, func(p *deps.Package) facts.Header { return readHeader(files, p) })
	for i, p := range packages {
		header := headers[i]
		if header.Err != nil {
			header.Err = hashInstead(ctx, files, contents, p)
		}
		contents.Headers[p.Path] = header
	}
}

func readHeader(files fs.FS, p *deps.Package) facts.Header {
	file, err := files.Open(p.Path)
	if err != nil {
		return facts.Header{Err: err}
	}
	defer file.Close()
	pkg, err := rpmfile.ReadHeader(bufio.NewReader(file), p.Size)
	if err != nil {
		return facts.Header{Err: err}
	}
	return facts.Header{Features: pkg.Features()}
}

// hashInstead verifies the checksum of a package whose header is unreadable. If it differs from the index's checksum, it is
// listed as damaged.
func hashInstead(ctx context.Context, files fs.FS, contents *facts.Contents, p *deps.Package) error {
	alone := &facts.Repository{Index: deps.NewIndex(osdetect.RPM, []*deps.Package{p}, deps.Modules{}, nil)}
	damaged, err := repo.Verify(ctx, files, alone, nil)
	for _, file := range damaged {
		if file.Err != nil {
			return file.Err
		}
		contents.Damaged = append(contents.Damaged, file)
	}
	return err
}
