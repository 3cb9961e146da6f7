// Package render evaluates Go templates as KubeKey 4 and Helm do, with sprig's functions. A template cannot reach
// the environment or the network, and its time and memory are limited.
package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/gapready/gapready/internal/base/words"
)

// ErrNotUnderstood marks a template that the real program may well render: it has a function that is not known here,
// or it passes a limit.
var ErrNotUnderstood error = words.Error("gapready cannot evaluate this template")

// Engine renders templates, and parses each only once. It is for one goroutine.
type Engine struct {
	ctx       context.Context
	functions template.FuncMap
	parsed    map[string]*Template
	// shared has the named templates that Define added.
	shared *template.Template
	used   usage
	// reads collects the variables of the template that is being rendered, and of those that it passes to tpl.
	reads []string
}

// Template is a parsed template.
type Template struct {
	// Reads are the dotted paths of the variables that it mentions.
	Reads []string
	// modifies is set when it calls a function that changes a map in place.
	modifies bool
	tree     *template.Template
	err      error
}

// New returns an engine that has the extra functions too. Rendering stops when ctx ends.
func New(ctx context.Context, extra template.FuncMap) *Engine {
	e := &Engine{ctx: ctx, parsed: map[string]*Template{}}
	e.functions = e.limited(library())
	maps.Copy(e.functions, template.FuncMap{"tpl": e.tpl, "include": e.include, stepFunction: e.step})
	maps.Copy(e.functions, extra)
	return e
}

// IsTemplate reports whether kk takes a text for a template.
func IsTemplate(text string) bool {
	return strings.Contains(text, "{{") && strings.Contains(text, "}}")
}

var (
	word              = regexp.MustCompile(`\w+`)
	undefinedFunction = regexp.MustCompile(`function "\w+" not defined`)
)

// Parse parses a template. A syntax error is returned when the template is rendered.
func (e *Engine) Parse(text string) *Template {
	if known := e.parsed[text]; known != nil {
		return known
	}
	t := &Template{}
	e.parsed[text] = t
	if t.tree, t.err = e.parse(text); t.err != nil {
		return t
	}
	for _, part := range t.tree.Templates() {
		t.inspect(part.Root)
	}
	return t
}

func (e *Engine) parse(text string) (*template.Template, error) {
	if len(text) > maxValue {
		return nil, tooLarge()
	}
	// Registering all 200 functions would take longer than most templates do.
	used := template.FuncMap{stepFunction: e.step}
	for _, name := range word.FindAllString(text, -1) {
		if function := e.functions[name]; function != nil {
			used[name] = function
		}
	}
	tree := template.New("template")
	if e.shared != nil {
		tree, _ = e.shared.Clone() // text/template's Clone never fails
		tree = tree.New("template")
	}
	tree, err := tree.Funcs(used).Parse(text)
	if err != nil {
		if unknown := undefinedFunction.FindString(err.Error()); unknown != "" {
			return nil, fmt.Errorf("%w: %s", ErrNotUnderstood, unknown)
		}
		return nil, err
	}
	return tree, nil
}

// Define makes the named templates of a text available to all that are parsed later, as a chart's helpers are.
func (e *Engine) Define(text string) error {
	t := e.Parse(text)
	if t.err == nil {
		e.shared = t.tree
	}
	return t.err
}

// Render returns the output of a template, and the dotted paths of the variables that it may have read.
// vars is left as it is.
func (e *Engine) Render(text string, vars map[string]any) (output string, reads []string, err error) {
	if !IsTemplate(text) {
		return text, nil, nil
	}
	t := e.Parse(text)
	if t.modifies {
		vars = maps.Clone(vars)
		copied := map[string]bool{}
		for _, path := range t.Reads {
			if name, _, _ := strings.Cut(path, "."); !copied[name] && vars[name] != nil {
				vars[name], copied[name] = deepCopy(vars[name]), true
			}
		}
	}
	e.reads, e.used.steps, e.used.allocated = nil, 0, 0
	output, err = e.execute(t, vars)
	e.used.output += len(output)
	if errors.Is(err, ErrNotUnderstood) {
		err = innermost(err)
	}
	return output, e.reads, err
}

