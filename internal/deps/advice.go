package deps

import (
	"slices"

	"github.com/gapready/gapready/osdetect"
)

// Packages that are built together often require each other's very version. Whoever brings a newer build of one of them
// must bring the others too, or make a second trip.

// completeAdvice adds to the missing packages all that are tied to them, and drops the builds that the ISO has already.
// attempted is what the node would have if the install went through regardless.
func (p *pool) completeAdvice(result *Result, attempted []*Package) {
	ties := p.tiesAmong(attempted)
	for i := 0; i < len(result.Missing) && !p.effort.halfSpent(); i++ {
		step := result.Missing[i]
		outgrown := first(attempted, func(q *Package) bool { return p.outgrows(step, q) })
		for _, t := range ties[outgrown] {
			if next := p.follower(t, step.Version); p.outgrows(next, t.pkg) {
				result.bring(next)
			}
		}
		if q := p.buildInImage(step); q != nil {
			p.bringNeedsOf(q, result)
		}
		p.effort.spend(len(attempted))
	}
	result.Missing = slices.DeleteFunc(result.Missing, p.imageHas)
}

// bringNeedsOf lists what a package of the ISO requires, and nothing provides.
func (p *pool) bringNeedsOf(q *Package, result *Result) {
	for _, entry := range p.split(q.Requires) {
		if !slices.ContainsFunc(p.requirement(q, entry), func(terms []term) bool { return len(terms) == 0 }) {
			continue
		}
		p.lookUpPaths(entry)
		if missing := p.describeUnmet("", q, entry).bring; missing.Name != "" {
			result.bring(missing)
		}
	}
}

// outgrows says that a missing package is a newer build of another. One without a version stands for the newest.
func (p *pool) outgrows(step Step, q *Package) bool {
	return p.isFor(step, q) && (step.Version == "" || p.compare(step.Version, q.Version) > 0)
}

// isFor says that a step has a package's name and architecture. One without an architecture is native.
func (p *pool) isFor(step Step, q *Package) bool {
	if step.Arch == "" {
		return step.Name == q.Name && p.isNative(q)
	}
	return step.Name == q.Name && step.Arch == q.Arch
}

func (p *pool) imageHas(step Step) bool { return p.buildInImage(step) != nil }

// buildInImage returns the very build that a step names, if the ISO has it.
func (p *pool) buildInImage(step Step) *Package {
	if step.Version == "" {
		return nil
	}
	return first(p.inImage(step.Name), func(q *Package) bool { return p.isFor(step, q) && p.hasVersion(q, step.Version) })
}

// tie says that a package must change when another does. version is what it expects of that other now.
type tie struct {
	pkg     *Package
	version string
}

// tiesAmong finds the ties of exact requirements, and those between twins.
func (p *pool) tiesAmong(packages []*Package) map[*Package][]tie {
	among := setOf(packages)
	ties := map[*Package][]tie{}
	for _, q := range packages {
		for _, pinned := range p.pinnedBy(q) {
			if !among[pinned] {
				continue
			}
			ties[pinned] = append(ties[pinned], tie{q, pinned.Version})
			if builtTogether(q.Version, pinned.Version) {
				ties[q] = append(ties[q], tie{pinned, q.Version})
			}
		}
		if p.isNative(q) {
			continue
		}
		for _, twin := range p.named(q.Name) {
			if among[twin] && p.isNative(twin) {
				ties[twin] = append(ties[twin], tie{q, q.Version})
				ties[q] = append(ties[q], tie{twin, twin.Version})
			}
		}
	}
	return ties
}

// pinnedBy returns the packages whose own version one requires exactly. A requirement on python(abi) = 2.7 is no such.
func (p *pool) pinnedBy(q *Package) []*Package {
	var pinned []*Package
	for _, entry := range p.split(q.Requires) {
		r := p.parse(entry)
		if r.bound != equal || isRich(entry) {
			continue
		}
		providers := p.providers(r)
		if p.family == osdetect.Debian {
			providers = p.satisfiers(q, r)
		}
		for _, other := range providers {
			if other != q && p.hasVersion(other, r.version) && !p.installOnly(other) {
				pinned = append(pinned, other)
			}
		}
	}
	return pinned
}

// hasVersion takes in every release, if the version has none.
func (p *pool) hasVersion(q *Package, version string) bool {
	return p.accepts(relation{bound: equal, version: version}, q.self())
}

// follower returns the build of a tied package that goes with the other's next version, which may not be known.
func (p *pool) follower(t tie, next string) Step {
	step := p.newerBuildOf(t.pkg)
	if next == "" || !builtTogether(t.pkg.Version, t.version) {
		return step
	}
	ownEpoch := splitVersion(t.pkg.Version).epoch
	step.Version = next
	if ownEpoch != splitVersion(t.version).epoch {
		step.Version = withEpoch(next, ownEpoch)
	}
	return step
}

// newerBuildOf names the architecture only if it is not the node's own.
func (p *pool) newerBuildOf(q *Package) Step {
	if p.isNative(q) {
		return Step{Name: q.Name}
	}
	return Step{Name: q.Name, Arch: q.Arch}
}

// matching returns the build of owner that goes with a sibling. Its version is known when owner pins its own version.
func (p *pool) matching(owner *Package, pin relation, sibling *Package) Step {
	if pin.bound != equal {
		return p.newerBuildOf(owner)
	}
	return p.follower(tie{owner, pin.version}, sibling.Version)
}

// builtTogether says that two versions are the same but for their epochs. The second may leave out the release.
func builtTogether(a, b string) bool {
	x := splitVersion(a)
	y := splitVersion(b)
	return x.upstream == y.upstream && (x.release == y.release || y.release == "")
}

func withEpoch(version, epoch string) string {
	parts := splitVersion(version)
	version = parts.upstream + prefixed("-", parts.release)
	if epoch == "" {
		return version
	}
	return epoch + ":" + version
}

// isStrayTwin says that a 32-bit package is older than the node's 64-bit one. It can meet a requirement that the node has
// outgrown, and the install then fails on its 32-bit dependencies, none of which is what the node lacks.
func (p *pool) isStrayTwin(q *Package) bool {
	if p.isNative(q) || p.onNode[q] {
		return false
	}
	return slices.ContainsFunc(p.installed.Named(q.Name), func(twin *Package) bool { return p.isNative(twin) && p.isNewer(twin, q) })
}
