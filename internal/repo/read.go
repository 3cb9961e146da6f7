package repo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/osdetect"
)

// Limits of an image's indexes. A RHEL DVD has 8,000 packages; all of Debian has 70,000 in 55 MiB.
const (
	MaxIndexSize = 1 << 30
	MaxPackages  = 1_000_000
	// MaxProvides counts provides, obsoletes and the paths in the main index. A kernel has 25,000.
	MaxProvides = 20_000_000
)

// reader gathers the packages of an image's repositories.
type reader struct {
	fsys     fs.FS
	packages []*deps.Package
	provides int
	modules  deps.Modules
	// fileLists are kept compressed, and searched only if the resolver asks.
	fileLists    [][]byte
	releaseNames []string
	zstd         bool
}

// Read parses and checks the metadata. Where there is an index for each architecture, arch (in Go's spelling) chooses.
func Read(ctx context.Context, fsys fs.FS, arch string) (*facts.Repository, error) {
	return read(ctx, fsys, arch, findFiles)
}

// ReadIndexes is Read without a look at the package files, for a repository where each would cost a request.
func ReadIndexes(ctx context.Context, fsys fs.FS, arch string) (*facts.Repository, error) {
	return read(ctx, fsys, arch, func(context.Context, fs.FS, *facts.Repository) error { return nil })
}

// read calls lookAtFiles while the index is being prepared.
func read(ctx context.Context, fsys fs.FS, arch string, lookAtFiles func(context.Context, fs.FS, *facts.Repository) error) (*facts.Repository, error) {
	info, err := locate(fsys)
	if err != nil {
		return nil, err
	}
	r := &reader{fsys: fsys}
	for _, source := range info.Sources {
		if info.Family == osdetect.RPM {
			err = r.readYum(ctx, source)
		} else {
			err = r.readApt(ctx, source, arch)
		}
		if err != nil {
			return nil, err
		}
	}
	if info.Family == osdetect.Debian && len(r.packages) == 0 {
		return nil, words.Errorf("its index lists no package") // without a Release file, nothing else shows that a copy failed
	}
	repository := &facts.Repository{Info: info, Index: deps.NewIndex(info.Family, r.packages, r.modules, r.fileSearch())}
	repository.ReleaseNames = r.releaseNames
	repository.Zstd = r.zstd
	var others sync.WaitGroup
	defer others.Wait()
	others.Go(repository.Index.Prepare)
	others.Go(func() { identify(&repository.Info, fsys, r.packages) })
	if err := lookAtFiles(ctx, fsys, repository); err != nil {
		return nil, err
	}
	return repository, nil
}

// add returns a function that takes the packages of the repository in dir.
func (r *reader) add(dir string) func(*deps.Package) error {
	return func(p *deps.Package) error {
		if len(r.packages) == MaxPackages {
			return words.Errorf("%w: it lists more than %d packages", textfile.ErrTooLarge, MaxPackages)
		}
		r.provides += strings.Count(p.Provides, ",") + strings.Count(p.Replaces, ",") + strings.Count(p.Files, "\n")
		if r.provides > MaxProvides {
			return words.Errorf("%w: its packages provide more than %d names", textfile.ErrTooLarge, MaxProvides)
		}
		if !strings.Contains(p.Path, "://") {
			p.Path = path.Clean(strings.TrimLeft(p.Path, "/"))
			if dir != "." {
				p.Path = path.Join(dir, p.Path)
			}
		}
		r.packages = append(r.packages, p)
		return nil
	}
}

// parse streams a compressed index through its checksum, if it has one, and into a parser.
func (r *reader) parse(ctx context.Context, name, checksum string, parser func(io.Reader) error) error {
	return r.check(ctx, name, checksum, func(raw io.Reader) error { return expand(raw, MaxIndexSize, parser) })
}

// expand decompresses on one core while the parser runs on another.
func expand(raw io.Reader, limit int64, parser func(io.Reader) error) error {
	stream, err := decompress.NewReader(raw, limit)
	if err != nil {
		return err
	}
	defer stream.Close()
	ahead := readAhead(stream)
	defer ahead.Close()
	return parser(ahead)
}

// check passes a file's bytes to use. A wrong checksum is reported before any error that it caused.
func (r *reader) check(ctx context.Context, name, checksum string, use func(io.Reader) error) error {
	file, err := r.fsys.Open(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		return r.absent(name)
	}
	if err == nil {
		defer file.Close()
		err = checked(contextReader{ctx, file}, checksum, use)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errChecksum):
		return words.Errorf("%s does not match its checksum", name)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return words.Errorf("cannot read %s: it is cut short", name)
	}
	return words.Errorf("cannot read %s: %w", name, words.Cause(err))
}

func (r *reader) absent(name string) error {
	if hint := namingHint(r.fsys); hint != "" {
		return words.Errorf("the metadata names %s, which is missing: %s", name, hint)
	}
	return words.Errorf("the metadata names %s, which is missing", name)
}
