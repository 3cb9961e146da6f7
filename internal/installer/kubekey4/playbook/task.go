package playbook

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/kubekey4/render"
)

// task is one task on one kind of host.
type task struct {
	*evaluation
	step  step
	scope scope
	host  *host
	// unless is what decides whether the task runs, if that is not known.
	unless string
	// doubted is what decides an argument of the task, if that is not known.
	doubted string
}

func (e *evaluation) task(s step, inner scope, h *host) {
	t := &task{evaluation: e, step: s, scope: inner, host: h}
	items, err := t.items()
	if t.doubted != "" && t.isImportant() {
		if runs, _, _ := t.holds(h, inner.when); runs {
			t.undecided(t.doubted)
		}
	}
	t.report(err)
	unknownLoop := t.doubted
	output := &Output{Stdout: "skip"}
	for _, item := range items {
		if !e.mayGoOn(0) {
			return
		}
		t.unless, t.doubted, e.tested = unknownLoop, "", nil
		output = t.turn(item)
	}
	if name := s.text("register"); name != "" {
		t.register(name, output)
	}
}

// items returns what the task loops over. A task without a loop has one item, nil.
func (t *task) items() ([]any, error) {
	switch loop := t.step.value("loop").(type) {
	case []any:
		return loop, nil
	case string:
		output, err := t.render(loop)
		if err != nil {
			return nil, err
		}
		var items []any
		if json.Unmarshal([]byte(output), &items) != nil {
			return []any{output}, nil //nolint:nilerr // what is not a JSON list is one item
		}
		return items, nil
	}
	return []any{nil}, nil
}

// turn evaluates the task for one item. It returns nil if the task's output is not known.
func (t *task) turn(item any) *Output {
	if item != nil {
		defer t.set(t.host, Vars{"item": nil})
		if err := t.define(t.host, []*host{t.host}, "", nodeOf(Vars{"item": item})); err != nil {
			t.report(err)
			return nil
		}
	}
	runs, unless, err := t.holds(t.host, t.scope.when)
	t.unless = cmp.Or(t.unless, unless)
	if err != nil {
		t.report(err)
		return nil
	}
	if !runs {
		return &Output{Stdout: "skip"}
	}
	output, err := t.module()
	t.report(err)
	if conditions := textsOf(t.step.value("failed_when")); len(conditions) > 0 {
		t.failedWhen(conditions)
	}
	if t.unless != "" {
		return nil
	}
	return output
}

func (t *task) failedWhen(conditions []string) {
	fails, unless, err := t.holds(t.host, conditions)
	switch {
	case err != nil:
		t.report(err)
	case fails && unless != "":
		t.undecided(unless)
	case fails:
		t.report(words.Errorf("its failed_when condition is true"))
	}
}

func (t *task) register(name string, output *Output) {
	result := Vars{"stdout": Unknown, "stderr": "", "error": ""}
	delete(t.host.unknown, name)
	if output == nil || t.step["loop"] != nil {
		t.host.unknown[name] = name
	} else if result["stdout"] = output.Stdout; output.Failed {
		result["error"] = "failed"
	}
	t.set(t.host, Vars{name: result})
}

// holds evaluates conditions that must all be true. One that is known to be false decides. Those that read
// an unknown variable are taken as true, and unless says what decides them.
func (t *task) holds(h *host, conditions []string) (holds bool, unless string, err error) {
	if len(conditions) == 0 {
		return true, "", nil
	}
	vars := t.context(h)
	for _, condition := range conditions {
		condition = asTemplate(condition)
		output, reads, err := t.engine.Render(condition, t.withHostvars(vars, condition))
		switch cause := t.doubt(h, reads); {
		case errors.Is(err, render.ErrNotUnderstood):
			return false, "", err
		case cause != "":
			unless = cmp.Or(unless, cause)
		case err != nil || !strings.EqualFold(output, "true"):
			return false, unless, err
		}
	}
	return true, unless, nil
}

// asTemplate adds the braces that a condition may leave out.
func asTemplate(condition string) string {
	if render.IsTemplate(condition) {
		return condition
	}
	return "{{" + condition + "}}"
}

// render renders an argument of the task, and notes whether it depends on something unknown.
func (t *task) render(text string) (string, error) { return t.renderWith(text, t.context(t.host)) }

func (t *task) renderWith(text string, vars Vars) (string, error) {
	output, reads, err := t.engine.Render(text, t.withHostvars(vars, text))
	t.doubted = cmp.Or(t.doubted, t.doubt(t.host, reads))
	return output, err
}

func (t *task) mayFail() bool { return t.step.text("ignore_errors") == "true" }

func (t *task) emit(event Event) {
	if event.Hosts == nil {
		event.Hosts = t.host.kind
	}
	event.Role, event.Task, event.MayFail = t.scope.role, cmp.Or(t.step.text("name"), t.scope.role), t.mayFail()
	t.Events = append(t.Events, event)
}

// undecided reports a task whose outcome depends on an unknown variable.
func (t *task) undecided(cause string) {
	text := words.Sprintf("it depends on %s, which is known only during the install", cause)
	if slices.Contains(gathered, cause) {
		text = words.Sprintf("it depends on %s, which is not among the node's facts", cause)
	}
	t.emit(Event{Kind: Undecided, Text: text, Reads: []string{cause}})
}

// report turns an error into an event. An error is a failure only if the task is sure to run, with known arguments.
func (t *task) report(err error) {
	cause := cmp.Or(t.unless, t.doubted)
	switch {
	case err == nil:
	case errors.Is(err, render.ErrNotUnderstood):
		t.emit(Event{Kind: Undecided, Text: err.Error()})
	case t.mayFail():
	case cause == "":
		t.emit(Event{Kind: Failed, Text: err.Error()})
	case t.isImportant():
		t.undecided(cause)
	}
}

// isImportant reports whether the task can refuse the install, or add to its needs.
func (t *task) isImportant() bool {
	return t.step["assert"] != nil || t.step["copy"] != nil || t.step["template"] != nil
}

// keywords are the keys of a task that name no module.
var keywords = strings.Fields(`name when tags loop vars register register_type ignore_errors run_once delegate_to
	retries delay until failed_when changed_when become environment no_log`)

// module evaluates what the task does. It returns nil if the task's output is not known.
func (t *task) module() (*Output, error) {
	for name := range t.step {
		switch name {
		case "command", "shell":
			return t.command(t.step.text(name))
		case "assert":
			return nil, t.assert()
		case "set_fact":
			return nil, t.setVariables(t.defineFor([]*host{t.host}, t.step.value(name)))
		case "add_hostvars":
			return nil, t.setVariables(t.addHostvars())
		case "include_vars":
			return nil, t.setVariables(t.includeVars())
		case "copy":
			return nil, t.copy()
		case "template":
			return nil, t.template()
		case "gen_cert":
			return nil, t.make(name, "out_key", "out_cert")
		case "fetch":
			return nil, t.make(name, "dest")
		case "http_get_file":
			return nil, t.download()
		case "image":
			return nil, t.image()
		case "debug", "result", "setup":
			return nil, nil
		}
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(t.step)), func(key string) bool { return slices.Contains(keywords, key) })
	t.emit(Event{Kind: Undecided, Text: words.Sprintf("gapready does not know the module %s", words.Commas(names))})
	return nil, nil
}
