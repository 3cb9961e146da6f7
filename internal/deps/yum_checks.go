package deps

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
)

// What can stop an install after yum has resolved it.

// checkRichDependencies refuses what rpm 4.11 cannot read. A package with a rich dependency of any kind says that it
// needs rpmlib(RichDependencies), and yum itself stops at one that is required.
func (y *yum) checkRichDependencies() {
	for _, q := range y.ts.added() {
		for _, list := range []string{q.Requires, q.Conflicts, q.Recommends, q.Supplements} {
			for _, entry := range y.split(list) {
				if isRich(entry) {
					y.fail(problem{text: y.chain(q).hasRichDependency(entry)})
				}
			}
		}
	}
}

// checkMultilib follows the protected_multilib check in buildTransaction: twins must end up with one version.
// It looks at the node only where a single build of a name comes in.
func (y *yum) checkMultilib() {
	if !y.isMultilib() {
		return
	}
	for _, q := range y.ts.added() {
		builds := filter(y.ts.addedNamed(q.Name), func(other *Package) bool { return !y.installOnly(other) })
		if len(builds) == 0 || builds[0] != q {
			continue
		}
		if len(builds) == 1 {
			builds = filter(y.installed.Named(q.Name), y.willHave)
		}
		for _, other := range builds {
			if !y.sameVersion(q, other) {
				y.failMultilib(q, other)
			}
		}
	}
}

// alwaysProtected are yum itself, what CentOS 7 lists in /etc/yum/protected.d, and the running kernel.
var alwaysProtected = []string{"yum", "systemd", "kernel"}

// checkProtected follows the protected_packages check in buildTransaction: a protected name must not be obsoleted away.
func (y *yum) checkProtected() {
	for _, m := range y.ts.members {
		name := m.pkg.Name
		protected := slices.Contains(alwaysProtected, name) || slices.Contains(y.installed.settings.Protected, name)
		if m.mode != obsoleted || !protected {
			continue
		}
		if every(y.installed.Named(name), y.ts.obsoletes) && len(y.ts.addedNamed(name)) == 0 {
			y.fail(problem{text: words.Sprintf("%s, which yum protects from removal", y.chain(m.successor).obsoletes(y.chain(m.pkg)))})
		}
	}
}

// outcome returns the packages that the node ends up with. yum hands rpm only the incoming ones,
// and rpm finds out for itself what they replace, in rpmtsAddInstallElement.
func (y *yum) outcome() []*Package {
	added := filter(y.ts.added(), func(q *Package) bool { return !y.isReinstall(q) })
	erased := map[*Package]bool{}
	for _, q := range added {
		if y.installOnly(q) {
			continue
		}
		for _, old := range y.installed.Named(q.Name) {
			erased[old] = erased[old] || !areTwinArches(q.Arch, old.Arch)
		}
		for _, r := range relationsOf(q.Replaces) {
			for _, old := range y.installed.Named(r.name) {
				erased[old] = erased[old] || old.Name != q.Name && names(r, old)
			}
		}
	}
	return append(filter(y.installed.packages, func(old *Package) bool { return !erased[old] }), added...)
}

// checkAsRPM follows rpmtsCheck in rpm 4.11. It checks every relation of a new package. Of a package that stays, it checks
// those that bear the name of something that comes or goes, whether or not they held before.
func (y *yum) checkAsRPM() {
	outcome := y.outcome()
	stays := setOf(outcome)
	inOutcome := func(q *Package) bool { return stays[q] }
	gone := filter(y.installed.packages, func(old *Package) bool { return !stays[old] })
	coming := y.namesOffered(filter(outcome, y.isNew))
	going := y.namesOffered(gone)
	for _, old := range gone {
		for _, path := range splitAt(old.Files, "\n") {
			going[path] = true
		}
	}
	for _, q := range outcome {
		if y.isNew(q) || len(going) > 0 {
			for _, r := range requirementsOf(q) {
				checked := y.isNew(q) || going[r.name]
				if checked && !slices.ContainsFunc(y.providers(r), inOutcome) {
					y.failNeedInRPM(need{q, r})
				}
			}
		}
		for _, r := range relationsOf(q.Conflicts) {
			if y.isNew(q) || coming[r.name] {
				for _, victim := range filter(y.victims(q, r), inOutcome) {
					y.failConflict(conflict{q, victim, r})
				}
			}
		}
		for _, r := range relationsOf(q.Replaces) {
			for _, victim := range filter(y.named(r.name), inOutcome) {
				involvesNew := y.isNew(q) || y.isNew(victim)
				if involvesNew && victim.Name != q.Name && names(r, victim) {
					y.fail(problem{text: y.chain(q).obsoletes(y.chain(victim))})
				}
			}
		}
	}
}

// namesOffered returns the names of all that some packages provide.
func (y *yum) namesOffered(packages []*Package) map[string]bool {
	offered := map[string]bool{}
	for _, q := range packages {
		for name := range y.offersOf(q) {
			offered[name] = true
		}
	}
	return offered
}
