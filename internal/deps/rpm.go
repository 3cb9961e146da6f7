package deps

import (
	"cmp"
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/osdetect"
)

// The rules that yum and dnf share.

// rpmJob lets a wanted package give way to one that obsoletes it.
func (p *pool) rpmJob(name string, matches []*Package) job {
	all := slices.Clone(matches)
	for _, q := range matches {
		if q.Name == name {
			obsoleters := p.offered(p.replacers(&p.installed.catalog, q), p.replacers(&p.index.catalog, q))
			all = lists.AppendNew(all, obsoleters...)
		}
	}
	return job{name: name, matches: all, best: p.best(all)}
}

// obsoletes says that an RPM's Obsoletes take in another. They go by its name, not by what it provides.
func obsoletes(q, old *Package) bool {
	for _, entry := range rpmSyntax.split(q.Replaces) {
		if names(rpmSyntax.parse(entry), old) {
			return true
		}
	}
	return false
}

// names says that a relation takes in an RPM by its own name and version.
func names(r relation, q *Package) bool { return r.name == q.Name && rpmSyntax.accepts(r, q.self()) }

// installOnly says that a package is installed beside its other versions.
func (p *pool) installOnly(q *Package) bool {
	if p.family != osdetect.RPM {
		return false
	}
	if p.manager == Yum {
		return p.installed.settings.installOnlyForYum(q)
	}
	provides := func(name string) bool { return slices.Contains(p.providers(relation{name: name}), q) }
	return slices.ContainsFunc(dnfInstallOnly, provides) || slices.ContainsFunc(p.installed.settings.InstallOnly, provides)
}

// excluded says that yum.conf or dnf.conf hides a package.
func (s *Settings) excluded(q *Package) bool {
	if len(s.Excludes) > 0 && matchesAny(s.Excludes, q.spellings()...) {
		return true
	}
	return len(s.Includes) > 0 && !matchesAny(s.Includes, q.spellings()...)
}

// lockedOut says that the versionlock plugin hides a package.
func (s *Settings) lockedOut(q *Package) bool {
	if s.outOfRange(q) {
		return true
	}
	if len(s.Locks)+len(s.Bans) == 0 {
		return false
	}
	parts := splitVersion(q.Version)
	version := parts.upstream + "-" + parts.release
	locks := s.Locks[q.Name]
	if len(locks) > 0 && !matchesAny(locks, version) {
		return true
	}
	return matchesAny(s.Bans, q.Name+"-"+version)
}

// spellings are the ways in which the settings of yum and dnf may name a package.
func (p *Package) spellings() []string {
	parts := splitVersion(p.Version)
	epoch := cmp.Or(parts.epoch, "0") + ":"
	withRelease := parts.upstream + "-" + parts.release
	all := []string{p.Name, p.Name + "." + p.Arch}
	for _, version := range []string{parts.upstream, withRelease, withRelease + "." + p.Arch} {
		all = append(all, p.Name+"-"+version, p.Name+"-"+epoch+version, epoch+p.Name+"-"+version)
	}
	return all
}
