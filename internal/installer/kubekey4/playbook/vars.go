package playbook

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
)

// Vars are variables as YAML nests them. They are shared, and never changed in place.
type Vars = map[string]any

// Merge lays each of the stronger variables over the weaker. Maps merge. Anything else replaces, also null.
func Merge(weaker Vars, stronger ...Vars) Vars {
	merged := make(Vars, len(weaker)+1)
	maps.Copy(merged, weaker)
	for _, layer := range stronger {
		for name, value := range layer {
			below, isMap := merged[name].(Vars)
			if above, isAlsoMap := value.(Vars); isMap && isAlsoMap {
				value = Merge(below, above)
			}
			merged[name] = value
		}
	}
	return merged
}

// With returns the variables with one more value, at a dotted path.
func With(vars Vars, path string, value any) Vars {
	return Merge(vars, nest(strings.Split(path, "."), value))
}

func nest(path []string, value any) Vars {
	for i := len(path) - 1; i > 0; i-- {
		value = Vars{path[i]: value}
	}
	return Vars{path[0]: value}
}

func dig(value any, path ...string) any {
	for _, name := range path {
		vars, _ := value.(Vars)
		value = vars[name]
	}
	return value
}

// Value returns the value at a dotted path, or nil.
func Value(vars Vars, path string) any { return dig(vars, strings.Split(path, ".")...) }

// Map returns the variables under a dotted path, or nil.
func Map(vars Vars, path string) Vars {
	below, _ := Value(vars, path).(Vars)
	return below
}

// Text returns the value at a dotted path as a template prints it, or "" if it is not set.
func Text(vars Vars, path string) string { return textOf(Value(vars, path)) }

// Bool reports whether the value at a dotted path is true, or the text of it.
func Bool(vars Vars, path string) bool { return strings.EqualFold(Text(vars, path), "true") }

// Int returns the whole number at a dotted path, or 0.
func Int(vars Vars, path string) int {
	number, _ := strconv.Atoi(Text(vars, path))
	return number
}

// Texts returns the list at a dotted path. A single value is a list of one.
func Texts(vars Vars, path string) []string { return textsOf(Value(vars, path)) }

func textOf(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func textsOf(value any) (texts []string) {
	items, isList := value.([]any)
	if !isList && value != nil {
		items = []any{value}
	}
	for _, item := range items {
		texts = append(texts, textOf(item))
	}
	return texts
}
