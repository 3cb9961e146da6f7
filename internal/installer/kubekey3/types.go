package kubekey3

import (
	_ "embed" // for the table of types
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/words"
)

//go:embed types.yaml
var typeTable []byte

// valueType is what a YAML value becomes when kk converts the config to JSON.
type valueType string

const (
	textType    valueType = "text"
	numberType  valueType = "number"
	boolType    valueType = "bool"
	listType    valueType = "list"
	mappingType valueType = "mapping"
	// otherType is a fraction, which no setting takes.
	otherType valueType = "other"
)

// checkTypes fails each value that kk cannot decode into its field. kk says only "Failed to unmarshal configuration".
func (c *cluster) checkTypes() {
	var table yaml.Node
	if err := yaml.Unmarshal(typeTable, &table); err != nil {
		panic(err) // the table is part of the binary
	}
	documents := yaml.NewDecoder(strings.NewReader(strings.ToValidUTF8(c.configFile().Text, "\ufffd")))
	for {
		var document struct {
			Kind string
			Spec yaml.Node
		}
		if documents.Decode(&document) != nil {
			return
		}
		if document.Kind == "Cluster" {
			c.checkType("spec", &document.Spec, table.Content[0])
		}
	}
}

// checkType compares a value with its entry in the table, and then all that is inside it.
func (c *cluster) checkType(key string, value, entry *yaml.Node) {
	value, entry = withoutAlias(value), withoutAlias(entry)
	wanted := typeOf(entry)
	if entry.Kind == yaml.ScalarNode {
		wanted = valueType(entry.Value)
	}
	switch {
	case value.ShortTag() == "!!null":
	case typeOf(value) != wanted:
		c.fail(key, c.wrongType(key, value.Line, wanted))
	case wanted == listType:
		for _, item := range value.Content {
			c.checkType(key, item, entry.Content[0])
		}
	case wanted == mappingType:
		for pair := range slices.Chunk(value.Content, 2) {
			if pair[0].Tag == "!!merge" && withoutAlias(pair[1]).Kind == yaml.MappingNode {
				c.checkType(key, pair[1], entry)
			} else if field := fieldOf(entry, pair[0].Value); field != nil {
				c.checkType(key+"."+pair[0].Value, pair[1], field)
			}
		}
	}
}

func withoutAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// fieldOf finds a key in any case, as kk does.
func fieldOf(entry *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(entry.Content, 2) {
		if pair[0].Value == "*" || strings.EqualFold(pair[0].Value, key) {
			return pair[1]
		}
	}
	return nil
}

// oldBoolPattern matches the words that YAML 1.1, which kk reads, also takes for true and false.
var oldBoolPattern = regexp.MustCompile(`^([yYnN]|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF)$`)

func typeOf(value *yaml.Node) valueType {
	switch tag := value.ShortTag(); {
	case value.Kind == yaml.SequenceNode:
		return listType
	case value.Kind == yaml.MappingNode:
		return mappingType
	case tag == "!!bool" || value.Style == 0 && oldBoolPattern.MatchString(value.Value):
		return boolType
	case tag == "!!int":
		return numberType
	case tag == "!!float":
		return otherType
	}
	return textType
}

// wrongType never shows the value, which may be a password.
func (c *cluster) wrongType(key string, line int, wanted valueType) string {
	file := c.configFile().Name
	switch wanted {
	case numberType:
		return words.Sprintf("%s, line %d: %s must be a whole number, without quotes.", file, line, key)
	case boolType:
		return words.Sprintf("%s, line %d: %s must be true or false, without quotes.", file, line, key)
	case listType:
		return words.Sprintf("%s, line %d: %s must be a list, such as [] or [a, b].", file, line, key)
	case mappingType:
		return words.Sprintf("%s, line %d: %s must have keys with values.", file, line, key)
	}
	return words.Sprintf("%s, line %d: %s must be one piece of text. Put it in quotes.", file, line, key)
}
