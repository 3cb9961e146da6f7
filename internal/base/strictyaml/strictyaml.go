// Package strictyaml decodes YAML that people write by hand.
//
// Unlike yaml.Unmarshal it gives every error a file, line and key, also for a value that is
// well-formed but wrong, and it keeps a scalar as it was typed, so that 9.10 never becomes 9.1.
package strictyaml

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

// maxValues stops aliases from multiplying a small file into a huge one.
const maxValues = 100_000

// Checks validate scalars. A field tagged `check:"name"` passes each of its values to Checks["name"].
type Checks map[string]func(value string) error

// Decode fills the struct at out. A field tagged `required:"true"` must be given, any unknown key
// is an error, and a single value may stand for a list of one.
func Decode(file string, data []byte, out any, checks Checks) error {
	text, _ := textfile.Decode(data)
	// A comment in GBK is harmless; a value in it is refused below.
	stream := yaml.NewDecoder(strings.NewReader(strings.ToValidUTF8(text, "\ufffd")))
	var document, second yaml.Node
	err := stream.Decode(&document)
	if errors.Is(err, io.EOF) {
		return words.Errorf("%s: the file is empty", file)
	}
	if err != nil {
		return syntaxError(file, text, err)
	}
	err = stream.Decode(&second)
	switch {
	case errors.Is(err, io.EOF):
	case err != nil:
		return syntaxError(file, text, err)
	case !isNull(second.Content[0]):
		return words.Errorf("%s:%d: a second document starts here; one is expected", file, second.Line)
	}
	d := decoder{file: file, checks: checks}
	return d.value(document.Content[0], reflect.ValueOf(out).Elem(), "", "")
}

// syntaxError adds what cannot be seen on the line: editors and web pages slip in tabs and odd spaces.
func syntaxError(file, text string, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	line := 1 // yaml names every line but the first
	if _, err := fmt.Sscanf(message, "line %d:", &line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	if hasOddSpace(text, line) {
		return words.Errorf("%s:%d: %s; there is a tab, a non-breaking or a full-width space here, where YAML needs plain spaces", file, line, message)
	}
	return words.Errorf("%s:%d: %s", file, line, message)
}

// hasOddSpace looks at a line and at the one before it.
func hasOddSpace(text string, line int) bool {
	lines := strings.Split(text, "\n")
	if line > len(lines) {
		return false
	}
	nearby := strings.Join(lines[max(line-2, 0):line], "")
	return strings.ContainsAny(nearby, "\t\u00a0\u3000")
}

// UnknownKeyError is the cause when a file has a key that no field takes.
type UnknownKeyError struct {
	// Key has the keys above it, with dots between them.
	Key   string
	Known []string
}

func (e *UnknownKeyError) Error() string {
	return words.Sprintf("unknown key; the keys here are %s", strings.Join(e.Known, ", "))
}

type decoder struct {
	file   string
	checks Checks
	values int
}

func (d *decoder) errorAt(node *yaml.Node, key string, cause error) error {
	if key == "" {
		return words.Errorf("%s:%d: %w", d.file, node.Line, cause)
	}
	return words.Errorf("%s:%d: %s: %w", d.file, node.Line, key, cause)
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func (d *decoder) value(node *yaml.Node, out reflect.Value, key, check string) error {
	d.values++
	if d.values > maxValues {
		return d.errorAt(node, key, words.Errorf("more than %d values", maxValues))
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch out.Kind() {
	case reflect.Struct:
		return d.mapping(node, out, key)
	case reflect.Slice:
		return d.list(node, out, key, check)
	}
	if err := d.scalar(node, out, check); err != nil {
		return d.errorAt(node, key, err)
	}
	return nil
}

func (d *decoder) list(node *yaml.Node, out reflect.Value, key, check string) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode && !isNull(node) {
		items = []*yaml.Node{node}
	}
	for i, item := range items {
		out.Set(reflect.Append(out, reflect.Zero(out.Type().Elem())))
		if err := d.value(item, out.Index(i), fmt.Sprintf("%s[%d]", key, i), check); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) mapping(node *yaml.Node, out reflect.Value, key string) error {
	names, required := keysOf(out.Type())
	if node.Kind != yaml.MappingNode && !isNull(node) {
		return d.errorAt(node, key, words.Errorf("expected keys (%s)", strings.Join(names, ", ")))
	}
	within := func(name string) string { return strings.TrimPrefix(key+"."+name, ".") }
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		name := pair[0].Value
		field := slices.Index(names, name)
		if field < 0 {
			return d.errorAt(pair[0], within(name), &UnknownKeyError{within(name), names})
		}
		if seen[name] {
			return d.errorAt(pair[0], within(name), words.Errorf("the key is given twice"))
		}
		seen[name] = true
		if err := d.value(pair[1], out.Field(field), within(name), out.Type().Field(field).Tag.Get("check")); err != nil {
			return err
		}
	}
	for _, name := range required {
		if !seen[name] {
			return d.errorAt(node, within(name), words.Errorf("this key is required"))
		}
	}
	return nil
}

func keysOf(structure reflect.Type) (names, required []string) {
	for field := range structure.Fields() {
		name := field.Tag.Get("yaml")
		names = append(names, name)
		if field.Tag.Get("required") == "true" {
			required = append(required, name)
		}
	}
	return names, required
}

func (d *decoder) scalar(node *yaml.Node, out reflect.Value, check string) error {
	switch {
	case node.Kind == yaml.MappingNode && node.Style == yaml.FlowStyle:
		return words.Errorf("expected one value; put quotes around a value that starts with {")
	case node.Kind != yaml.ScalarNode:
		return words.Errorf("expected one value")
	case isNull(node):
		return words.Errorf("the value is missing")
	case strings.ContainsRune(node.Value, '\ufffd'):
		return words.Errorf("the value is not UTF-8; save the file as UTF-8")
	}
	if check != "" {
		if err := d.checks[check](node.Value); err != nil {
			return err
		}
	}
	switch out.Kind() {
	case reflect.Bool:
		if node.Decode(out.Addr().Interface()) != nil {
			return words.Errorf("expected true or false, found %q", node.Value)
		}
	case reflect.Int:
		number, err := strconv.Atoi(node.Value)
		if err != nil {
			return words.Errorf("expected a whole number, found %q", node.Value)
		}
		out.SetInt(int64(number))
	default:
		out.SetString(node.Value)
	}
	return nil
}
