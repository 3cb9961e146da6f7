package cluster

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"gopkg.in/yaml.v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/gapready/gapready/internal/base/words"
)

// document is the text between two "---" lines.
type document struct {
	text string
	line int
	// source is the chart's file, from Helm's latest "# Source:" comment.
	source string
}

// documents splits by lines, as Helm and kubectl do, so that one document at a time is parsed.
func documents(text string) iter.Seq[document] {
	return func(yield func(document) bool) {
		doc := document{line: 1}
		var start, end, number int
		for line := range strings.Lines(text) {
			number++
			if source, named := strings.CutPrefix(line, "# Source: "); named {
				doc.source = strings.TrimSpace(source)
			}
			if isSeparator(line) {
				doc.text = text[start:end]
				if !yield(doc) {
					return
				}
				doc.line = number
				start = end
			}
			end += len(line)
		}
		doc.text = text[start:]
		yield(doc)
	}
}

func isSeparator(line string) bool {
	rest, marked := strings.CutPrefix(line, "---")
	return marked && (rest == "" || strings.ContainsAny(rest[:1], " \t\n"))
}

func (d document) inCRDFolder() bool {
	return strings.Contains("/"+d.source, "/crds/") && !strings.Contains("/"+d.source, "/templates/")
}

// decode uses the parser that Helm uses, and so takes what Helm takes.
func (d document) decode(into any) error {
	size := len(d.text)
	// That parser copies what an alias names, however large, so aliases are weighed first.
	mayHaveAliases := strings.Contains(d.text, "&") && strings.Contains(d.text, "*")
	if size <= maxDocumentSize && mayHaveAliases {
		var root yaml.Node
		if err := yaml.Unmarshal([]byte(d.text), &root); err != nil {
			return d.syntaxError(err)
		}
		size = expandedSize(&root, map[*yaml.Node]int{})
	}
	if size > maxDocumentSize {
		return words.Errorf("the document at line %d is too large: the limit is %s", d.line, words.Size(maxDocumentSize))
	}
	if err := kubeyaml.Unmarshal([]byte(d.text), into); err != nil {
		return d.syntaxError(err)
	}
	return nil
}

// expandedSize counts no further than just past the limit. An alias inside its own anchor is endless.
func expandedSize(node *yaml.Node, anchored map[*yaml.Node]int) int {
	const past = maxDocumentSize + 1
	if node.Kind == yaml.AliasNode {
		return cmp.Or(anchored[node.Alias], past)
	}
	size := 1 + len(node.Value)
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchored), past)
	}
	if node.Anchor != "" {
		anchored[node] = size
	}
	return size
}

// syntaxError passes on only the parser's fixed messages, which are those with a line number.
func (d document) syntaxError(err error) error {
	located, _ := strings.CutPrefix(strings.TrimPrefix(err.Error(), "error converting YAML to JSON: "), "yaml: line ")
	var line int
	if _, scanErr := fmt.Sscanf(located, "%d:", &line); scanErr != nil {
		return words.Errorf("the document at line %d is not a Kubernetes object in YAML", d.line)
	}
	_, problem, _ := strings.Cut(located, ": ")
	return words.Errorf("line %d: %s", d.line+line-1, problem)
}
