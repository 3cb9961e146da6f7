package kubespray

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// setting is the value of one of Kubespray's variables. Users write those in many shapes, and its templates take them all.
type setting struct{ value any }

// UnmarshalJSON takes any value.
func (s *setting) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &s.value) }

// get returns one value of a mapping.
func (s setting) get(key string) setting {
	mapping, _ := s.value.(map[string]any)
	return setting{mapping[key]}
}

func (s setting) keys() []string {
	mapping, _ := s.value.(map[string]any)
	return slices.Sorted(maps.Keys(mapping))
}

// list takes a single value for a list of one.
func (s setting) list() []setting {
	values, isList := s.value.([]any)
	if !isList && s.value != nil {
		return []setting{s}
	}
	var list []setting
	for _, value := range values {
		list = append(list, setting{value})
	}
	return list
}

func (s setting) text() string {
	switch value := s.value.(type) {
	case nil:
		return ""
	case float64:
		return fmt.Sprintf("%.0f", value) // a password of digits
	}
	return fmt.Sprint(s.value)
}

func (s setting) texts() []string {
	var texts []string
	for _, item := range s.list() {
		texts = append(texts, item.text())
	}
	return texts
}

// entries returns a mapping as NAME=VALUE, or else the texts of a list.
func (s setting) entries() (entries []string) {
	if _, isMapping := s.value.(map[string]any); !isMapping {
		return s.texts()
	}
	for _, name := range s.keys() {
		entries = append(entries, name+"="+s.get(name).text())
	}
	return entries
}

func (s setting) isTrue() bool { return strings.EqualFold(s.text(), "true") }
