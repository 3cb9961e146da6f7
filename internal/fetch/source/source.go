// Package source reads the repositories that fetch downloads from: it finds them, decides whether to trust them,
// parses their indexes, and checks each file against those.
package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/osdetect"
)

// indexesAtOnce bounds memory as well as connections.
const indexesAtOnce = 3

// Options says where packages come from, and what vouches for them.
type Options struct {
	// From holds addresses, folders, ISOs, apt lines and source lists. With none, Machine's own lists are read.
	From []string
	// Keyrings are files with the keys for signed indexes.
	Keyrings             []string
	AllowUnauthenticated bool
	// Machine is the "/" of the machine that this runs on.
	Machine string
	Client  *web.Client
}

// System is what the packages are for.
type System struct {
	osdetect.Release
	Manager deps.Manager
	// Arches are those of the nodes' packages, in Go's spelling. The nodes' own comes first.
	Arches []string
	// OneOfSeveral says that some sources will be meant for other systems.
	OneOfSeveral bool
}

// Repository is an index that can be trusted, and the way to its files.
type Repository struct {
	// Label names it to people, without any password.
	Label string
	Index *deps.Index
	// Modules is its modules.yaml, or nil.
	Modules []byte

	mirrors []mirror
	// notAutomatic marks an apt suite, such as backports, that is meant only for what the others lack.
	notAutomatic bool
	notes        []string
}

// Reader reads the sources for one system after another. Its repositories can be used until it is closed.
type Reader struct {
	Options
	userKeys openpgp.EntityList
	opened   []io.Closer
}

// NewReader reads the keyrings, and contacts nothing.
func NewReader(options Options) (*Reader, error) {
	keys, err := readKeyrings(options.Keyrings)
	return &Reader{Options: options, userKeys: keys}, err
}

// Close closes the ISOs among the sources.
func (r *Reader) Close() {
	for _, file := range r.opened {
		file.Close()
	}
}

// Read returns the repositories for a system, and sentences on what was left out or taken on trust.
func (r *Reader) Read(ctx context.Context, system System) ([]*Repository, []string, error) {
	places, err := r.places(system)
	if err != nil {
		return nil, nil, err
	}
	type reading struct {
		repository *Repository
		err        error
	}
	readings := parallel.Map(indexesAtOnce, places, func(p place) reading {
		repository, err := r.readPlace(ctx, p, system)
		return reading{repository, err}
	})
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	var repositories []*Repository
	var notes []string
	for i, read := range readings {
		p := places[i]
		forOthers := system.OneOfSeveral && errors.Is(read.err, fs.ErrNotExist)
		switch {
		case read.err == nil:
			used, note := weigh(read.repository, p.Suite, system)
			notes = slices.Concat(notes, read.repository.notes, note)
			if used {
				repositories = append(repositories, read.repository)
			}
		case p.Optional || forOthers:
			notes = append(notes, words.Sprintf("Left out %s: %v.", p.label, read.err))
		default:
			return nil, notes, words.Errorf("cannot use the source %s: %w", p.label, read.err)
		}
	}
	if len(repositories) == 0 {
		return nil, notes, words.Errorf("no source is for %s %s on %s; name one with --from", system.Name, system.Release.Release, system.Arch)
	}
	keepBackportsForGaps(repositories)
	return repositories, notes, nil
}

