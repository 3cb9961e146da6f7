package playbook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/kubekey4/render"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// arguments renders the named arguments of a module. One that is absent is "".
func (t *task) arguments(module string, names ...string) ([]string, error) {
	given := stepOf(t.step[module])
	values := make([]string, len(names))
	for i, name := range names {
		var err error
		if values[i], err = t.render(given.text(name)); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (t *task) command(text string) (*Output, error) {
	text, err := t.render(text)
	if err != nil {
		return nil, err
	}
	t.emit(Event{Kind: Runs, Text: text})
	if t.Answer == nil || t.step["register"] == nil {
		return nil, nil
	}
	return t.Answer(t.host.name, Command{Text: text, MayFail: t.mayFail()}), nil
}

// assert checks an assertion on the model, and on each other host of its kind if it reads a personal variable.
func (t *task) assert() error {
	conditions := textsOf(stepOf(t.step["assert"]).value("that"))
	isPersonal := slices.ContainsFunc(t.readsOf(conditions), func(read string) bool {
		return slices.ContainsFunc(personal, func(name string) bool { return within(read, name) })
	})
	if !isPersonal || t.step.text("run_once") == "true" {
		return t.assertOn(t.host, t.host.kind, conditions)
	}
	for _, name := range t.host.kind {
		if err := t.assertOn(t.hosts[name], []string{name}, conditions); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) readsOf(conditions []string) (reads []string) {
	for _, condition := range conditions {
		reads = lists.AppendNew(reads, t.engine.Parse(asTemplate(condition)).Reads...)
	}
	return reads
}

func (t *task) assertOn(h *host, names, conditions []string) error {
	// kk renders a condition that is a template, and takes the output for the condition.
	rendered := slices.Clone(conditions)
	for i, condition := range conditions {
		if render.IsTemplate(condition) {
			var err error
			if rendered[i], err = t.renderWith(condition, t.context(h)); err != nil {
				return err
			}
		}
	}
	holds, unless, err := t.holds(h, rendered)
	if errors.Is(err, render.ErrNotUnderstood) {
		return err
	}
	unless = cmp.Or(t.doubted, unless)
	switch {
	case t.mayFail() || holds && unless == "":
	case holds || t.doubted != "" || t.unless != "":
		t.undecided(cmp.Or(t.unless, unless))
	default:
		given := stepOf(t.step["assert"])
		message, _, _ := t.engine.Render(cmp.Or(given.text("fail_msg"), given.text("msg")), t.context(h)) // kk too drops a broken message
		if err != nil {
			message = err.Error()
		}
		t.emit(Event{Kind: Refused, Hosts: names, Text: strings.TrimSpace(message), Reads: t.readsOf(conditions)})
	}
	return nil
}

// setVariables ends the evaluation if variables could not be set, since all that follows would be wrong.
func (t *task) setVariables(err error) error {
	if err == nil || errors.Is(err, render.ErrNotUnderstood) || t.mayFail() {
		return err
	}
	if cause := cmp.Or(t.unless, t.doubted); cause != "" {
		t.undecided(cause)
	} else {
		t.report(err)
		t.Stopped = true
	}
	return nil
}

// defineFor sets the variables of a module's argument. kk passes that through JSON, which sorts its keys.
func (t *task) defineFor(receivers []*host, vars any) error {
	return t.define(t.host, receivers, t.unless, nodeOf(vars))
}

func (t *task) addHostvars() error {
	given := stepOf(t.step["add_hostvars"])
	var patterns []string
	for _, pattern := range textsOf(given.value("hosts")) {
		output, err := t.render(pattern)
		if err != nil {
			return err
		}
		var several []string
		if json.Unmarshal([]byte(output), &several) != nil {
			several = []string{output}
		}
		patterns = append(patterns, several...)
	}
	return t.defineFor(t.match(patterns), given.value("vars"))
}

// source returns a file that a module names: the controller's if the path is absolute, or else one in a folder of the role.
func (t *task) source(folder, name string) (string, error) {
	if !path.IsAbs(name) {
		name = path.Join(t.scope.role, folder, name)
		if text, exists := t.Files[name]; exists {
			return text, nil
		}
		return "", words.Errorf("kk has no file %s", name)
	}
	if text, made := t.made[name]; made {
		return text, nil
	}
	return t.Disk.Read(name)
}

func (t *task) includeVars() error {
	name, err := t.render(t.step.text("include_vars"))
	if err != nil {
		return err
	}
	text, err := t.source("vars", name)
	if err != nil {
		return err
	}
	var node yaml.Node
	if err := yaml.Unmarshal([]byte(text), &node); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if node.IsZero() {
		return nil
	}
	return t.define(t.host, []*host{t.host}, t.unless, &node)
}

// isFolder reports whether kk has embedded files below a path.
func (t *task) isFolder(name string) bool {
	for file := range maps.Keys(t.Files) {
		if strings.HasPrefix(file, name+"/") {
			return true
		}
	}
	return false
}

func (t *task) copy() error {
	values, err := t.arguments("copy", "src")
	if err != nil {
		return err
	}
	source, sourceDoubted := values[0], t.doubted
	if values, err = t.arguments("copy", "dest", "content"); err != nil {
		return err
	}
	dest, content := values[0], values[1]
	_, made := t.made[source]
	switch {
	case source != "" && sourceDoubted != "":
		t.undecided(sourceDoubted)
	case source == "" && content == "":
		return words.Errorf("it has neither a file nor a text to copy")
	case source == "":
		t.write(dest, content)
	case !path.IsAbs(source):
		text, err := t.source("files", source)
		if err != nil && !t.isFolder(path.Join(t.scope.role, "files", source)) {
			return err
		}
		t.write(dest, text)
	case !made && !slices.Contains(t.tested, source): // a file that is copied only if it exists is no need
		t.emit(Event{Kind: Opens, Path: source, Dest: dest, Reads: t.engine.Parse(stepOf(t.step["copy"]).text("src")).Reads})
	}
	if _, written := t.made[dest]; !written && t.isOnController() {
		t.made[dest] = ""
	}
	return nil
}

func (t *task) isOnController() bool {
	return t.host.name == Localhost || slices.Contains(t.host.kind, t.Controller)
}

func (t *task) template() error {
	values, err := t.arguments("template", "src", "dest")
	if err != nil {
		return err
	}
	text, err := t.source("templates", values[0])
	if err != nil && t.isFolder(path.Join(t.scope.role, "templates", values[0])) {
		return words.Errorf("%w: %s is a folder", render.ErrNotUnderstood, values[0])
	} else if err != nil {
		return err
	}
	if text, err = t.render(text); err != nil {
		return fmt.Errorf("%s: %w", values[0], err)
	}
	t.write(values[1], text)
	return nil
}

func (t *task) write(dest, text string) {
	if t.isOnController() {
		t.made[dest] = text
	}
	t.emit(Event{Kind: Writes, Dest: dest, Text: text})
}

// make notes the files that a module writes on the controller.
func (t *task) make(module string, arguments ...string) error {
	paths, err := t.arguments(module, arguments...)
	for _, name := range paths {
		t.made[name] = ""
	}
	return err
}

func (t *task) download() error {
	values, err := t.arguments("http_get_file", "url", "dest")
	if err == nil {
		t.emit(Event{Kind: Downloads, Path: values[0], Dest: values[1]})
	}
	return err
}

// image notes where each image is pushed. A pull is left out, as only a connected machine does that.
func (t *task) image() error {
	given := stepOf(t.step["image"])
	if given["push"] != nil { // the form before 4.0.4
		return t.push(t.Stored, stepOf(given["push"]).text("dest"), "module.image.src.reference")
	}
	if !strings.Contains(given.text("dest"), "oci://") {
		return nil
	}
	list, err := t.render(given.text("manifests"))
	if err != nil {
		return err
	}
	var names []string
	_ = json.Unmarshal([]byte(list), &names) // kk pushes nothing if this is no list
	return t.push(names, given.text("dest"), "module.image.reference")
}

// push renders the destination of each image, whose name the template finds in the given variable.
func (t *task) push(names []string, dest, variable string) error {
	for _, name := range names {
		image := ref.Parse(name)
		parts := Vars{"registry": image.Host, "repository": image.Repository(), "reference": image.Reference()}
		address, err := t.renderWith(dest, With(t.context(t.host), variable, parts))
		if err != nil {
			return err
		}
		t.emit(Event{Kind: Pushes, Path: name, Dest: strings.TrimPrefix(strings.TrimSpace(address), "oci://")})
	}
	if cause := cmp.Or(t.unless, t.doubted); cause != "" && len(names) > 0 {
		t.undecided(cause)
	}
	return nil
}
