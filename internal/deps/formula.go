package deps

import (
	"slices"
	"strings"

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
		f.goals = append(f.goals, f.add(rule{kind: ruleWanted, text: j.name}, oneOf(j.matches)[0]))
		f.general = append(f.general, f.add(rule{kind: ruleWanted, text: j.name}, oneOf(j.best)[0]))
	}
	for _, old := range p.installed.packages {
		successors := p.successors(old)
		f.goals = append(f.goals, f.add(rule{kind: ruleKeep, owner: old}, oneOf(successors)[0]))
		if p.Family == osdetect.RPM && len(successors) > 2 {
			f.addSplits(old, successors)
		}
		if old.Held {
			f.add(rule{kind: ruleHold, owner: old}, []term{{pkg: old}})
		}
	}
	for ; len(f.queue) > 0 && !p.effort.spent(); f.queue = f.queue[1:] {
		f.addRequirements(f.queue[0])
		f.addExclusions(f.queue[0])
	}
	f.allowReinstalls(f.goals[len(jobs):])
	return f
}

func (f *formula) allowReinstalls(keeps []*clause) {
	for _, keep := range keeps {
		for q := range f.index.names().find(keep.owner.Name) {
			if v, known := f.variables[q]; known && f.reached[v] && q.Arch == keep.owner.Arch && q.Version == keep.owner.Version {
				keep.literals = appendNew(keep.literals, positive(v))
			}
		}
	}
}

func (f *formula) literalOf(t term) literal {
	v, known := f.variables[t.pkg]
	if !known {
		v = len(f.packages)
		f.variables[t.pkg] = v
		f.packages, f.reached, f.choices = append(f.packages, t.pkg), append(f.reached, false), append(f.choices, nil)
	}
	if t.absent {
		return positive(v).not()
	}
	if !f.reached[v] {
		f.reached[v], f.queue = true, append(f.queue, t.pkg)
	}
	return positive(v)
}

func (f *formula) add(r rule, terms []term) *clause {
	c := &clause{rule: r, literals: make([]literal, 0, len(terms))}
	for _, t := range terms {
		c.literals = appendNew(c.literals, f.literalOf(t))
	}
	f.effort.spend(100 + len(terms)*len(terms)/8)
	f.clauses = append(f.clauses, c)
	return c
}

// impose makes a condition hold while the rule's owner is installed, but for any part that the node already breaks.
func (f *formula) impose(r rule, c condition) {
	for _, terms := range c {
		holdsNow := func(t term) bool { return f.onNode[t.pkg] != t.absent }
		if slices.Contains(terms, term{pkg: r.owner}) || f.onNode[r.owner] && !slices.ContainsFunc(terms, holdsNow) {
			continue
		}
		added := f.add(r, append([]term{{r.owner, true}}, terms...))
		if f.offerChoice(added); f.manager == Dnf && len(added.literals) > 2 {
			f.addPreference(added)
		}
	}
}

// offerChoice registers a clause that propagation alone may not settle.
func (f *formula) offerChoice(c *clause) {
	for _, l := range c.literals {
		if !l.isPositive() && len(c.literals) > 2 {
			f.choices[l.variable()] = append(f.choices[l.variable()], c)
		}
	}
}

func (f *formula) addRequirements(q *Package) {
	for _, entry := range f.split(q.Requires) {
		f.impose(rule{ruleRequires, q, entry}, f.requirement(q, entry))
	}
}

func (p *pool) requirement(owner *Package, entry string) condition {
	if p.Family == osdetect.Debian {
		var found []*Package
		for _, alternative := range splitAt(entry, "|") {
			found = append(found, p.satisfiers(owner, p.parse(alternative))...)
		}
		return oneOf(found)
	}
	if !strings.HasPrefix(entry, "(") {
		return oneOf(p.usable(p.providers(p.parse(entry))))
	}
	if e := parseRich(entry); e != nil {
		return p.conditionOf(e, false)
	}
	return oneOf(nil)
}

func (f *formula) addExclusions(q *Package) {
	for _, list := range []string{q.Conflicts, q.Breaks} {
		for _, entry := range f.split(list) {
			if !strings.HasPrefix(entry, "(") {
				f.impose(rule{ruleConflicts, q, entry}, noneOf(f.victims(q, f.parse(entry))))
			} else if e := parseRich(entry); e != nil {
				onlyItself := func(terms []term) bool { return len(terms) == 1 && terms[0] == term{q, true} }
				f.impose(rule{ruleConflicts, q, entry}, slices.DeleteFunc(f.conditionOf(e, true), onlyItself))
			}
		}
	}
	if f.Family == osdetect.RPM {
		for _, entry := range f.split(q.Replaces) {
			r := f.parse(entry)
			f.impose(rule{ruleObsoletes, q, entry}, noneOf(filter(f.named(r.name), func(old *Package) bool {
				return old != q && f.accepts(r, old.self())
			})))
		}
	}
	if f.onNode[q] {
		return
	}
	f.impose(rule{kind: ruleOneVersion, owner: q}, noneOf(filter(f.named(q.Name), func(other *Package) bool {
		return other != q && !f.coexist(q, other)
	})))
	if f.manager == Dnf && f.archOf(q) != f.arch {
		f.addNativeTwin(q)
	}
	if f.isDowngrade(q) {
		f.add(rule{kind: ruleNoDowngrade, owner: q}, []term{{q, true}})
	}
}
