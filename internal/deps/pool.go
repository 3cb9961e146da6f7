package deps

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/osdetect"
)

// pool is the packages of a node and of an ISO, as the node's package manager sees them during one Resolve.
type pool struct {
	syntax
	installed   *Installed
	index       *Index
	manager     Manager
	arch        string
	weak        bool
	unexplained bool
	effort      effort

	onNode map[*Package]bool
	// arches are the architectures whose packages the node can take.
	arches  map[string]bool
	modules moduleFilter
	// owners is what the ISO's file lists say of the paths that have been looked up there.
	owners        map[string][]*Package
	pathsToLookUp []string

	// What has been worked out so far.
	hidden   map[*Package]hiding
	versions map[string][]*Package
	found    map[relation][]*Package
	matchers map[string]func(string) bool
}

func newPool(installed *Installed, index *Index, request Request, owners map[string][]*Package) *pool {
	p := &pool{
		syntax:      installed.syntax,
		installed:   installed,
		index:       index,
		manager:     cmp.Or(request.Manager, installed.Manager()),
		arch:        cmp.Or(request.Arch, installed.Arch()),
		weak:        request.Weak,
		unexplained: request.Unexplained,
		onNode:      setOf(installed.packages),
		arches:      map[string]bool{},
		owners:      owners,
		hidden:      map[*Package]hiding{},
		versions:    map[string][]*Package{},
		found:       map[relation][]*Package{},
		matchers:    map[string]func(string) bool{},
	}
	if p.arch == "" {
		p.arch = index.Arch()
	}
	p.arches["386"] = p.family == osdetect.RPM && p.arch == "amd64"
	p.arches[p.arch] = true
	for _, q := range installed.packages {
		p.arches[p.archOf(q)] = true
	}
	if p.manager == Dnf {
		p.modules = newModuleFilter(index.modules, installed.settings)
	}
	return p
}

func (p *pool) isInstalled(q *Package) bool { return p.onNode[q] }
func (p *pool) isNew(q *Package) bool       { return !p.onNode[q] }
func (p *pool) isNative(q *Package) bool    { return p.archOf(q) == p.arch }

// archOf counts a package that runs anywhere as native.
func (p *pool) archOf(q *Package) string {
	if q.anyArch() {
		return p.arch
	}
	return GoArch(q.Arch)
}

// sameSlot says that two packages are versions of each other, as opposed to twins for two architectures.
func (p *pool) sameSlot(a, b *Package) bool {
	switch {
	case a.Name != b.Name:
		return false
	case p.archOf(a) == p.archOf(b):
		return true
	}
	return p.family == osdetect.RPM && (a.anyArch() || b.anyArch())
}

// supersedes says that installing a package takes out another version of it.
func (p *pool) supersedes(q, old *Package) bool { return p.sameSlot(q, old) && !p.installOnly(q) }

// coexist says whether two packages of one name can both be installed.
func (p *pool) coexist(a, b *Package) bool {
	sameVersion := p.compare(a.Version, b.Version) == 0
	switch {
	case p.installOnly(a) && p.installOnly(b):
		return !sameVersion || a.Arch != b.Arch
	case p.sameSlot(a, b) || !sameVersion:
		return false
	case p.family == osdetect.Debian:
		return a.MultiArch == MultiArchSame && b.MultiArch == MultiArchSame
	}
	return true
}

// current returns the newest installed version of a package, or nil.
func (p *pool) current(q *Package) *Package {
	var newest *Package
	for old := range p.installed.names().find(q.Name) {
		if p.sameSlot(old, q) && (newest == nil || p.isNewer(old, newest)) {
			newest = old
		}
	}
	return newest
}

func (p *pool) isDowngrade(q *Package) bool {
	old := p.current(q)
	if old == nil || p.onNode[q] {
		return false
	}
	return p.isNewer(old, q) && !p.installOnly(q)
}

// isReinstall says that a package of the ISO is the very build that the node has.
func (p *pool) isReinstall(q *Package) bool {
	for old := range p.installed.names().find(q.Name) {
		if old != q && old.Arch == q.Arch && p.compare(old.Version, q.Version) == 0 {
			return true
		}
	}
	return false
}

func sameBuild(a, b *Package) bool {
	return a.Name == b.Name && a.Arch == b.Arch && a.Version == b.Version
}

// offered returns some installed packages, and then those of some from the ISO that the manager would consider.
func (p *pool) offered(installed, packages []*Package) []*Package {
	found := slices.Clip(installed)
	for _, q := range packages {
		listed := slices.ContainsFunc(installed, func(old *Package) bool { return sameBuild(old, q) })
		if listed || !p.visible(q) {
			continue
		}
		// Taking the installed build again helps only with rpm, and only if its database entry lacks something.
		if p.family == osdetect.RPM || !p.isReinstall(q) {
			found = append(found, q)
		}
	}
	p.effort.spend(len(found) * (1 + len(installed)))
	return found
}

// named returns the packages of one name, the installed ones first.
func (p *pool) named(name string) []*Package {
	return p.offered(p.installed.Named(name), p.inImage(name))
}

// inImage returns the ISO's packages of one name, the newest first. The list must not be changed.
func (p *pool) inImage(name string) []*Package {
	found, known := p.versions[name]
	if !known && p.effort.manageable(name, MaxVersions, p.index.names()) {
		found = p.index.Named(name)
		p.versions[name] = found
	}
	p.effort.spend(10 * len(found))
	return found
}

// providers returns the packages that satisfy a relation, the installed ones first. The list must not be changed.
func (p *pool) providers(r relation) []*Package {
	found, known := p.found[r]
	if !known && p.effort.manageable(r.name, MaxProviders, p.index.names(), p.index.provides(), p.installed.provides()) {
		found = p.offered(p.installed.providers(r), lists.AppendNew(p.index.providers(r), p.owners[r.name]...))
		p.found[r] = found
	}
	return found
}

// lookUpPaths asks for another try, once the file lists have told who owns the paths in a relation.
func (p *pool) lookUpPaths(text string) {
	if p.index.fileLists == nil {
		return
	}
	for word := range strings.FieldsSeq(text) {
		path := strings.Trim(word, "()")
		_, known := p.owners[path]
		if !known && isPath(path) && !InPrimary(path) {
			p.pathsToLookUp = lists.AppendNew(p.pathsToLookUp, path)
		}
	}
}

// victims returns the packages that a plain Conflicts or Breaks is aimed at. None is aimed at its own package.
func (p *pool) victims(owner *Package, r relation) []*Package {
	return filter(p.providers(r), func(q *Package) bool {
		switch {
		case q == owner:
			return false
		case p.family == osdetect.Debian && q.Name == owner.Name:
			return false
		}
		return r.arch == "" || r.arch == "any" || p.archOf(q) == GoArch(r.arch)
	})
}

// replaces says that a package declares itself the replacement of another.
func (p *pool) replaces(q, old *Package) bool {
	switch {
	case q.Name == old.Name:
		return false
	case p.family == osdetect.Debian:
		return p.conflictsAndReplaces(q, old)
	}
	return obsoletes(q, old)
}

// replacers returns the packages of a catalog that replace one.
func (p *pool) replacers(in *catalog, old *Package) []*Package {
	names := []string{old.Name}
	if p.family == osdetect.Debian {
		for _, entry := range p.split(old.Provides) {
			names = append(names, p.parse(entry).name)
		}
	}
	var found []*Package
	for _, name := range names {
		for q := range in.replaces().find(name) {
			if (p.onNode[q] || p.visible(q)) && p.replaces(q, old) {
				found = lists.AppendNew(found, q)
			}
		}
	}
	return found
}
