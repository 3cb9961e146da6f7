package ansible

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// ProbeTimeout bounds one run of Ansible or Python on this machine. It usually takes a second.
const ProbeTimeout = time.Minute

// sampleNetwork is the network that the playbook gives each filter, and that a working one gives back.
const sampleNetwork = "10.0.0.0/8"

const pythonScript = "playbook/action_plugins/gapready_python.py"

//go:embed playbook/playbook.yml playbook/action_plugins/gapready_python.py
var probeFiles embed.FS

// Probe has the Ansible on the PATH evaluate its filters and import the modules. It is nil when there is none.
func (f Fence) Probe(ctx context.Context, modules []string) *facts.Ansible {
	program, err := f.Find("ansible-playbook")
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	found := &facts.Ansible{Program: program, Filters: map[string]string{}}
	if err == nil {
		err = f.tryFilters(ctx, found, modules)
	}
	if err != nil {
		found.Error = err.Error()
	}
	return found
}

func (f Fence) tryFilters(ctx context.Context, found *facts.Ansible, modules []string) error {
	workspace, err := NewWorkspace(f)
	if err != nil {
		return err
	}
	defer workspace.Close()
	ctx, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()
	play := Play{
		Program: found.Program, Files: probeFiles, Args: []string{"--inventory=localhost,"},
		Env: []string{
			"GAPREADY_MODULES=" + strings.Join(modules, " "), "ANSIBLE_INVENTORY_ENABLED=host_list",
			"ANSIBLE_ASK_PASS=False", "ANSIBLE_BECOME_ASK_PASS=False", "ANSIBLE_ASK_VAULT_PASS=False",
		},
	}
	var failure string
	remarks, err := workspace.Run(ctx, play, func(event Event) {
		switch {
		case event.Host == "": // the start of the play
		case event.Task == "python":
			err := json.Unmarshal(event.Answer, found)
			if err != nil || found.Version == "" {
				failure = event.Message
			}
		case !event.Failed && event.Message == sampleNetwork:
			found.Filters[event.Task] = ""
		default:
			found.Filters[event.Task] = cmp.Or(oneLine(event.Message), words.Sprintf("it returned no result"))
		}
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return words.Errorf("it gave no answer in %.0f seconds", ProbeTimeout.Seconds())
	case err != nil:
		found.Broken = ctx.Err() == nil
		return words.Cause(err)
	case found.Version == "" || len(found.Filters) < len(facts.Expressions()):
		found.Broken = true
		return words.Errorf("%s", cmp.Or(oneLine(failure), complaint(remarks), words.Sprintf("it exited without any output")))
	}
	return nil
}

// complaint is Ansible's error line, or else the last line, which in a Python traceback is the cause.
func complaint(remarks string) string {
	lines := strings.Split(strings.TrimSpace(remarks), "\n")
	for _, line := range lines {
		if strings.HasPrefix(line, "ERROR") || strings.HasPrefix(line, "[ERROR") {
			return oneLine(line)
		}
	}
	return oneLine(lines[len(lines)-1])
}

func oneLine(text string) string { return words.Clip(strings.Join(strings.Fields(text), " "), 300) }

// Python describes the Python that a shell would run by that name. It is nil when there is none.
func (f Fence) Python(ctx context.Context, name string) *facts.Python {
	program, err := f.Find(name)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	python := &facts.Python{}
	if err == nil {
		err = f.describe(ctx, program, python)
	}
	if err != nil {
		return &facts.Python{Path: program, Error: err.Error()}
	}
	return python
}

func (f Fence) describe(ctx context.Context, program string, python *facts.Python) error {
	workspace, err := NewWorkspace(f)
	if err != nil {
		return err
	}
	defer workspace.Close()
	if _, err := workspace.write(probeFiles); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()
	output, err := workspace.command(ctx, program, filepath.Join(workspace.Dir, pythonScript)).CombinedOutput()
	if err == nil && decodeAnswer(string(output), python) {
		return nil
	}
	if said := complaint(string(output)); said != "" {
		return words.Errorf("%s", said)
	}
	return words.Cause(startError(program, cmp.Or(err, words.Errorf("it prints nothing"))))
}

// decodeAnswer finds our script's line of JSON among whatever else Python printed.
func decodeAnswer(output string, python *facts.Python) bool {
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "{") {
			continue
		}
		if err := json.Unmarshal([]byte(line), python); err == nil {
			return true
		}
	}
	return false
}

// WithNetaddr returns the Pythons that people try by hand and that can import netaddr, each once.
func (f Fence) WithNetaddr(ctx context.Context) []facts.Python {
	names := []string{"python3", "python2", "python", "/usr/bin/python3", "/usr/bin/python2"}
	described := parallel.Map(len(names), names, func(name string) *facts.Python { return f.Python(ctx, name) })
	var pythons []facts.Python
	for _, python := range described {
		if python != nil && python.Netaddr.Works && !slices.ContainsFunc(pythons, python.Same) {
			pythons = append(pythons, *python)
		}
	}
	return pythons
}
