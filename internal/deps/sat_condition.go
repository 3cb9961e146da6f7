package deps

import (
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/osdetect"
)

// term says that a package is there, or that it is absent.
type term struct {
	pkg    *Package
	absent bool
}

func present(q *Package) term { return term{pkg: q} }
func absent(q *Package) term  { return term{pkg: q, absent: true} }

// holdsAny says whether one of the terms is true of a set of packages.
func holdsAny(terms []term, set map[*Package]bool) bool {
	return slices.ContainsFunc(terms, func(t term) bool { return set[t.pkg] != t.absent })
}

// condition holds when each of its lists has a term that holds.
type condition [][]term

func (c condition) holds(set map[*Package]bool) bool {
	return every(c, func(terms []term) bool { return holdsAny(terms, set) })
}

func anyPresent(packages []*Package) []term {
	terms := make([]term, len(packages))
	for i, q := range packages {
		terms[i] = present(q)
	}
	return terms
}

func oneOf(packages []*Package) condition { return condition{anyPresent(packages)} }

func noneOf(packages []*Package) condition {
	lists := make(condition, len(packages))
	for i, q := range packages {
		lists[i] = []term{absent(q)}
	}
	return lists
}

// requirement returns what meets one entry of a package's Requires or Depends.
func (p *pool) requirement(owner *Package, entry string) condition {
	if p.family == osdetect.Debian {
		var found []*Package
		for _, alternative := range splitAt(entry, "|") {
			found = append(found, p.satisfiers(owner, p.parse(alternative))...)
		}
		return oneOf(found)
	}
	if !isRich(entry) {
		return oneOf(p.providers(p.parse(entry)))
	}
	if e := parseRich(entry); e != nil {
		return p.conditionOf(e, false)
	}
	return oneOf(nil)
}

// conflict returns what keeps the peace with one entry of a package's Conflicts or Breaks.
func (p *pool) conflict(owner *Package, entry string) condition {
	if !isRich(entry) {
		return noneOf(p.victims(owner, p.parse(entry)))
	}
	e := parseRich(entry)
	if e == nil {
		return nil
	}
	onlyItself := func(terms []term) bool { return len(terms) == 1 && terms[0] == absent(owner) }
	return slices.DeleteFunc(p.conditionOf(e, true), onlyItself)
}

// conditionOf returns what makes an expression true or, if negated, false.
func (p *pool) conditionOf(e *expression, negated bool) condition {
	if p.effort.spent() {
		return nil
	}
	all, some := slices.Concat[condition], p.either
	if negated { // De Morgan
		all, some = some, all
	}
	is := func(operand int) condition { return p.conditionOf(e.operands[operand], negated) }
	conditionFails := func() condition { return p.conditionOf(e.operands[1], !negated) }
	hasElse := len(e.operands) == 3
	switch {
	case e.operator == "and":
		return all(p.conditionsOf(e.operands, negated)...)
	case e.operator == "or":
		return some(p.conditionsOf(e.operands, negated)...)
	case e.operator == "if" && hasElse:
		return all(some(is(0), conditionFails()), some(is(2), is(1)))
	case e.operator == "if":
		return some(is(0), conditionFails())
	case e.operator == "unless" && hasElse:
		return some(all(is(0), conditionFails()), all(is(2), is(1)))
	case e.operator == "unless":
		return all(is(0), conditionFails())
	case negated:
		return noneOf(p.matches(e))
	}
	return oneOf(p.matches(e))
}

func (p *pool) conditionsOf(operands []*expression, negated bool) []condition {
	parts := make([]condition, len(operands))
	for i, operand := range operands {
		parts[i] = p.conditionOf(operand, negated)
	}
	return parts
}

// either holds when one of its parts does.
func (p *pool) either(parts ...condition) condition {
	product := condition{nil}
	for _, part := range parts {
		if len(product)*len(part) > MaxRichClauses {
			p.effort.giveUp()
		}
		var next condition
		for _, left := range product {
			for _, right := range part {
				p.effort.spend(10 * (1 + len(left) + len(right)))
				if p.effort.spent() {
					return nil
				}
				next = append(next, slices.Concat(left, right))
			}
		}
		product = next
	}
	return product
}

// matches returns the packages that satisfy an expression on their own.
func (p *pool) matches(e *expression) []*Package {
	p.effort.spend(100)
	if e.operator == "" {
		return p.providers(e.relation)
	}
	found := slices.Clone(p.matches(e.operands[0]))
	for _, operand := range e.operands[1:] {
		others := p.matches(operand)
		inOthers := func(q *Package) bool { return slices.Contains(others, q) }
		switch e.operator {
		case "or":
			found = lists.AppendNew(found, others...)
		case "without":
			found = slices.DeleteFunc(found, inOthers)
		default:
			found = filter(found, inOthers)
		}
	}
	return found
}
