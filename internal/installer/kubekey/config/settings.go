package config

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/secret"
)

// Settings is a tree of values, which are all text. A key is a path with dots, such as cri.runc_version.
// It may hold passwords, so it does not print.
type Settings struct{ tree map[string]any }

// String hides the values.
func (Settings) String() string { return "(settings)" }

// Merge lays each tree over those before it. A key without a value changes nothing.
func Merge(layers ...Settings) Settings {
	merged := map[string]any{}
	for _, layer := range layers {
		for name, value := range layer.tree {
			over, isTree := value.(map[string]any)
			under, _ := merged[name].(map[string]any)
			if isTree {
				merged[name] = Merge(Settings{under}, Settings{over}).tree
			} else if value != nil {
				merged[name] = value
			}
		}
	}
	return Settings{merged}
}

func (s Settings) value(key string) any {
	var value any = s.tree
	for name := range strings.SplitSeq(key, ".") {
		value = child(value, name)
	}
	return value
}

// child finds the keys of version 3 too, which were put in lower case.
func child(parent any, name string) any {
	tree, _ := parent.(map[string]any)
	if value, found := tree[name]; found {
		return value
	}
	return tree[strings.ToLower(name)]
}

// Text returns the value, or "" if there is none.
func (s Settings) Text(key string) string {
	text, _ := s.value(key).(string)
	return strings.TrimSpace(text)
}

// Has reports whether the key has a value of any shape.
func (s Settings) Has(key string) bool { return s.Summary(key) != "" || len(s.Under(key).tree) > 0 }

// Secret returns the value exactly as it is.
func (s Settings) Secret(key string) secret.Text {
	text, _ := s.value(key).(string)
	return secret.Text(text)
}

// IsTrue reports whether the value is one of YAML 1.1's words for true.
func (s Settings) IsTrue(key string) bool { return s.Summary(key) == "true" }

// Summary returns any value as one line: a truth value as true or false, and a list with spaces between its
// texts. A list of anything else is its length.
func (s Settings) Summary(key string) string {
	items, _ := s.value(key).([]any)
	if texts := s.List(key); len(texts) > 0 {
		return strings.Join(texts, " ")
	}
	if len(items) > 0 {
		return strconv.Itoa(len(items))
	}
	switch strings.ToLower(s.Text(key)) {
	case "true", "yes", "on":
		return "true"
	case "false", "no", "off":
		return "false"
	}
	return s.Text(key)
}

// List returns the texts of a list.
func (s Settings) List(key string) (texts []string) {
	items, _ := s.value(key).([]any)
	for _, item := range items {
		if text, isText := item.(string); isText {
			texts = append(texts, text)
		}
	}
	return texts
}

// Items returns the trees of a list.
func (s Settings) Items(key string) (trees []Settings) {
	items, _ := s.value(key).([]any)
	for _, item := range items {
		tree, _ := item.(map[string]any)
		trees = append(trees, Settings{tree})
	}
	return trees
}

// Keys returns the sorted names at the top of the tree.
func (s Settings) Keys() []string { return slices.Sorted(maps.Keys(s.tree)) }

// IsNull reports whether one of the Keys has no value.
func (s Settings) IsNull(name string) bool { return s.tree[name] == nil }

// Under returns the tree at a key.
func (s Settings) Under(key string) Settings {
	tree, _ := s.value(key).(map[string]any)
	return Settings{tree}
}

// Entry returns the tree under one name, which may have dots in it, as a registry's has.
func (s Settings) Entry(name string) Settings {
	tree, _ := child(s.tree, name).(map[string]any)
	return Settings{tree}
}