// readPlace takes the index from the first mirror that gives it.
func (r *Reader) readPlace(ctx context.Context, p place, system System) (*Repository, error) {
	mirrors, err := r.mirrorsOf(ctx, p)
	if err != nil {
		return nil, err
	}
	var firstErr error
	for i, m := range mirrors {
		repository := &Repository{Label: p.label, mirrors: slices.Concat(mirrors[i:], mirrors[:i])}
		read := indexReader{Reader: r, place: p, system: system, mirror: m, repository: repository}
		if system.Family == osdetect.Debian {
			err = read.apt(ctx)
		} else {
			err = read.yum(ctx)
		}
		if err == nil {
			return repository, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, firstErr
}

// indexReader reads one repository's index from one mirror.
type indexReader struct {
	*Reader
	place      place
	system     System
	mirror     mirror
	repository *Repository
}

// packagesIn returns the packages of one index file that the system can use.
func (r indexReader) packagesIn(ctx context.Context, name, checksum string, parse func(io.Reader, func(*deps.Package) error) error) ([]*deps.Package, error) {
	var packages []*deps.Package
	var outside int
	add := func(p *deps.Package) error {
		switch {
		case len(packages) == repo.MaxPackages:
			return words.Errorf("it lists more than %d packages", repo.MaxPackages)
		case !r.system.Takes(p):
		case !isInside(p.Path):
			outside++
		default:
			packages = append(packages, p)
		}
		return nil
	}
	err := r.mirror.read(ctx, name, func(file io.Reader) error {
		packages, outside = nil, 0 // a retry starts again
		return repo.Parse(file, checksum, func(text io.Reader) error { return parse(text, add) })
	})
	if outside > 0 {
		r.repository.notes = append(r.repository.notes, words.Plural(outside,
			"Left out %d package of %s, whose index places it elsewhere.",
			"Left out %d packages of %s, whose index places them elsewhere.", outside, r.place.label))
	}
	return packages, err
}

// Takes says whether a package is for the system's architectures.
func (s System) Takes(p *deps.Package) bool {
	return p.Arch == "noarch" || p.Arch == "all" || slices.Contains(s.Arches, deps.GoArch(p.Arch))
}

// isInside says that a name from an index stays below the repository, and so at an address that the user named.
func isInside(name string) bool {
	return !strings.Contains(name, "://") && fs.ValidPath(cleanName(name))
}

func cleanName(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }

// weigh says whether a repository is for the system. One of another series would often resolve, by upgrading half the node.
func weigh(repository *Repository, suite string, system System) (used bool, notes []string) {
	info := repo.Identify(repository.Index, suite)
	id := identity.Identity{Distribution: strings.ToLower(info.Distribution), Family: info.Family, Series: info.Series}
	fit := id.Fit(system.Release)
	if fit == identity.Fits || fit == identity.SeriesUnknown {
		return true, nil
	}
	// Systems such as Kylin have no packages of their own from Docker and others, and take those for an EL.
	isEL := system.Manager == deps.Yum || strings.HasPrefix(system.Platform, "platform:el")
	borrowsFromEL := id.Distribution == "" && !isEL && !system.OneOfSeveral
	if fit == identity.OtherDistribution || borrowsFromEL {
		return true, []string{words.Sprintf("%s is for %s, and was used for %s %s all the same.", repository.Label, id, system.Name, system.Series)}
	}
	return false, []string{words.Sprintf("Left out %s for %s %s, since it is for %s.", repository.Label, system.Name, system.Series, id)}
}

// keepBackportsForGaps leaves a suite that apt would not upgrade from with only the names that the others lack.
func keepBackportsForGaps(repositories []*Repository) {
	for _, backports := range repositories {
		if !backports.notAutomatic {
			continue
		}
		backports.Index = backports.Index.Only(func(p *deps.Package) bool {
			return !slices.ContainsFunc(repositories, func(other *Repository) bool { return !other.notAutomatic && other.Index.Has(p.Name) })
		})
	}
}

// Download passes a package's file to save, and checks it against the index. After a failure save is called again,
// with the file from its start, until every mirror has been tried.
func (r *Repository) Download(ctx context.Context, p *deps.Package, save func(io.Reader) error) error {
	if _, digits, _ := strings.Cut(p.Checksum, ":"); digits == "" {
		return words.Errorf("its index has no checksum for it")
	}
	return readFromAny(ctx, r.mirrors, p.Path, func(file io.Reader) error {
		return repo.Check(io.LimitReader(file, p.Size+1), p.Checksum, save)
	})
}
