package deps

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/osdetect"
)

// Limits on the packages that share a name, and that provide one.
const (
	MaxVersions  = 1000
	MaxProviders = 10_000
)

// pool is the packages of a node and of an image, as the node's package manager sees them during one Resolve.
type pool struct {
	syntax
	installed *Installed
	index     *Index
	manager   Manager
	arch      string
	weak      bool
	effort    effort

	onNode   map[*Package]bool
	arches   map[string]bool
	modules  moduleFilter
	hidden   map[*Package]string
	versions map[string][]*Package
	found    map[relation][]*Package
	matchers map[string]func(string) bool
	// owners is what the file lists say of the paths that turned out to matter, and doubted those that may yet.
	owners  map[string][]*Package
	doubted []string
}

func newPool(installed *Installed, index *Index, request Request, owners map[string][]*Package) *pool {
	p := &pool{
		syntax: syntax{installed.family}, installed: installed, index: index,
		manager: cmp.Or(request.Manager, installed.Manager()), arch: cmp.Or(request.Arch, installed.Arch()),
		onNode: make(map[*Package]bool, installed.Len()), arches: map[string]bool{}, weak: request.Weak, matchers: map[string]func(string) bool{},
		hidden: map[*Package]string{}, versions: map[string][]*Package{}, found: map[relation][]*Package{}, owners: owners,
	}
	if p.arch == "" {
		p.arch = index.Arch()
	}
	p.arches["386"] = p.Family == osdetect.RPM && p.arch == "amd64"
	p.arches[p.arch] = true
	for _, q := range installed.packages {
		p.onNode[q], p.arches[p.archOf(q)] = true, true
	}
	if p.manager == Dnf {
		p.modules = newModuleFilter(index.modules, installed.settings)
	}
	return p
}

// archOf counts a package that runs anywhere as native.
func (p *pool) archOf(q *Package) string {
	if q.anyArch() {
		return p.arch
	}
	return GoArch(q.Arch)
}

// sameSlot says that two packages are versions of each other, as opposed to twins for two architectures.
func (p *pool) sameSlot(a, b *Package) bool {
	return a.Name == b.Name && (p.archOf(a) == p.archOf(b) || p.Family == osdetect.RPM && (a.anyArch() || b.anyArch()))
}

// supersedes says that installing a package takes out another version of it.
func (p *pool) supersedes(q, old *Package) bool { return p.sameSlot(q, old) && !p.installOnly(q) }

// current returns the newest installed version of a package, or nil.
func (p *pool) current(q *Package) *Package {
	var newest *Package
	for old := range p.installed.names().find(q.Name) {
		if p.sameSlot(old, q) && (newest == nil || Compare(p.Family, old.Version, newest.Version) > 0) {
			newest = old
		}
	}
	return newest
}

func (p *pool) isDowngrade(q *Package) bool {
	old := p.current(q)
	return old != nil && !p.onNode[q] && Compare(p.Family, q.Version, old.Version) < 0 && !p.installOnly(q)
}

// isReinstall says that a package of the image is the very build that the node has.
func (p *pool) isReinstall(q *Package) bool {
	for old := range p.installed.names().find(q.Name) {
		if old != q && old.Arch == q.Arch && Compare(p.Family, old.Version, q.Version) == 0 {
			return true
		}
	}
	return false
}

var installOnlyDefaults = []string{
	"kernel", "kernel-PAE", "installonlypkg(kernel)", "installonlypkg(kernel-module)", "installonlypkg(vm)", "multiversion(kernel)",
}

// installOnly says that a package is installed beside its other versions.
func (p *pool) installOnly(q *Package) bool {
	if p.Family != osdetect.RPM {
		return false
	}
	has := func(name string) bool { return slices.Contains(p.providers(relation{name: name}), q) }
	return slices.ContainsFunc(installOnlyDefaults, has) || slices.ContainsFunc(p.installed.settings.InstallOnly, has) ||
		p.manager == Yum && (q.Name == "kernel-devel" || q.Name == "kernel-debug")
}

// whyHidden says why the manager would never take a package of the image, to follow its name in a sentence.
func (p *pool) whyHidden(q *Package) string {
	why, known := p.hidden[q]
	if !known {
		why = cmp.Or(p.hiddenByArch(q), p.hiddenBySettings(q), p.modules.hides(q), p.hiddenByApt(q))
		p.hidden[q] = why
	}
	return why
}

func (p *pool) hiddenByArch(q *Package) string {
	if p.arches[p.archOf(q)] {
		return ""
	}
	return "is for " + q.Arch
}

func (p *pool) hiddenBySettings(q *Package) string {
	settings := &p.installed.settings
	if settings.excluded(q) {
		return "is excluded in the node's " + string(p.manager) + ".conf"
	}
	if len(settings.Locks)+len(settings.Bans) == 0 {
		return ""
	}
	parts, locks := splitVersion(q.Version), settings.Locks[q.Name]
	if version := parts.upstream + "-" + parts.release; len(locks) > 0 && !matchesAny(locks, version) || matchesAny(settings.Bans, q.Name+"-"+version) {
		return "is ruled out by the node's versionlock"
	}
	return ""
}

