package deps

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/osdetect"
)

// The problems that any manager can have, each with what to bring.

func (p *pool) describeAbsence(name string) problem {
	if hidden := p.describeHidden(relation{name: name}); hidden != "" {
		return problem{text: words.Sprintf("%s is wanted; %s", name, hidden)}
	}
	return problem{words.Sprintf("%s is neither in the ISO nor on this node", name), Step{Name: name}}
}

// describeUnmet adds to a sentence about a need what the node and the ISO have instead, and says what to bring.
func (p *pool) describeUnmet(needs string, owner *Package, entry string) problem {
	r := p.firstRelation(entry)
	bring := stepFor(r.name)
	if r.bound == equal {
		bring.Version = r.version
	}
	old, onNode := p.offering(&p.installed.catalog, r)
	if old != nil {
		needs = words.Sprintf("%s; this node has %s", needs, onNode)
	}
	if hidden := p.describeHidden(r); hidden != "" {
		return problem{text: words.Sprintf("%s; %s", needs, hidden)}
	}
	if old != nil {
		nodeIsAhead := !r.bound.has(newer) && p.compare(onNode, r.version) >= 0
		switch {
		case nodeIsAhead:
			bring = p.matching(owner, r, old)
		case old.Name != bring.Name:
			bring = Step{Name: old.Name}
		}
		return problem{needs, bring}
	}
	if q, inImage := p.offering(&p.index.catalog, r); q != nil && len(p.providers(r)) == 0 {
		return problem{words.Sprintf("%s; the ISO has %s", needs, inImage), bring}
	}
	if q := first(p.providers(r), p.isDowngrade); q != nil {
		text := words.Sprintf("%s, which only %s provides; this node has %s", needs, q, p.current(q).Version)
		return problem{text, p.newerBuildOf(owner)}
	}
	if library := libraryOf(r.name); library != r.name {
		if have := p.best(p.providers(relation{name: library})); len(have) > 0 {
			return problem{words.Sprintf("%s, for which %s is too old", needs, have[0]), Step{Name: have[0].Name}}
		}
		bring.Name = library
	}
	return problem{words.Sprintf("%s, which is neither in the ISO nor on this node", needs), bring}
}

// describeStranded is for an installed package whose dependency is met by old, and not by what takes old's place.
func (p *pool) describeStranded(successor chain, old, stranded *Package, entry string) problem {
	return problem{
		text: words.Sprintf("%s; this node's %s needs %s, and the ISO has no %s to match",
			successor.replaces(old), stranded, p.spell(entry), p.newerBuildOf(stranded).Spec(p.manager)),
		bring: p.matching(stranded, p.firstRelation(entry), successor.pkg),
	}
}

// describeConflict is for an entry of the owner's Conflicts or Breaks.
func (p *pool) describeConflict(owner, victim chain, entry string) problem {
	conflict := p.spell(entry)
	if owner.pkg == victim.pkg {
		return problem{text: owner.conflictsWith(conflict)}
	}
	var bring Step
	if p.firstRelation(entry).bound.has(older) && !p.canOutgrow(owner.pkg, victim.pkg, entry) {
		bring = p.newerBuildOf(victim.pkg)
	}
	text := owner.conflictsWith(victim.asObject())
	if owner.installed {
		text = victim.conflictsWith(owner.asObject())
	}
	if conflict != victim.pkg.Name {
		text = words.Sprintf("%s (%s rules out %s)", text, owner.pkg.Name, conflict)
	}
	return problem{text, bring}
}

// canOutgrow says that the ISO has a newer version of a conflict's victim, at which the conflict is not aimed.
func (p *pool) canOutgrow(owner, victim *Package, entry string) bool {
	victims := p.victims(owner, p.firstRelation(entry))
	return slices.ContainsFunc(p.named(victim.Name), func(q *Package) bool {
		return p.sameSlot(q, victim) && p.isNewer(q, victim) && !slices.Contains(victims, q)
	})
}

// describeVersions is for two builds of one name that cannot both be installed.
func (p *pool) describeVersions(one, other chain) problem {
	q := one.pkg
	if p.sameSlot(q, other.pkg) || p.compare(q.Version, other.pkg.Version) == 0 {
		return problem{text: one.excludes(other)}
	}
	behind, ahead := other.pkg, q
	if p.isNewer(behind, ahead) {
		behind, ahead = ahead, behind
	}
	bring := p.newerBuildOf(behind)
	bring.Version = ahead.Version
	return problem{one.differsFromTwin(other), bring}
}

// offering returns the newest version that a catalog has of the name in a versioned relation, and its package, or nil.
func (p *pool) offering(in *catalog, r relation) (found *Package, version string) {
	if r.bound == 0 {
		return nil, ""
	}
	if named := in.Named(r.name); len(named) > 0 {
		return named[0], named[0].Version
	}
	for q, entry := range in.provides().find(r.name) {
		offered := p.parse(entry).version
		if offered != "" && (found == nil || p.compare(offered, version) > 0) {
			found = q
			version = offered
		}
	}
	return found, version
}

// firstRelation returns the first plain relation in a dependency.
func (p *pool) firstRelation(entry string) relation {
	if p.family == osdetect.Debian {
		entry, _, _ = strings.Cut(entry, "|")
	} else if e := parseRich(entry); e != nil {
		for e.operator != "" {
			e = e.operands[0]
		}
		return e.relation
	}
	return p.parse(entry)
}

// spell writes a dependency on one line, in the same way for both families.
func (p *pool) spell(entry string) string {
	if p.family == osdetect.RPM {
		return entry
	}
	var alternatives []string
	for _, alternative := range splitAt(entry, "|") {
		alternatives = append(alternatives, p.parse(alternative).String())
	}
	return strings.Join(alternatives, " or ")
}

// libraryOf turns a symbol version such as libc.so.6(GLIBC_2.34)(64bit) into its library, libc.so.6()(64bit).
func libraryOf(capability string) string {
	file, rest, _ := strings.Cut(capability, "(")
	if strings.Contains(file, ".so") && strings.HasSuffix(rest, ")(64bit)") {
		return file + "()(64bit)"
	}
	return capability
}

// stepFor turns a capability such as glibc(x86-64) into the package's name, and its architecture if that is 32-bit.
func stepFor(capability string) Step {
	if name, found := strings.CutSuffix(capability, "(x86-32)"); found {
		return Step{Name: name, Arch: "i686"}
	}
	return Step{Name: strings.TrimSuffix(strings.TrimSuffix(capability, "(x86-64)"), "(aarch-64)")}
}
