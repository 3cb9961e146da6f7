package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/decompress"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/words"
)

// Limits of an image's indexes. A RHEL DVD has 8,000 packages; all of Debian has 70,000 in 55 MiB.
const (
	MaxIndexSize = 1 << 30
	MaxPackages  = 1_000_000
)

// Repository is all that an image offers.
type Repository struct {
	Info Info
	// Index stays usable after the image is closed. Its Len is the number of packages.
	Index *deps.Index
	// Damaged lists the package files that are absent or of the wrong size, by path.
	Damaged []Damaged
	// Hint names a likely cause of absent files, or is empty.
	Hint string
	// Bytes is how much Verify reads.
	Bytes int64

	fsys    fs.FS
	present []*deps.Package
}

// Damaged is a package file that is not as the index says.
type Damaged struct {
	Path string `json:"path"`
	// Problem follows the path in a sentence: "is absent".
	Problem string `json:"problem"`
}

// reader gathers the packages of an image's repositories.
type reader struct {
	fsys     fs.FS
	packages []*deps.Package
	modules  deps.Modules
	// fileLists are kept compressed, and searched only if the resolver asks.
	fileLists [][]byte
}

// Read parses and checks the metadata. Where there is an index for each architecture, arch (in Go's spelling) chooses.
func Read(ctx context.Context, fsys fs.FS, arch string) (*Repository, error) {
	info, err := locate(fsys)
	if err != nil {
		return nil, err
	}
	r := &reader{fsys: fsys}
	for _, source := range info.Sources {
		if info.Family == deps.RPM {
			err = r.readYum(ctx, source)
		} else {
			err = r.readApt(ctx, source, arch)
		}
		if err != nil {
			return nil, err
		}
	}
	info.identify(fsys, r.packages)
	repository := &Repository{Info: info, Index: deps.NewIndex(info.Family, r.packages, r.modules, r.fileSearch()), fsys: fsys}
	if err := repository.findFiles(ctx); err != nil {
		return nil, err
	}
	return repository, nil
}

// add returns a function that takes the packages of the repository in dir.
func (r *reader) add(dir string) func(*deps.Package) error {
	return func(p *deps.Package) error {
		if len(r.packages) == MaxPackages {
			return fmt.Errorf("it lists more than %d packages", MaxPackages)
		}
		if !strings.Contains(p.Path, "://") {
			if p.Path = path.Clean(strings.TrimLeft(p.Path, "/")); dir != "." {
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
		return fmt.Errorf("%s %w", name, err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("cannot read %s: it is cut short", name)
	}
	return fmt.Errorf("cannot read %s: %w", name, words.Cause(err))
}

func (r *reader) absent(name string) error {
	if hint := namingHint(r.fsys); hint != "" {
		return fmt.Errorf("the metadata names %s, which is absent: %s", name, hint)
	}
	return fmt.Errorf("the metadata names %s, which is absent", name)
}

func (r *Repository) findFiles(ctx context.Context) error {
	for _, p := range r.Index.Packages() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if problem := fileProblem(r.fsys, p); problem != "" {
			r.Damaged = append(r.Damaged, Damaged{p.Path, problem})
			r.Hint = namingHint(r.fsys)
		} else {
			r.present = append(r.present, p)
			r.Bytes += p.Size
		}
	}
	r.Damaged = sortDamaged(r.Damaged)
	return nil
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

func sortDamaged(damaged []Damaged) []Damaged {
	slices.SortFunc(damaged, func(a, b Damaged) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Problem, b.Problem))
	})
	return slices.Compact(damaged)
}
