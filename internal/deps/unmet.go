package deps

import (
	"strings"

	"github.com/gapready/gapready/osdetect"
)

// describeUnmet says what the node and the image have instead of what a package needs, and what to bring.
func (p *pool) describeUnmet(chain string, owner *Package, entry string) problem {
	r := p.firstRelation(entry)
	needs := chain + " needs " + p.spell(entry)
	bring := Step{Name: plainName(r.name)}
	if r.bound == equal {
		bring.Version = r.version
	}
	hidden := p.hiddenProvider(r)
	if old, version := p.offering(&p.installed.catalog, r.name); old != nil && r.bound != 0 && version != "" {
		if r.bound&newer == 0 && Compare(p.Family, version, r.version) >= 0 {
			bring = p.matching(owner, r, old)
		} else if old.Name != bring.Name {
			bring = Step{Name: old.Name}
		}
		if needs += "; this node has " + version; hidden == "" {
			return problem{needs, bring}
		}
	}
	if hidden != "" {
		return problem{text: needs + "; " + hidden}
	}
	if q, version := p.offering(&p.index.catalog, r.name); q != nil && r.bound != 0 && version != "" && len(p.providers(r)) == 0 {
		return problem{needs + "; the image has " + version, bring}
	}
	for _, q := range p.providers(r) {
		if p.isDowngrade(q) {
			return problem{needs + ", which only " + q.String() + " provides; this node has " + p.current(q).Version, Step{Name: owner.Name}}
		}
	}
	if library := libraryOf(r.name); library != r.name {
		if have := p.providers(relation{name: library}); len(have) > 0 {
			return problem{needs + ", for which " + p.best(have)[0].String() + " is too old", Step{Name: p.best(have)[0].Name}}
		}
		bring.Name = library
	}
	return problem{needs + ", which is neither in the image nor on this node", bring}
}

// matching returns the build of owner that goes with a sibling. Its version is known when owner pins its own version.
func (p *pool) matching(owner *Package, pin relation, sibling *Package) Step {
	step := Step{Name: owner.Name}
	own, pinned, theirs := splitVersion(owner.Version), splitVersion(pin.version), splitVersion(sibling.Version)
	if pin.bound == equal && own.upstream == pinned.upstream && (own.release == pinned.release || pinned.release == "") {
		if step.Version = sibling.Version; own.epoch != pinned.epoch {
			step.Version = strings.TrimPrefix(own.epoch+":", ":") + strings.TrimPrefix(sibling.Version, theirs.epoch+":")
		}
	}
	return step
}

// offering returns a package of the catalog that has or provides a name, with the newest version of that name.
func (p *pool) offering(in *catalog, name string) (found *Package, version string) {
	if named := in.Named(name); len(named) > 0 {
		return named[0], named[0].Version
	}
	for q, entry := range in.provides().find(name) {
		if offered := p.parse(entry).version; found == nil || Compare(p.Family, offered, version) > 0 {
			found, version = q, offered
		}
	}
	return found, version
}

// hiddenProvider says why the image's providers of a relation are of no use, if it has only such. Those for another
// architecture are as good as absent.
func (p *pool) hiddenProvider(r relation) string {
	var why string
	for _, q := range p.index.providers(r) {
		switch {
		case p.whyHidden(q) == "":
			return ""
		case p.hiddenByArch(q) == "":
			why = "the image's " + q.String() + " " + p.whyHidden(q)
		}
	}
	return why
}

// firstRelation returns the first plain relation in a dependency.
func (p *pool) firstRelation(entry string) relation {
	if p.Family == osdetect.Debian {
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
	if p.Family == osdetect.RPM {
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
	if file, rest, _ := strings.Cut(capability, "("); strings.Contains(file, ".so") && strings.HasSuffix(rest, ")(64bit)") {
		return file + "()(64bit)"
	}
	return capability
}

// plainName drops the architecture from a capability such as glibc(x86-64), which leaves the package's name.
func plainName(capability string) string {
	return strings.TrimSuffix(strings.TrimSuffix(capability, "(x86-64)"), "(aarch-64)")
}