// offered filters packages of the image down to those that the manager would consider, given some installed ones.
func (p *pool) offered(installed, packages []*Package) []*Package {
	found := slices.Clip(installed)
	for _, q := range packages {
		// Taking the installed build again helps only with rpm, and only if its database entry lacks something.
		same := func(old *Package) bool { return old.Name == q.Name && old.Arch == q.Arch && old.Version == q.Version }
		if !slices.ContainsFunc(installed, same) && p.whyHidden(q) == "" && (p.Family == osdetect.RPM || !p.isReinstall(q)) {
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

// inImage returns the image's packages of one name, the newest first. The list must not be changed.
func (p *pool) inImage(name string) []*Package {
	found, known := p.versions[name]
	if !known && p.manageable(name, MaxVersions, p.index.names()) {
		found = p.index.Named(name)
		p.versions[name] = found
	}
	p.effort.spend(10 * len(found))
	return found
}

// manageable gives up on a name that so many packages share that comparing them with each other would never end.
func (p *pool) manageable(name string, limit int, tables ...*table) bool {
	for _, t := range tables {
		for range t.find(name) {
			if limit--; limit < 0 || p.effort.spent() {
				p.effort.spend(MaxEffort)
				return false
			}
		}
	}
	return true
}

// providers returns the packages that satisfy a relation, the installed ones first. The list must not be changed.
func (p *pool) providers(r relation) []*Package {
	found, known := p.found[r]
	if !known && p.manageable(r.name, MaxProviders, p.index.names(), p.index.provides(), p.installed.provides()) {
		found = p.offered(p.installed.providers(r), appendNew(p.index.providers(r), p.owners[r.name]...))
		p.found[r] = found
	}
	return found
}

// doubt records the paths in a relation whose owners only the file lists can tell.
func (p *pool) doubt(text string) {
	for word := range strings.FieldsSeq(text) {
		word = strings.Trim(word, "()")
		if _, known := p.owners[word]; !known && p.index.fileLists != nil && strings.HasPrefix(word, "/") && !InPrimary(word) {
			p.doubted = appendNew(p.doubted, word)
		}
	}
}

// satisfiers returns the packages that meet one alternative of a Debian package's dependency.
func (p *pool) satisfiers(owner *Package, r relation) []*Package {
	return filter(p.providers(r), func(q *Package) bool {
		switch r.arch {
		case "":
			return p.archOf(q) == p.archOf(owner) || q.MultiArch == MultiArchForeign
		case "any":
			return q.MultiArch == MultiArchAllowed
		}
		return p.archOf(q) == GoArch(r.arch)
	})
}

// victims returns the packages that a plain Conflicts or Breaks is aimed at. None is aimed at its own package.
func (p *pool) victims(owner *Package, r relation) []*Package {
	return filter(p.providers(r), func(q *Package) bool {
		return q != owner && (p.Family == osdetect.RPM || q.Name != owner.Name) && (r.arch == "" || r.arch == "any" || p.archOf(q) == GoArch(r.arch))
	})
}

// coexist says whether two packages of one name can both be installed.
func (p *pool) coexist(a, b *Package) bool {
	sameVersion := Compare(p.Family, a.Version, b.Version) == 0
	switch {
	case p.installOnly(a) && p.installOnly(b):
		return !sameVersion || a.Arch != b.Arch
	case p.sameSlot(a, b):
		return false
	}
	return sameVersion && (p.Family == osdetect.RPM || a.MultiArch == MultiArchSame && b.MultiArch == MultiArchSame)
}

// replaces says that a package declares itself the replacement of another: by Obsoletes, or by Conflicts with Replaces.
func (p *pool) replaces(q, old *Package) bool {
	if q.Name == old.Name {
		return false
	}
	for _, entry := range p.split(q.Replaces) {
		r := p.parse(entry)
		if p.Family == osdetect.RPM {
			if r.name == old.Name && p.accepts(r, old.self()) {
				return true
			}
			continue
		}
		for _, entry := range p.split(q.Conflicts) {
			if conflict := p.parse(entry); conflict.name == r.name && slices.Contains(p.victims(q, conflict), old) {
				return true
			}
		}
	}
	return false
}

// replacers returns the packages of a catalog that replace one.
func (p *pool) replacers(in *catalog, old *Package) []*Package {
	names := []string{old.Name}
	if p.Family == osdetect.Debian {
		for _, entry := range p.split(old.Provides) {
			names = append(names, p.parse(entry).name)
		}
	}
	var found []*Package
	for _, name := range names {
		for q := range in.replaces().find(name) {
			if (p.onNode[q] || p.whyHidden(q) == "") && p.replaces(q, old) {
				found = appendNew(found, q)
			}
		}
	}
	return found
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// filter leaves the list as it is.
func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}
