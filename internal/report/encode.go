package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"

	"gopkg.in/yaml.v3"
)

// WriteJSON writes a value as indented JSON that is safe to print.
func WriteJSON(w io.Writer, value any) error {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return writeEscaped(w, plain.String())
}

// writeEscaped spells out the C1 controls and bidirectional overrides that the encoders leave in quoted strings.
func writeEscaped(w io.Writer, encoded string) error {
	var safe bytes.Buffer
	for _, r := range encoded {
		if r == '\n' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err := safe.WriteTo(w)
	return err
}

// WriteYAML goes through JSON, so that the two forms cannot drift apart.
func (r *Report) WriteYAML(w io.Writer) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	document, err := yamlNode(json.NewDecoder(bytes.NewReader(data)))
	if err != nil {
		return err
	}
	var plain bytes.Buffer
	encoder := yaml.NewEncoder(&plain)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(document), encoder.Close()); err != nil {
		return err
	}
	return writeEscaped(w, plain.String())
}

// yamlNode converts the next JSON value, keeping the order of its keys.
func yamlNode(source *json.Decoder) (*yaml.Node, error) {
	source.UseNumber()
	token, err := source.Token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{}
	switch token := token.(type) {
	case json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}, nil
	case json.Delim:
		node.Kind = map[json.Delim]yaml.Kind{'{': yaml.MappingNode, '[': yaml.SequenceNode}[token]
	case string:
		return yamlString(token), nil
	default:
		return node, node.Encode(token)
	}
	for source.More() {
		child, err := yamlNode(source)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = source.Token()
	return node, err
}

// yamlString quotes all but plain lower-case words, which no YAML version reads as a number, date or boolean.
func yamlString(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Style: yaml.DoubleQuotedStyle}
	switch text {
	case "", "y", "n", "yes", "no", "on", "off":
		return node
	}
	for i, r := range text {
		if (r < 'a' || r > 'z') && (i == 0 || !strings.ContainsRune("_-."+digits, r)) {
			return node
		}
	}
	node.Style = 0
	return node
}