// innermost drops what text/template put in front of an error of ours.
func innermost(err error) error {
	for {
		var failed template.ExecError
		if !errors.As(err, &failed) || errors.Unwrap(failed.Err) == nil {
			return err
		}
		err = errors.Unwrap(failed.Err)
	}
}

func (e *Engine) execute(t *Template, data any) (string, error) {
	e.reads = append(e.reads, t.Reads...)
	if t.err != nil {
		return "", t.err
	}
	return e.executeTree(t.tree, data)
}

func (e *Engine) executeTree(tree *template.Template, data any) (string, error) {
	if len(e.used.running) >= maxDepth {
		return "", tooLong()
	}
	e.used.running = append(e.used.running, tree)
	defer func() { e.used.running = e.used.running[:len(e.used.running)-1] }()
	var output boundedText
	if err := tree.Execute(&output, data); err != nil {
		return "", err
	}
	return output.String(), e.allocate(output.Len())
}

func (e *Engine) tpl(text string, data any) (string, error) {
	output, err := e.execute(e.Parse(text), data)
	return strings.ReplaceAll(output, "<no value>", ""), err
}

func (e *Engine) include(name string, data any) (string, error) {
	tree := e.used.running[len(e.used.running)-1].Lookup(name)
	if tree == nil {
		return "", words.Errorf("no template is named %q", name)
	}
	return e.executeTree(tree, data)
}

// inspect notes what a part of a template reads and calls, and makes each of its loops count its steps.
func (t *Template) inspect(root *parse.ListNode) {
	countSteps(root)
	t.walk(root)
}

func (t *Template) walk(node parse.Node) {
	switch node := node.(type) {
	case *parse.ListNode:
		if node != nil {
			for _, child := range node.Nodes {
				t.walk(child)
			}
		}
	case *parse.ActionNode:
		t.walk(node.Pipe)
	case *parse.TemplateNode:
		t.walk(node.Pipe)
	case *parse.IfNode:
		t.walkBranch(&node.BranchNode)
	case *parse.WithNode:
		t.walkBranch(&node.BranchNode)
	case *parse.RangeNode:
		countSteps(node.List)
		t.walkBranch(&node.BranchNode)
	case *parse.PipeNode:
		if node != nil {
			for _, command := range node.Cmds {
				t.walkCommand(command.Args)
			}
		}
	case *parse.ChainNode:
		t.walk(node.Node)
	case *parse.IdentifierNode:
		t.modifies = t.modifies || modifying[node.Ident]
	default:
		if path := pathOf(node); path != "" {
			t.Reads = append(t.Reads, path)
		}
	}
}

func (t *Template) walkBranch(branch *parse.BranchNode) {
	t.walk(branch.Pipe)
	t.walk(branch.List)
	t.walk(branch.ElseList)
}

// walkCommand reads `index .a "b" .c "d"` as a.b.*.d, so that it does not depend on the rest of a.
func (t *Template) walkCommand(args []parse.Node) {
	if len(args) > 2 && isLookup(args[0]) && pathOf(args[1]) != "" {
		path := pathOf(args[1])
		for _, key := range args[2:] {
			if literal, ok := key.(*parse.StringNode); ok {
				path += "." + literal.Text
			} else {
				path += ".*"
			}
		}
		t.Reads, args = append(t.Reads, path), args[2:]
	}
	for _, arg := range args {
		t.walk(arg)
	}
}

func isLookup(node parse.Node) bool {
	name, ok := node.(*parse.IdentifierNode)
	return ok && (name.Ident == "index" || name.Ident == "get" || name.Ident == "hasKey")
}

// pathOf returns a.b for .a.b and for $.a.b. A field of a loop's item is taken for a variable too, which errs on the safe side.
func pathOf(node parse.Node) string {
	switch node := node.(type) {
	case *parse.FieldNode:
		return strings.Join(node.Ident, ".")
	case *parse.VariableNode:
		return strings.Join(node.Ident[1:], ".")
	}
	return ""
}

func deepCopy(value any) any {
	switch value := value.(type) {
	case map[string]any:
		copied := make(map[string]any, len(value))
		for key, item := range value {
			copied[key] = deepCopy(item)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = deepCopy(item)
		}
		return copied
	}
	return value
}
