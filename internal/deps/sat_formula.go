package deps

import (
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/osdetect"
)

// ruleKind is why a clause exists.
type ruleKind uint8

const (
	ruleWanted ruleKind = iota + 1
	ruleRequires
	ruleConflicts
	ruleObsoletes
	// ruleOneVersion keeps apart two packages of one name.
	ruleOneVersion
	// ruleKeep keeps an installed package, or a successor of it.
	ruleKeep
	ruleHold
	ruleNoDowngrade
	// rulePreference is dropped when it cannot hold.
	rulePreference
)

// rule is the meaning of a clause.
type rule struct {
	kind  ruleKind
	owner *Package
	// text is the relation, or the wanted name.
	text string
}

// formula is a request as clauses, over every package that could come into it.
type formula struct {
	*pool
	packages  []*Package
	variables map[*Package]int
	// reached holds the packages that something may bring in, and queue those whose own rules are yet to be added.
	reached []bool
	queue   []*Package
	clauses []*clause
	// goals are settled first, in order: what is wanted, then what is installed.
	goals []*clause
	// choices lists, by variable, the clauses that may call for a guess once it is true.
	choices [][]*clause
	// general are the other clauses that may call for one.
	general []*clause
}

func newFormula(p *pool, jobs []job) *formula {
	f := &formula{pool: p, variables: map[*Package]int{}}
	for _, j := range jobs {
		wanted := rule{kind: ruleWanted, text: j.name}
		f.goals = append(f.goals, f.add(wanted, anyPresent(j.matches)))
		f.general = append(f.general, f.add(wanted, anyPresent(j.best)))
	}
	for _, old := range p.installed.packages {
		f.addInstalled(old)
	}
	for ; len(f.queue) > 0 && !p.effort.spent(); f.queue = f.queue[1:] {
		f.addRelations(f.queue[0])
		if p.isNew(f.queue[0]) {
			f.addVersionRules(f.queue[0])
		}
	}
	f.allowReinstalls(f.goals[len(jobs):])
	return f
}

func (f *formula) addInstalled(old *Package) {
	successors := f.successors(old)
	f.goals = append(f.goals, f.add(rule{kind: ruleKeep, owner: old}, anyPresent(successors)))
	if f.family == osdetect.RPM && len(successors) > 2 {
		f.addSplits(old, successors)
	}
	if old.Held {
		f.add(rule{kind: ruleHold, owner: old}, []term{present(old)})
	}
}

// successors returns an installed package and those that may take its place.
func (p *pool) successors(old *Package) []*Package {
	found := []*Package{old}
	for _, q := range p.named(old.Name) {
		if p.isNew(q) && p.supersedes(q, old) {
			found = append(found, q)
		}
	}
	replacers := p.replacers(&p.index.catalog, old)
	if p.family == osdetect.RPM {
		replacers = append(replacers, p.replacers(&p.installed.catalog, old)...)
	}
	for _, q := range replacers {
		archFits := p.archOf(q) == p.archOf(old) || q.anyArch() || old.anyArch()
		if archFits && (p.onNode[q] || !p.isReinstall(q)) {
			found = append(found, q)
		}
	}
	return found
}

func (f *formula) addRelations(q *Package) {
	for _, entry := range f.split(q.Requires) {
		f.impose(rule{ruleRequires, q, entry}, f.requirement(q, entry))
	}
	for _, list := range []string{q.Conflicts, q.Breaks} {
		for _, entry := range f.split(list) {
			f.impose(rule{ruleConflicts, q, entry}, f.conflict(q, entry))
		}
	}
	if f.family != osdetect.RPM {
		return
	}
	for _, entry := range f.split(q.Replaces) {
		r := f.parse(entry)
		obsoleted := filter(f.named(r.name), func(old *Package) bool { return old != q && names(r, old) })
		f.impose(rule{ruleObsoletes, q, entry}, noneOf(obsoleted))
	}
}

// addVersionRules sets a new package against the other builds of its name.
func (f *formula) addVersionRules(q *Package) {
	rivals := filter(f.named(q.Name), func(other *Package) bool { return other != q && !f.coexist(q, other) })
	f.impose(rule{kind: ruleOneVersion, owner: q}, noneOf(rivals))
	if f.manager == Dnf && !f.isNative(q) {
		f.addNativeTwin(q)
	}
	if f.isDowngrade(q) {
		f.add(rule{kind: ruleNoDowngrade, owner: q}, []term{absent(q)})
	}
}

// allowReinstalls lets the ISO's copy of an installed build stand in for it, where something calls for that copy.
func (f *formula) allowReinstalls(keeps []*clause) {
	for _, keep := range keeps {
		for q := range f.index.names().find(keep.owner.Name) {
			v, known := f.variables[q]
			if known && f.reached[v] && sameBuild(q, keep.owner) {
				keep.literals = lists.AppendNew(keep.literals, positive(v))
			}
		}
	}
}

// impose makes a condition hold while the rule's owner is installed, but for any part that the node already breaks.
func (f *formula) impose(r rule, c condition) {
	for _, terms := range c {
		meetsItself := slices.Contains(terms, present(r.owner))
		alreadyBroken := f.onNode[r.owner] && !holdsAny(terms, f.onNode)
		if meetsItself || alreadyBroken {
			continue
		}
		added := f.add(r, append([]term{absent(r.owner)}, terms...))
		f.offerChoice(added)
		if f.manager == Dnf && len(added.literals) > 2 {
			f.addPreference(added)
		}
	}
}

func (f *formula) add(r rule, terms []term) *clause {
	c := &clause{rule: r, literals: make([]literal, 0, len(terms))}
	for _, t := range terms {
		c.literals = lists.AppendNew(c.literals, f.literalOf(t))
	}
	f.effort.spend(100 + len(terms)*len(terms)/8)
	f.clauses = append(f.clauses, c)
	return c
}

// literalOf also queues a package that is called for the first time.
func (f *formula) literalOf(t term) literal {
	v, known := f.variables[t.pkg]
	if !known {
		v = len(f.packages)
		f.variables[t.pkg] = v
		f.packages = append(f.packages, t.pkg)
		f.reached = append(f.reached, false)
		f.choices = append(f.choices, nil)
	}
	if t.absent {
		return positive(v).not()
	}
	if !f.reached[v] {
		f.reached[v] = true
		f.queue = append(f.queue, t.pkg)
	}
	return positive(v)
}

// offerChoice registers a clause that propagation alone may not settle.
func (f *formula) offerChoice(c *clause) {
	for _, l := range c.literals {
		if !l.isPositive() && len(c.literals) > 2 {
			f.choices[l.variable()] = append(f.choices[l.variable()], c)
		}
	}
}

// calledFor returns the packages whose presence settles a clause.
func (f *formula) calledFor(c *clause) []*Package {
	return f.packagesOf(filter(c.literals, literal.isPositive))
}

// ruledOut returns the packages whose absence settles a clause.
func (f *formula) ruledOut(c *clause) []*Package {
	return f.packagesOf(filter(c.literals, func(l literal) bool { return !l.isPositive() }))
}

func (f *formula) packagesOf(literals []literal) []*Package {
	var packages []*Package
	for _, l := range literals {
		packages = append(packages, f.packages[l.variable()])
	}
	return packages
}
