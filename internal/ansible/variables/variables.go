// Package variables reads Ansible variables without evaluating them. It follows "{{ name }}", and nothing else of Jinja.
package variables

import (
	"regexp"
	"strings"
)

// Limits of following references, which may loop or multiply.
const (
	maxReferences = 100
	maxLength     = 4096
)

// Set is variables by name, as written. A list or a map is its JSON.
type Set map[string]string

// Layers are sets of variables, the one that wins first.
type Layers []Set

// Value is as much of a variable as can be told.
type Value struct {
	// Text is the start of the value, and all of it when Whole is set.
	Text  string
	Whole bool
	// Origin is the variable in whose own text the value starts.
	Origin string
	// Undefined is the variable at which the text ends because no layer has it. Ansible may know it as a fact.
	Undefined string
}

// Raw returns a variable as it is written.
func (l Layers) Raw(name string) (text string, defined bool) {
	for _, set := range l {
		if text, defined := set[name]; defined {
			return text, true
		}
	}
	return "", false
}

var (
	jinjaStart = regexp.MustCompile(`\{[{%#]`)
	reference  = regexp.MustCompile(`^\{\{\s*([A-Za-z_]\w*)\s*\}\}`)
)

// Value expands a variable up to the first thing that only Ansible can work out.
func (l Layers) Value(name string) Value {
	e := expansion{layers: l}
	e.value.Whole = e.expand(name)
	return e.value
}

type expansion struct {
	layers     Layers
	value      Value
	references int
}

// expand adds a variable to the value, and reports whether it came to the variable's end.
func (e *expansion) expand(name string) bool {
	rest, defined := e.layers.Raw(name)
	if !defined {
		e.value.Undefined = name
		return false
	}
	e.references++
	if e.references > maxReferences || len(e.value.Text) > maxLength {
		return false
	}
	for {
		start := jinjaStart.FindStringIndex(rest)
		if start == nil {
			e.add(name, rest)
			return true
		}
		e.add(name, rest[:start[0]])
		match := reference.FindStringSubmatch(rest[start[0]:])
		if match == nil || !e.expand(match[1]) {
			return false
		}
		rest = rest[start[0]+len(match[0]):]
	}
}

func (e *expansion) add(origin, text string) {
	if strings.TrimSpace(e.value.Text) == "" {
		e.value.Origin = origin
	}
	e.value.Text += text
}

// Plain returns a variable of the set, or nothing unless all of it can be told.
func (s Set) Plain(name string) string {
	value := Layers{s}.Value(name)
	if !value.Whole {
		return ""
	}
	return value.Text
}
