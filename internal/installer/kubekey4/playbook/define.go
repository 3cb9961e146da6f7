package playbook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/kubekey4/render"
)

// definition sets variables from YAML. Each value is rendered once, in the order of the text.
type definition struct {
	*evaluation
	host *host
	// vars is what the templates see. A value is added to it only if its name has none yet.
	vars Vars
	// doubts has the unknown values among those defined, by dotted path. Known ones have "".
	doubts map[string]string
	// unless is what decides whether the definition happens at all, if that is not known.
	unless string
	// skipped is the first error of a template that was not understood.
	skipped error
}

// define renders the nodes on one host, and gives the variables to the receivers.
func (e *evaluation) define(on *host, receivers []*host, unless string, nodes ...*yaml.Node) error {
	d := &definition{evaluation: e, host: on, vars: e.context(on), doubts: map[string]string{}, unless: unless}
	for _, node := range nodes {
		value, err := d.value(node, nil, false)
		if err != nil {
			return err
		}
		vars, _ := value.(Vars)
		for _, h := range receivers {
			if unless != "" { // a value that may be replaced stays, as the likelier one
				e.set(h, Merge(vars, h.runtime))
			} else {
				e.set(h, vars)
			}
		}
	}
	for _, h := range receivers {
		for path, cause := range d.doubts {
			if cause == "" {
				delete(h.unknown, path)
			} else if Value(h.above, path) == nil {
				h.unknown[path] = cause
			}
		}
	}
	return d.skipped
}

func (d *definition) value(node *yaml.Node, path []string, inList bool) (value any, err error) {
	switch node.Kind {
	case yaml.DocumentNode:
		return d.value(node.Content[0], path, inList)
	case yaml.MappingNode:
		return d.mapping(node, path, inList)
	case yaml.SequenceNode:
		value, err = d.sequence(node, path, inList)
	case yaml.AliasNode:
		return nil, words.Errorf("%s is a YAML alias, which kk does not accept here", strings.Join(path, "."))
	default:
		value, err = d.scalar(node, path)
	}
	if len(path) > 0 && !inList && dig(d.vars, path...) == nil {
		d.vars = Merge(d.vars, nest(path, value))
	}
	return value, err
}

func (d *definition) mapping(node *yaml.Node, path []string, inList bool) (any, error) {
	if existing := dig(d.vars, path...); existing != nil && !inList && len(node.Content) > 0 {
		if _, isMap := existing.(Vars); !isMap {
			return nil, words.Errorf("%s must be a map", strings.Join(path, "."))
		}
	}
	vars := Vars{}
	for pair := range slices.Chunk(node.Content, 2) {
		var err error
		if vars[pair[0].Value], err = d.value(pair[1], append(slices.Clip(path), pair[0].Value), inList); err != nil {
			return nil, err
		}
	}
	return vars, nil
}

func (d *definition) sequence(node *yaml.Node, path []string, inList bool) (any, error) {
	if existing := dig(d.vars, path...); existing != nil && !inList && len(node.Content) > 0 {
		if _, isList := existing.([]any); !isList {
			return nil, words.Errorf("%s must be a list", strings.Join(path, "."))
		}
	}
	items := make([]any, len(node.Content))
	for i, item := range node.Content {
		var err error
		if items[i], err = d.value(item, path, true); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (d *definition) scalar(node *yaml.Node, path []string) (value any, err error) {
	name := strings.Join(path, ".")
	if d.unless != "" || d.host.unknown[name] != "" {
		d.doubts[name] = cmp.Or(d.doubts[name], d.unless)
	}
	if node.Tag != "!!str" {
		err = node.Decode(&value)
		return value, err
	}
	if !render.IsTemplate(node.Value) {
		return node.Value, nil
	}
	output, reads, err := d.engine.Render(node.Value, d.withHostvars(d.vars, node.Value))
	cause := cmp.Or(d.doubt(d.host, reads), d.doubtAmongNew(reads))
	if errors.Is(err, render.ErrNotUnderstood) {
		cause, d.skipped = name, cmp.Or(d.skipped, fmt.Errorf("%s: %w", name, err))
	}
	switch {
	case cause != "":
		d.doubts[name] = cause
		if err != nil {
			return Unknown, nil //nolint:nilerr // the template failed on a value that is not known
		}
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if d.Dialect.TextOnly || json.Unmarshal([]byte(output), &value) != nil {
		return output, nil //nolint:nilerr // what is not JSON is text
	}
	return value, nil
}

// doubtAmongNew is doubt for the values that this definition has made so far.
func (d *definition) doubtAmongNew(reads []string) string {
	for path, cause := range d.doubts {
		if cause != "" && slices.ContainsFunc(reads, func(read string) bool { return within(read, path) || within(path, read) }) {
			return cause
		}
	}
	return ""
}

// nodeOf returns a value as YAML, with the keys of its maps in alphabetical order.
func nodeOf(value any) *yaml.Node {
	var node yaml.Node
	_ = node.Encode(value) // the value came from YAML or JSON
	return &node
}
