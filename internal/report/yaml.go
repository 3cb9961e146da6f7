package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"gopkg.in/yaml.v3"
)

const yamlIndent = "  "

// WriteYAML writes the report as YAML. It converts the JSON, so that the two forms cannot drift apart. The encoder needs twenty
// times the size of what it is given, so it gets the long lists an item at a time.
func (r *Report) WriteYAML(w io.Writer) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	source := json.NewDecoder(bytes.NewReader(data))
	source.UseNumber()
	if _, err := source.Token(); err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	for source.More() {
		if err := writeYAMLField(out, source); err != nil {
			return err
		}
	}
	return out.Flush()
}

// writeYAMLField converts the next key of the report, and its value.
func writeYAMLField(out io.Writer, source *json.Decoder) error {
	key, err := nextYAMLNode(source)
	if err != nil {
		return err
	}
	start, err := source.Token()
	if err != nil {
		return err
	}
	if start == json.Delim('[') && source.More() {
		return writeYAMLList(out, key.Value, source)
	}
	value, err := yamlNode(start, source)
	if err != nil {
		return err
	}
	return writeYAMLNode(out, "", &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, value}})
}

func writeYAMLList(out io.Writer, key string, source *json.Decoder) error {
	if _, err := io.WriteString(out, key+":\n"); err != nil {
		return err
	}
	for source.More() {
		item, err := nextYAMLNode(source)
		if err != nil {
			return err
		}
		if err := writeYAMLNode(out, yamlIndent, &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{item}}); err != nil {
			return err
		}
	}
	_, err := source.Token()
	return err
}

// writeYAMLNode writes a node with every line indented. That is safe, since no value spans several lines.
func writeYAMLNode(out io.Writer, indent string, node *yaml.Node) error {
	var plain strings.Builder
	encoder := yaml.NewEncoder(&plain)
	encoder.SetIndent(len(yamlIndent))
	if err := errors.Join(encoder.Encode(node), encoder.Close()); err != nil {
		return err
	}
	var indented strings.Builder
	for line := range strings.Lines(plain.String()) {
		indented.WriteString(indent + line)
	}
	return writeEscaped(out, indented.String())
}

func nextYAMLNode(source *json.Decoder) (*yaml.Node, error) {
	start, err := source.Token()
	if err != nil {
		return nil, err
	}
	return yamlNode(start, source)
}

// yamlNode converts the JSON value that begins with a token, keeping the order of its keys.
func yamlNode(start json.Token, source *json.Decoder) (*yaml.Node, error) {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	switch start := start.(type) {
	case json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: start.String()}, nil
	case string:
		return yamlString(start), nil
	case json.Delim:
		if start == '{' {
			node.Kind = yaml.MappingNode
		}
	default:
		return node, node.Encode(start)
	}
	for source.More() {
		child, err := nextYAMLNode(source)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err := source.Token()
	return node, err
}

// yamlString quotes all but plain lower-case words, which no YAML version reads as a number, date or boolean.
func yamlString(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if !isPlainWord(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func isPlainWord(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	switch text {
	case "", "y", "n", "yes", "no", "on", "off":
		return false
	}
	return strings.Contains(letters, text[:1]) && strings.Trim(text, letters+"0123456789_-.") == ""
}
