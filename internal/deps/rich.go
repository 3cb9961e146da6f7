package deps

import (
	"slices"
	"strings"
)

// Limits of one rich dependency. Real ones nest two or three deep.
const (
	MaxRichDepth   = 32
	MaxRichClauses = 10_000
)

// expression is an RPM dependency: a plain relation, or an operator with its operands.
type expression struct {
	relation relation
	operator string
	// operands of "if" and "unless" are the consequence, the condition, and what follows "else".
	operands []*expression
}

// parseRich returns nil for text that rpm would refuse.
func parseRich(text string) *expression {
	p := richParser{rest: text}
	if e := p.operand(0); strings.TrimSpace(p.rest) == "" {
		return e
	}
	return nil
}

type richParser struct{ rest string }

func (p *richParser) take(prefix string) bool {
	var found bool
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, " "), prefix)
	return found
}

// word ends at a space or at a bracket that it did not open, so that perl(Carp) is one word.
func (p *richParser) word() string {
	depth := 0
	var word string
	word, p.rest = cutWhile(strings.TrimLeft(p.rest, " "), func(c byte) bool {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		return c != ' ' && depth >= 0
	})
	return word
}

func (p *richParser) operand(depth int) *expression {
	if p.take("(") {
		return p.group(depth + 1)
	}
	r := relation{name: p.word()}
	if r.bound, p.rest = cutBound(strings.TrimLeft(p.rest, " ")); r.bound != 0 {
		r.version = p.word()
	}
	if r.name == "" || r.bound != 0 && r.version == "" {
		return nil
	}
	return &expression{relation: r}
}

func (p *richParser) group(depth int) *expression {
	e := &expression{}
	for depth <= MaxRichDepth {
		operand := p.operand(depth)
		if operand == nil {
			break
		}
		if e.operands = append(e.operands, operand); p.take(")") {
			if e.operator == "" {
				return operand
			}
			return e
		}
		if !e.continuesWith(p.word()) {
			break
		}
	}
	return nil
}

func (e *expression) continuesWith(operator string) bool {
	switch e.operator {
	case "":
		e.operator = operator
		return slices.Contains([]string{"and", "or", "if", "unless", "with", "without"}, operator)
	case "and", "or", "with":
		return operator == e.operator
	}
	return operator == "else" && e.operator != "without" && len(e.operands) == 2
}

// term says that a package is there, or that it is absent.
type term struct {
	pkg    *Package
	absent bool
}

// condition holds when each of its lists has a term that holds.
type condition [][]term

// conditionOf returns what makes an expression true or, if negated, false.
func (p *pool) conditionOf(e *expression, negated bool) condition {
	all, some := slices.Concat[condition], p.either
	if negated {
		all, some = some, all
	}
	of := func(operand int, flipped bool) condition {
		return p.conditionOf(e.operands[operand], negated != flipped)
	}
	switch {
	case p.effort.spent():
		return nil
	case e.operator == "and" || e.operator == "or":
		parts := make([]condition, len(e.operands))
		for i := range parts {
			parts[i] = of(i, false)
		}
		if e.operator == "and" {
			return all(parts...)
		}
		return some(parts...)
	case e.operator == "if" && len(e.operands) == 2:
		return some(of(0, false), of(1, true))
	case e.operator == "if":
		return all(some(of(0, false), of(1, true)), some(of(2, false), of(1, false)))
	case e.operator == "unless" && len(e.operands) == 2:
		return all(of(0, false), of(1, true))
	case e.operator == "unless":
		return some(all(of(0, false), of(1, true)), all(of(2, false), of(1, false)))
	case negated:
		return noneOf(p.matches(e))
	}
	return oneOf(p.matches(e))
}

func oneOf(packages []*Package) condition {
	terms := make([]term, len(packages))
	for i, p := range packages {
		terms[i].pkg = p
	}
	return condition{terms}
}

func noneOf(packages []*Package) condition {
	lists := make(condition, len(packages))
	for i, p := range packages {
		lists[i] = []term{{p, true}}
	}
	return lists
}

func (p *pool) either(parts ...condition) condition {
	product := condition{nil}
	for _, part := range parts {
		if len(product)*len(part) > MaxRichClauses {
			p.effort.spend(MaxEffort)
		}
		var next condition
		for _, left := range product {
			for _, right := range part {
				if p.effort.spend(10 * (1 + len(left) + len(right))); p.effort.spent() {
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
	if p.effort.spend(100); e.operator == "" {
		return p.providers(e.relation)
	}
	found := slices.Clone(p.matches(e.operands[0]))
	for _, operand := range e.operands[1:] {
		others := p.matches(operand)
		if e.operator == "or" {
			found = appendNew(found, others...)
			continue
		}
		found = slices.DeleteFunc(found, func(q *Package) bool { return slices.Contains(others, q) == (e.operator == "without") })
	}
	return found
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
