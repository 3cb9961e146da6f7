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
	e := p.operand(0)
	if strings.TrimSpace(p.rest) != "" {
		return nil
	}
	return e
}

// isRich says that an RPM dependency is a boolean one, which rpm knows since 4.13.
func isRich(entry string) bool { return strings.HasPrefix(entry, "(") }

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
	if r.name == "" {
		return nil
	}
	r.bound, p.rest = cutBound(strings.TrimLeft(p.rest, " "))
	if r.bound != 0 {
		r.version = p.word()
		if r.version == "" {
			return nil
		}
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
		e.operands = append(e.operands, operand)
		if p.take(")") {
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
	case "without":
		return false
	}
	return operator == "else" && len(e.operands) == 2
}
