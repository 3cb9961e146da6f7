package playbook

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/kubekey4/render"
)

// document is a parsed YAML file.
type document struct {
	path string
	node *yaml.Node
}

// step is a play, a role, a block or a task, by its keys.
type step map[string]*yaml.Node

// stepsOf returns the steps of a list. A bare name stands for a role.
func stepsOf(list *yaml.Node) (steps []step) {
	if list == nil {
		return nil
	}
	for _, item := range list.Content {
		steps = append(steps, stepOf(item))
	}
	return steps
}

func stepOf(node *yaml.Node) step {
	if node.Kind != yaml.MappingNode {
		return step{"role": node}
	}
	s := step{}
	for pair := range slices.Chunk(node.Content, 2) {
		s[pair[0].Value] = pair[1]
	}
	return s
}

func (s step) value(key string) (value any) {
	if node := s[key]; node != nil {
		_ = node.Decode(&value) // what cannot be decoded counts as absent
	}
	return value
}

func (s step) text(key string) string {
	if node := s[key]; node != nil {
		return node.Value
	}
	return ""
}

// scope is what a step inherits from those around it.
type scope struct {
	// role is the folder that holds templates/, files/ and vars/. folder is that of the current file of tasks.
	role, folder string
	hosts        []*host
	when, tags   []string
	depth        int
}

// load returns the first of the embedded files that exists, or nil.
func (e *evaluation) load(paths ...string) *document {
	for _, name := range paths {
		name = path.Clean(name)
		text, exists := e.Files[name]
		if !exists {
			continue
		}
		if e.parsed[name] == nil {
			var root yaml.Node
			if err := yaml.Unmarshal([]byte(text), &root); err != nil {
				e.stop(Event{Kind: Failed, Task: name, Text: err.Error()})
			}
			e.parsed[name] = &document{path: name, node: &yaml.Node{Kind: yaml.MappingNode}}
			if len(root.Content) > 0 {
				e.parsed[name].node = root.Content[0]
			}
		}
		return e.parsed[name]
	}
	return nil
}

func (e *evaluation) stop(event Event) {
	if !e.Stopped {
		e.Events, e.Stopped = append(e.Events, event), true
	}
}

// lost ends the evaluation at a file that is not where the known releases would look for it.
func (e *evaluation) lost(name string) {
	e.stop(Event{Kind: Undecided, Task: name, Text: words.Sprintf("gapready cannot find %s in kk", name)})
}

// mayGoOn counts a step against the limits.
func (e *evaluation) mayGoOn(depth int) bool {
	if e.tasks++; depth > maxNesting || e.tasks > maxTasks || e.ctx.Err() != nil {
		e.stop(Event{Kind: Undecided, Task: e.Playbook, Text: words.Sprintf("the playbook runs longer than the limit allows")})
	}
	return !e.Stopped
}

// enter sets a step's variables, and returns the scope inside it. kk sets them whatever "when" says, and for good.
func (e *evaluation) enter(outer scope, s step, more ...*yaml.Node) scope {
	inner := outer
	inner.depth++
	inner.when = slices.Concat(outer.when, textsOf(s.value("when")))
	inner.tags = slices.Concat(outer.tags, textsOf(s.value("tags")))
	if s.text("run_once") == "true" && len(inner.hosts) > 1 {
		// kk takes whichever host comes first out of a map, so each is tried.
		inner.hosts = slices.DeleteFunc(slices.Clone(inner.hosts), func(h *host) bool { return dig(e.Inventory, "hosts", h.name) == nil })
	}
	if s["vars"] != nil {
		more = slices.Insert(more, 0, s["vars"])
	}
	for _, h := range inner.hosts {
		if len(more) == 0 || e.Stopped {
			break
		}
		event := Event{Hosts: h.kind, Role: inner.role, Task: inner.role}
		if err := e.define(h, []*host{h}, "", more...); errors.Is(err, render.ErrNotUnderstood) {
			event.Kind, event.Text = Undecided, err.Error()
			e.Events = append(e.Events, event)
		} else if err != nil {
			event.Kind, event.Text = Failed, err.Error()
			e.stop(event)
		}
	}
	return inner
}

