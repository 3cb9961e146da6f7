package fleet

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/ansible"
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

//go:embed playbook/playbook.yml playbook/action_plugins/gapready_job.py
var playbook embed.FS

// ansibleRunner runs jobs through the user's ansible-playbook. All its plays share Ansible's SSH connections.
type ansibleRunner struct {
	request   Request
	payloads  payloads
	workspace *ansible.Workspace
	play      ansible.Play
	// notes are about the inventory's files.
	notes []facts.Note
	// jumpHost is nil when the inventory has none.
	jumpHost *ansible.Login
	// kept has, for each node that holds the binary, the command by which node.sh takes it again.
	kept map[string]string
}

func newAnsibleRunner(ctx context.Context, request Request, payloads payloads, program string) (*ansibleRunner, error) {
	workspace, err := ansible.NewWorkspace(ansible.Fence(request.Bundle))
	if err != nil {
		return nil, err
	}
	a := &ansibleRunner{request: request, payloads: payloads, workspace: workspace, kept: map[string]string{}}
	if err := a.prepare(ctx, program); err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}

func (a *ansibleRunner) prepare(ctx context.Context, program string) error {
	inventory, err := prepareInventory(a.request.Inventory, a.workspace.Dir)
	if err != nil {
		return err
	}
	a.notes = inventory.notes
	a.play = a.request.play(program, inventory.path)
	ssh, err := a.request.wrapSSH(&a.play, a.workspace.Dir)
	if err != nil {
		return err
	}
	if name := a.request.JumpHost; name != "" && a.request.mayList(name) {
		a.jumpHost = ansible.Fence(a.request.Bundle).Login(ctx, a.play, name)
		a.play.Args = append(a.play.Args, jumpArguments(ssh, name, a.jumpHost)...)
	}
	return nil
}

func (a *ansibleRunner) close() { a.workspace.Close() }

func (a *ansibleRunner) visit(ctx context.Context, job job) ([]facts.Note, error) {
	replies := &replies{runner: a, job: job, heard: map[string]bool{}}
	err := a.request.run(ctx, a.workspace, a.play, replies)
	_, passedOver := ansible.Fence(a.request.Bundle).Config(a.play.Dir)
	failed := err != nil || replies.anyFailed
	if passedOver == "" || !failed || ctx.Err() != nil {
		return a.notes, err
	}
	note := unusedConfigNote(passedOver)
	if err != nil {
		return nil, words.Errorf("%w\n%s", err, note.Text)
	}
	return append(slices.Clone(a.notes), note), nil
}

// unusedConfigNote names the bundle's ansible.cfg, which may hold the settings that a login needs.
func unusedConfigNote(config string) facts.Note {
	return facts.Note{File: config, Text: words.Sprintf(
		"The bundle's %s was not used, since it can load programs. To use it, set ANSIBLE_CONFIG=%s.",
		filepath.Base(config), words.Quote(config))}
}

// play runs in the user's working folder, since paths in inventories and ssh options may be relative to it.
func (r Request) play(program, inventory string) ansible.Play {
	play := ansible.Play{
		Program: program, Files: playbook, Dir: r.Dir, Args: []string{"--inventory=" + inventory},
		// Otherwise Ansible goes on with the hosts that it had read before a bad line.
		Env: []string{"ANSIBLE_INVENTORY_UNPARSED_FAILED=True", "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=True"},
	}
	if r.Limit != "" {
		play.Args = append(play.Args, "--limit="+r.Limit)
	}
	if r.Forks != 0 {
		play.Args = append(play.Args, "--forks="+strconv.Itoa(r.Forks))
	}
	if r.Become {
		play.Args = append(play.Args, "--become")
	}
	for _, variables := range r.ExtraVars {
		play.Args = append(play.Args, "--extra-vars="+variables)
	}
	if r.VaultPasswordFile != "" {
		play.Env = append(play.Env, "ANSIBLE_VAULT_PASSWORD_FILE="+r.VaultPasswordFile)
	}
	_, err := os.Stat(r.Inventory)
	if err == nil && ansible.Fence(r.Bundle).Holds(r.Inventory) {
		// Ansible would run an inventory that is executable, and take Kubespray's stored passwords for host names.
		play.Env = append(play.Env, "ANSIBLE_INVENTORY_ENABLED=yaml,ini", "ANSIBLE_INVENTORY_IGNORE_REGEX=^(artifacts|credentials|patches)$")
	}
	return play
}

// run plays the playbook. Without an error, the job has heard of every host.
func (r Request) run(ctx context.Context, workspace *ansible.Workspace, play ansible.Play, replies *replies) error {
	task := filepath.Join(workspace.Dir, "request.json")
	if err := replies.writeTask(task); err != nil {
		return err
	}
	play.Env = append(slices.Clone(play.Env), "GAPREADY_REQUEST="+task)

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
	silence := cmp.Or(r.silence, r.timeout()+stallMargin)
	stall := time.AfterFunc(silence, func() { stop(errStalled) })
	defer stall.Stop()

	remarks, err := workspace.Run(playing, play, func(event ansible.Event) {
		if stopping.Err() != nil {
			return
		}
		stall.Reset(silence)
		if pattern := unmatchedPattern(event.Remarks); pattern != "" {
			stop(r.unmatched(pattern))
			return
		}
		replies.take(event)
		replies.job.progress.show(len(replies.heard), len(replies.hosts))
	})
	callOff(task) // workers may have outlived Ansible
	cause := context.Cause(stopping)
	switch {
	case errors.Is(cause, errStalled) && len(replies.hosts) > 0:
		replies.giveUp(cause)
		return nil
	case cause != nil:
		return cause
	case err != nil:
		return words.Errorf("cannot run %s: %w", play.Program, err)
	case len(replies.hosts) > 0 && len(replies.heard) == len(replies.hosts):
		return nil
	}
	if err := r.unreadable(remarks); err != nil {
		return err
	}
	if len(replies.hosts) == 0 {
		return r.noHosts(remarks, replies.started)
	}
	replies.giveUp(noResult(remarks))
	return nil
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
