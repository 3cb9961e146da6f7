// Package playbook evaluates KubeKey 4's playbooks without running them. It follows kk's own engine for variables,
// conditions and loops, and records what each task would do. What a command prints is unknown, unless the caller says.
package playbook

import (
	"context"
	"maps"
	"slices"
	"text/template"
	"time"

	"github.com/gapready/gapready/internal/installer/kubekey4/render"
)

// Limits on one evaluation. An install takes about 3,000 tasks on three kinds of host, and under a second.
const (
	maxTime    = 2 * time.Minute
	maxTasks   = 2_000_000
	maxNesting = 50
)

// Localhost is kk's name for the machine on which it runs. It is a host of every inventory.
const Localhost = "localhost"

// Unset is what a template prints for a variable that has no value.
const Unset = "<no value>"

// Unknown stands in text for the output of a command that nobody answered.
const Unknown = "gapready-unknown"

// Input is one run of kk.
type Input struct {
	// Files are kk's embedded files by path, and Playbook is the path of the one to evaluate.
	Files    map[string]string
	Playbook string
	// Tags select the tasks. Without any, all run but those tagged "never".
	Tags    []string
	Dialect Dialect
	// Config is the spec of the config, with what kk's command line adds. Inventory is the spec of the inventory.
	Config, Inventory Vars
	// Facts are what kk would gather, by host. A fact that is absent is unknown.
	Facts map[string]Vars
	// Only, if set, is the one host whose tasks are evaluated.
	Only string
	// Disk has the controller's files. Controller is the host that the controller also is, if any.
	Disk       Disk
	Controller string
	// Stored are the images in the work folder, all of which a release before 4.0.4 pushes.
	Stored []string
	// Answer returns the result of a command on a host, or nil if it is not known.
	Answer func(host string, command Command) *Output
}

// Dialect is how the engine of an early release differs from the latest.
type Dialect struct {
	// TextOnly keeps a variable's output as text, even if it is JSON.
	TextOnly bool
	// WeakGroups puts a group's variables below the defaults of roles, and WeakInventory those of the whole inventory.
	WeakGroups, WeakInventory bool
}

// Disk is the controller's file system, by absolute paths.
type Disk interface {
	Exists(path string) bool
	Read(path string) (string, error)
}

// Command is a shell command of a task.
type Command struct {
	Text string
	// MayFail is set when kk goes on after an error.
	MayFail bool
}

// Output is the result of a command.
type Output struct {
	Stdout any
	Failed bool
}

// Kind says what an Event is.
type Kind string

// The kinds of event.
const (
	// Refused is a failed assertion. Text is kk's message.
	Refused Kind = "refused"
	// Failed is an error at which kk stops. Text is the error.
	Failed Kind = "failed"
	// Undecided is a task whose outcome is not known. Text says why.
	Undecided Kind = "undecided"
	// Opens reads the controller's file Path, and copies it to Dest.
	Opens Kind = "opens"
	// Writes puts Text into the host's file Dest.
	Writes Kind = "writes"
	// Runs runs the command Text.
	Runs Kind = "runs"
	// Downloads brings the URL Path to Dest.
	Downloads Kind = "downloads"
	// Pushes copies the image Path to the registry address Dest.
	Pushes Kind = "pushes"
)

// Event is something that kk would do. The Text of Writes and Runs may hold passwords. No other field does.
type Event struct {
	Kind Kind
	// Hosts are those on which it happens.
	Hosts []string
	// Role is the folder of the role, such as "roles/cni/calico", and Task is the task's name.
	Role, Task       string
	Path, Dest, Text string
	// Reads are the variables on which a Refused or Undecided task or the Path of Opens turns, by dotted path.
	Reads []string
	// MayFail is set when kk goes on after an error in this task.
	MayFail bool
}

// IsAboutFacts reports whether the event turns on what kk gathers from a node.
func (e Event) IsAboutFacts() bool {
	return slices.ContainsFunc(e.Reads, func(read string) bool { return within(read, "os") || within(read, "process") })
}

// Result is what an evaluation found.
type Result struct {
	Events []Event
	// Stopped is set when the evaluation ended early, because its variables could not be set. The last event says why.
	Stopped bool
	// Groups has the hosts of each group of the inventory, and of "all".
	Groups map[string][]string
	hosts  map[string]*host
}

// Settings returns a host's variables at the end of the run, or nil for a stranger. They hold passwords.
func (r *Result) Settings(name string) Vars {
	if h := r.hosts[name]; h != nil {
		return h.settings()
	}
	return nil
}

// Of returns the events of one kind, in order.
func (r *Result) Of(kind Kind) (events []Event) {
	for _, event := range r.Events {
		if event.Kind == kind {
			events = append(events, event)
		}
	}
	return events
}

// evaluation is the state of one run.
type evaluation struct {
	Input
	Result
	ctx    context.Context
	engine *render.Engine
	// made has the files that kk itself writes on the controller.
	made map[string]string
	// tested has the paths for which the current task has asked whether they exist.
	tested []string
	// hostvars is the variable of that name. It is nil after any host's variables have changed.
	hostvars Vars
	secrets  []string
	parsed   map[string]*document
	tasks    int
}

// Evaluate goes through a playbook. Unlike kk it goes on after a failed task, so as to find every need.
func Evaluate(ctx context.Context, input Input) *Result {
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	e := &evaluation{Input: input, ctx: ctx, made: map[string]string{}, parsed: map[string]*document{}}
	e.engine = render.New(ctx, template.FuncMap{"fileExists": e.exists, "fileExist": e.exists})
	e.Groups = Groups(input.Inventory)
	e.addHosts()
	e.secrets = secretsIn(input.Config, secretsIn(input.Inventory, nil))
	e.playbook(input.Playbook, 0)
	for _, name := range slices.Sorted(maps.Keys(e.hosts)) {
		if h := e.hosts[name]; h.model == h {
			e.secrets = secretsIn(h.settings(), e.secrets)
		}
	}
	e.hideSecrets()
	return &e.Result
}

func (e *evaluation) exists(path string) bool {
	e.tested = append(e.tested, path)
	_, made := e.made[path]
	return made || path != "" && e.Disk.Exists(path)
}
