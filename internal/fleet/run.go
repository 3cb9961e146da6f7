package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

const (
	// stallMargin is how much longer than one node's time Ansible may say nothing, for instance in an inventory script.
	stallMargin = time.Minute
	// cleanupWait is a little more than the action plugin allows itself for cleaning a node.
	cleanupWait = 12 * time.Second
)

const errStalled = words.Error("ansible-playbook stopped answering")

// run plays the playbook and returns a node for each of its hosts.
func (r Request) run(ctx context.Context, workspace *ansible.Workspace, play ansible.Play) ([]*facts.Node, error) {
	timeout := cmp.Or(r.Timeout, NodeTimeout)
	task := filepath.Join(workspace.Dir, "request.json")
	if err := r.writeTask(task, timeout); err != nil {
		return nil, err
	}
	play.Env = append(play.Env, "GAPREADY_REQUEST="+task)

	// Ansible is ended only after the nodes are clean, so it has a context of its own.
	stopping, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	playing, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	unwatch := context.AfterFunc(stopping, func() {
		callOff(task)
		end()
	})
	defer unwatch()
	silence := cmp.Or(r.silence, timeout+stallMargin)
	stall := time.AfterFunc(silence, func() { stop(errStalled) })
	defer stall.Stop()

	roll := roll{dir: workspace.Dir, answers: map[string]*facts.Node{}}
	remarks, err := workspace.Run(playing, play, func(event ansible.Event) {
		if stopping.Err() != nil {
			return
		}
		stall.Reset(silence)
		if pattern := unmatchedPattern(event.Remarks); pattern != "" {
			stop(words.Errorf("%q matches no host or group in %s", pattern, r.Inventory))
			return
		}
		roll.take(event)
		if r.Progress != nil {
			r.Progress(len(roll.answers), len(roll.hosts))
		}
	})
	callOff(task) // workers may have outlived Ansible
	cause := context.Cause(stopping)
	switch {
	case errors.Is(cause, errStalled) && len(roll.hosts) > 0:
		return roll.nodes(cause.Error()), nil
	case cause != nil:
		return nil, cause
	case err != nil:
		return nil, words.Errorf("cannot run %s: %w", play.Program, err)
	case len(roll.hosts) > 0 && len(roll.answers) == len(roll.hosts):
		return roll.nodes(""), nil
	}
	if err := r.unreadable(remarks); err != nil {
		return nil, err
	}
	if len(roll.hosts) == 0 {
		return nil, r.noHosts(remarks, roll.started)
	}
	return roll.nodes(strings.TrimSpace(words.Sprintf("Ansible ended with no result for this host. %s", fatalLine(remarks)))), nil
}

// callOff tells the action plugin to stop, by removing its request, and waits until it has cleaned up.
func callOff(task string) {
	_ = os.Remove(task)
	deadline := time.Now().Add(cleanupWait)
	for time.Now().Before(deadline) {
		busy, _ := filepath.Glob(filepath.Join(filepath.Dir(task), "busy-*"))
		if !slices.ContainsFunc(busy, isAlive) {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// isAlive reports whether the worker that a busy-PID-* file stands for still runs.
func isAlive(busy string) bool {
	pid := strings.Split(filepath.Base(busy), "-")[1]
	_, err := os.Stat("/proc/" + pid + "/cwd")
	return err == nil
}

// roll is the hosts of the play and what each has answered.
type roll struct {
	dir     string
	started bool
	hosts   []string
	answers map[string]*facts.Node
	decoder facts.Decoder
}

func (r *roll) take(event ansible.Event) {
	if event.Host == "" {
		r.started = true
		r.hosts = event.Hosts
		return
	}
	r.answers[event.Host] = r.node(event)
}

// node is the facts that a host answered with, or why it gave none.
func (r *roll) node(event ansible.Event) *facts.Node {
	var answer struct{ File, Problem string }
	if event.Failed || json.Unmarshal(event.Answer, &answer) != nil {
		return &facts.Node{Unreachable: taskFailure(event.Message)}
	}
	if answer.File == "" {
		return &facts.Node{Unreachable: reason(answer.Problem)}
	}
	node, err := r.takeFacts(filepath.Join(r.dir, filepath.Base(answer.File)))
	if err != nil {
		return &facts.Node{Unreachable: words.Sprintf("cannot read its facts: %v", words.Cause(err))}
	}
	return node
}

// takeFacts reads the file in which the action plugin saved a host's facts, and removes it.
func (r *roll) takeFacts(file string) (*facts.Node, error) {
	defer os.Remove(file)
	data, err := textfile.ReadRaw(rootfs.Live, file, facts.MaxFileSize)
	if err != nil {
		return nil, err
	}
	return r.decoder.Decode(data)
}

// nodes lists every host by name. One that never answered has the given reason.
func (r *roll) nodes(silence string) []*facts.Node {
	for _, host := range r.hosts {
		if r.answers[host] == nil {
			r.answers[host] = &facts.Node{Unreachable: silence}
		}
	}
	var nodes []*facts.Node
	for _, host := range slices.Sorted(maps.Keys(r.answers)) {
		r.answers[host].Name = redact(host)
		nodes = append(nodes, r.answers[host])
	}
	return nodes
}

func anyUnreachable(nodes []*facts.Node) bool {
	return slices.ContainsFunc(nodes, func(node *facts.Node) bool { return node.Unreachable != "" })
}