func (e *evaluation) playbook(name string, depth int) {
	file := e.load(name, "playbooks/"+path.Base(name))
	if file == nil {
		e.lost(name)
		return
	}
	for _, play := range stepsOf(file.node) {
		if !e.mayGoOn(depth) {
			return
		}
		if play["import_playbook"] == nil {
			e.play(play, path.Dir(file.path))
		} else if imported := e.fromConfig(play.text("import_playbook")); strings.TrimSpace(imported) != "" {
			e.playbook(path.Join(path.Dir(file.path), imported), depth+1)
		}
	}
}

// fromConfig renders a name that kk needs before any host has variables.
func (e *evaluation) fromConfig(text string) string {
	output, _, err := e.engine.Render(text, e.Config)
	if err != nil {
		e.stop(Event{Kind: Undecided, Task: text, Text: err.Error()})
	}
	return output
}

func (e *evaluation) play(play step, folder string) {
	patterns := textsOf(play.value("hosts"))
	for i, pattern := range patterns {
		patterns[i] = e.fromConfig(pattern)
	}
	hosts := e.match(patterns)
	if len(hosts) == 0 {
		return
	}
	var variables []*yaml.Node
	for _, name := range textsOf(play.value("vars_files")) {
		file := e.load(path.Join(folder, e.fromConfig(name)))
		if file == nil {
			e.lost(name)
			return
		}
		variables = append(variables, file.node)
	}
	inner := e.enter(scope{role: folder, folder: folder, hosts: hosts}, play, variables...)
	e.block(stepsOf(play["pre_tasks"]), inner)
	for _, role := range stepsOf(play["roles"]) {
		e.role(role, inner)
	}
	e.block(slices.Concat(stepsOf(play["tasks"]), stepsOf(play["post_tasks"])), inner)
}

func (e *evaluation) role(role step, outer scope) {
	if !e.mayGoOn(outer.depth) {
		return
	}
	outer.role = "roles/" + role.text("role")
	outer.folder = outer.role + "/tasks"
	main := func(folder string) *document {
		return e.load(outer.role+"/"+folder+"/main.yaml", outer.role+"/"+folder+"/main.yml")
	}
	var defaults []*yaml.Node
	if file := main("defaults"); file != nil {
		defaults = append(defaults, file.node)
	}
	var names []string
	for name := range maps.Keys(e.Files) {
		if strings.HasPrefix(name, outer.role+"/defaults/main/") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		defaults = append(defaults, e.load(name).node)
	}
	meta, tasks := main("meta"), main("tasks")
	if meta == nil && tasks == nil && defaults == nil {
		e.lost(outer.role)
	}
	inner := e.enter(outer, role, defaults...)
	if meta != nil {
		for _, dependency := range stepsOf(stepOf(meta.node)["dependencies"]) {
			e.role(dependency, inner)
		}
	}
	if tasks != nil {
		e.block(stepsOf(tasks.node), inner)
	}
}

func (e *evaluation) block(steps []step, outer scope) {
	for _, s := range steps {
		if !e.mayGoOn(outer.depth) {
			return
		}
		inner := e.enter(outer, s)
		switch name := s.text("include_tasks"); {
		case name != "":
			file := e.load(inner.folder+"/"+name, inner.folder+"/tasks/"+name, inner.role+"/"+name, inner.role+"/tasks/"+name)
			if file == nil {
				e.lost(name)
				return
			}
			inner.folder = path.Dir(file.path)
			e.block(stepsOf(file.node), inner)
		case s["block"] != nil:
			e.rescuable(s, inner)
			e.block(stepsOf(s["always"]), inner)
		case e.selected(inner.tags):
			for _, h := range inner.hosts {
				e.task(s, inner, h)
			}
		}
	}
}

// rescuable evaluates a block. If a task fails there, the block's rescue takes the place of the failure.
func (e *evaluation) rescuable(block step, inner scope) {
	start := len(e.Events)
	e.block(stepsOf(block["block"]), inner)
	if block["rescue"] == nil || e.Stopped {
		return
	}
	if failure := slices.IndexFunc(e.Events[start:], func(event Event) bool { return event.Kind == Failed || event.Kind == Refused }); failure >= 0 {
		e.Events = e.Events[:start+failure]
		e.block(stepsOf(block["rescue"]), inner)
	}
}

func (e *evaluation) selected(tags []string) bool {
	if len(e.Tags) == 0 {
		return !slices.Contains(tags, "never")
	}
	return slices.ContainsFunc(tags, func(tag string) bool { return tag == "always" || slices.Contains(e.Tags, tag) })
}
