// Package config reads KubeKey's settings: the Cluster of versions 2 and 3, and the Inventory and Config of version 4.
// It does no I/O, and no error of it quotes the text, which holds passwords.
package config

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/words"
)

// Kind is the kind of one of KubeKey's documents.
type Kind string

// The kinds that describe an install.
const (
	Cluster   Kind = "Cluster"
	Inventory Kind = "Inventory"
	Variables Kind = "Config"
)

// ErrOtherKind is the cause for a file of KubeKey's that describes no install, such as an export manifest.
const ErrOtherKind = words.Error("it is KubeKey's, but not of kind Cluster or Inventory, which list the hosts")

// Config is what the documents of one install say.
type Config struct {
	// Kinds are those of the documents that were read.
	Kinds []Kind
	// Name is that of the Cluster.
	Name string
	// Hosts are sorted by name.
	Hosts []Host
	// Roles are the names of the hosts in each role or group, with ranges and nested groups spelled out.
	Roles map[string][]string
	// UnknownMembers are the members of roles that are not listed as hosts.
	UnknownMembers []Member
	// RPMs and Debs are the extra packages.
	RPMs, Debs []string
	// Unquoted are the lines with a password that YAML takes for a number or a truth value, and so kk cannot read.
	Unquoted []int
	// KubeSphere is the release of KubeSphere whose settings follow a Cluster.
	KubeSphere string
	// Settings is all that the Cluster or Config says, over the Inventory's common variables.
	Settings Settings

	// overriding is what a Config says, which wins over a host's own variables.
	overriding Settings
}

// Member is a name in a role.
type Member struct{ Role, Name string }

var apiVersionPattern = regexp.MustCompile(`(?m)^(apiVersion: *["']?kubekey\.kubesphere\.io/|kind: *["']?(Cluster|Inventory)\b)`)

// Is reports whether a text is meant for KubeKey.
func Is(text string) bool { return apiVersionPattern.MatchString(text) }

// Mentions reports whether a text, which may be damaged, has a document of that kind for KubeKey.
func Mentions(text string, kind Kind) bool {
	kindLine := regexp.MustCompile(`(?m)^kind: *["']?` + string(kind) + `["']?\s*(#.*)?$`)
	return strings.Contains(text, "kubekey.kubesphere.io/") && kindLine.MatchString(text)
}

// IsUnclear reports whether a text is KubeKey's but of no kind that kk writes.
func IsUnclear(text string) bool {
	isOfKind := func(kind Kind) bool { return Mentions(text, kind) }
	hasKind := slices.ContainsFunc([]Kind{Cluster, Inventory, Variables, "Manifest"}, isOfKind)
	return Is(text) && !hasKind
}

// Has reports whether a document of that kind was read.
func (c *Config) Has(kind Kind) bool { return slices.Contains(c.Kinds, kind) }

// SettingsOf returns the settings as one host sees them.
func (c *Config) SettingsOf(host Host) Settings {
	return Merge(c.Settings, host.variables, c.overriding)
}

// Parse reads the decoded text of a file, or of version 4's two files. Of each kind, the first document counts.
func Parse(texts ...string) (*Config, error) {
	config := &Config{Roles: map[string][]string{}}
	for _, text := range texts {
		if err := config.addDocuments(text); err != nil {
			return nil, explain(err, text)
		}
	}
	if len(config.Kinds) == 0 {
		return nil, ErrOtherKind
	}
	if config.Has(Variables) {
		config.Settings = Merge(config.Settings, config.overriding)
	}
	slices.SortFunc(config.Hosts, func(a, b Host) int { return strings.Compare(a.Name, b.Name) })
	if err := config.validate(); err != nil {
		return nil, err
	}
	return config, nil
}

type document struct {
	Kind     Kind
	Metadata struct {
		Name   string
		Labels struct{ Version string }
	}
	Spec yaml.Node
}

func (c *Config) addDocuments(text string) error {
	// A comment in another encoding must not hide the rest.
	documents := yaml.NewDecoder(strings.NewReader(strings.ToValidUTF8(text, "\ufffd")))
	for {
		var next document
		err := documents.Decode(&next)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return yamlError{err}
		}
		if err := c.add(&next); err != nil {
			return err
		}
	}
}

func (c *Config) add(doc *document) error {
	var read func(*yaml.Node) error
	switch doc.Kind {
	case Cluster:
		read = c.readCluster
		c.Name = doc.Metadata.Name
	case Inventory:
		read = c.readInventory
	case Variables:
		read = c.readVariables
	case "ClusterConfiguration", "ConfigMap":
		c.KubeSphere = doc.Metadata.Labels.Version
	}
	if read == nil || c.Has(doc.Kind) {
		return nil
	}
	c.Kinds = append(c.Kinds, doc.Kind)
	// Decoding it as it stands finds a wrong tag, a key that is there twice, and aliases that multiply.
	if err := decode(&doc.Spec, new(any)); err != nil {
		return err
	}
	c.Unquoted = append(c.Unquoted, unquotedPasswords(&doc.Spec)...)
	keepScalarsAsText(&doc.Spec)
	return read(&doc.Spec)
}

func decode(node *yaml.Node, into any) error {
	if err := node.Decode(into); err != nil {
		return yamlError{err}
	}
	return nil
}

func unquotedPasswords(node *yaml.Node) (lines []int) {
	for i, child := range node.Content {
		isValue := node.Kind == yaml.MappingNode && i%2 == 1
		isPassword := isValue && strings.EqualFold(node.Content[i-1].Value, "password")
		if isPassword && slices.Contains([]string{"!!int", "!!float", "!!bool"}, child.ShortTag()) {
			lines = append(lines, child.Line)
		}
		lines = append(lines, unquotedPasswords(child)...)
	}
	return lines
}

// keepScalarsAsText keeps the tag 3.10 from becoming the number 3.1.
func keepScalarsAsText(node *yaml.Node) {
	isSpecial := node.Tag == "!!null" || node.Tag == "!!merge"
	if node.Kind == yaml.ScalarNode && !isSpecial {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepScalarsAsText(child)
	}
}
