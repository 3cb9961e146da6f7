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
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/osdetect"
)

// indexesAtOnce bounds memory as well as connections.
const indexesAtOnce = 3

// Options says where packages come from, and what vouches for them.
type Options struct {
	// From holds addresses, folders, ISOs, apt lines and source lists. With none, Machine's own lists or the built-in sources are read.
	From     []string
	Mirrors  download.Mirrors
	Contacts *download.Contacts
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
	// Installed are the packages of one of the nodes, which tell its $releasever.
	Installed []*deps.Package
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
	// packageKeys is set when nothing vouches for the index, so that each package must be signed by one of these.
	packageKeys openpgp.EntityList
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
	if len(r.From) > 0 {
		return r.readFrom(ctx, r.From, system)
	}
	public := builtIn(system.Release, r.Mirrors.China)
	own, err := r.ownLists(system)
	var notes []string
	if (len(own) > 0 || err != nil) && !r.mirrorsAny(public) {
		var repositories []*Repository
		if err == nil {
			repositories, notes, err = r.readFrom(ctx, own, system)
		}
		if err == nil || len(public) == 0 || ctx.Err() != nil {
			return repositories, notes, err
		}
		notes = []string{words.Sprintf("Used the built-in sources, as this machine's own failed: %v.", err)}
	}
	if len(public) == 0 {
		return nil, nil, words.Errorf("gapready knows no public source for %s %s; name one with --from, such as the system's DVD", system.Name, system.Series)
	}
	repositories, more, err := r.readPlaces(ctx, public, system)
	return repositories, append(notes, more...), err
}

// mirrorsAny says whether --mirror is meant for one of the places.
func (r *Reader) mirrorsAny(places []place) bool {
	return slices.ContainsFunc(places, func(p place) bool {
		address := slices.Concat(p.Addresses, p.MirrorLists)[0]
		return r.Mirrors.China || r.Mirrors.Redirect(address) != address
	})
}

func (r *Reader) readFrom(ctx context.Context, from []string, system System) ([]*Repository, []string, error) {
	places, err := r.places(from, system)
	if err != nil {
		return nil, nil, err
	}
	return r.readPlaces(ctx, places, system)
}

func (r *Reader) readPlaces(ctx context.Context, places []place, system System) ([]*Repository, []string, error) {
	var addresses []string
	for i, p := range places {
		for _, address := range slices.Concat(p.Addresses, p.MirrorLists) {
			addresses = append(addresses, r.Mirrors.Redirect(address))
		}
		if address, _, _ := strings.Cut(p.label, " "); r.Mirrors.Redirect(address) != address {
			places[i].label = web.Redact(r.Mirrors.Redirect(address)) + p.label[len(address):]
		}
	}
	r.Contacts.Add(addresses...)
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

// readPlace takes the index from the first mirror that gives it. It waits to retry only when every mirror has failed.
func (r *Reader) readPlace(ctx context.Context, p place, system System) (*Repository, error) {
	mirrors, err := r.mirrorsOf(ctx, p, r.yumVars(system))
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		var firstErr, temporary error
		for i, m := range mirrors {
			repository := &Repository{Label: p.label, mirrors: slices.Concat(mirrors[i:], mirrors[:i])}
			m.client = r.Client.Once()
			err := indexReader{Reader: r, place: p, system: system, mirror: m, repository: repository}.read(ctx)
			if err == nil {
				return repository, nil
			}
			firstErr = cmp.Or(firstErr, err)
			if web.Temporary(err) {
				temporary = err
			}
		}
		if !r.Client.WaitToRetry(ctx, attempt, temporary) {
			return nil, cmp.Or(temporary, firstErr)
		}
	}
}

// indexReader reads one repository's index from one mirror.
type indexReader struct {
	*Reader
	place      place
	system     System
	mirror     mirror
	repository *Repository
}

func (r indexReader) read(ctx context.Context) error {
	if r.system.Family == osdetect.Debian {
		return r.apt(ctx)
	}
	return r.yum(ctx)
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
		case !r.mirror.has(p.Path):
			outside++
		default:
			packages = append(packages, p)
		}
		return nil
	}
	err := r.mirror.read(ctx, name, func(file io.Reader) error {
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
		return true, []string{words.Sprintf("%s is for %s, but was used for %s %s anyway.", repository.Label, id, system.Name, system.Series)}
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

// Item is the download of a package, from any of the mirrors.
func (r *Repository) Item(p *deps.Package) (download.Item, error) {
	item := download.Item{Checksum: p.Checksum, Size: p.Size}
	for _, m := range r.mirrors {
		if m.has(p.Path) {
			item.Origins = append(item.Origins, m.origin(p.Path, r.Label))
		}
	}
	if _, digits, _ := strings.Cut(p.Checksum, ":"); digits == "" {
		return item, words.Errorf("its index has no checksum for it")
	}
	return item, nil
}
