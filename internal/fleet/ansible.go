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

// visitByAnsible runs a job through the user's ansible-playbook.
func (r Request) visitByAnsible(ctx context.Context, program string, job job) ([]facts.Note, error) {
	fence := ansible.Fence(r.Bundle)
	workspace, err := ansible.NewWorkspace(fence)
	if err != nil {
		return nil, err
	}
	defer workspace.Close()

	inventory, err := prepareInventory(r.Inventory, workspace.Dir)
	if err != nil {
		return nil, err
	}
	play, err := r.play(program, inventory.path)
	if err != nil {
		return nil, err
	}
	if r.NewHosts != nil {
		collect, err := r.NewHosts.wrapSSH(&play, workspace.Dir)
		if err != nil {
			return nil, err
		}
		defer collect()
	}
	play.Args = append(play.Args, r.listHosts(ctx, workspace, play, inventory.path)...)
	parcels, err := r.pack(job)
	if err != nil {
		return nil, err
	}
	roll := &roll{job: job, parcels: parcels, timeout: r.timeout(), dir: workspace.Dir, heard: map[string]bool{}}
	err = r.run(ctx, workspace, play, roll)
	_, passedOver := fence.Config(play.Dir)
	failed := err != nil || roll.anyFailed
	if passedOver == "" || !failed || ctx.Err() != nil {
		return inventory.notes, err
	}
	note := unusedConfigNote(passedOver)
	if err != nil {
		return nil, words.Errorf("%w\n%s", err, note.Text)
	}
	return append(inventory.notes, note), nil
}

// unusedConfigNote names the bundle's ansible.cfg, which may hold the settings that a login needs.
func unusedConfigNote(config string) facts.Note {
	return facts.Note{File: config, Text: words.Sprintf(
		"The bundle's %s was not used, since it can load programs. To use it, set ANSIBLE_CONFIG=%s.",
		filepath.Base(config), words.Quote(config))}
}

// play runs in the user's working folder, since paths in inventories and ssh options may be relative to it.
func (r Request) play(program, inventory string) (ansible.Play, error) {
	dir, err := os.Getwd()
	if err != nil {
		return ansible.Play{}, words.Errorf("cannot find the working folder: %w", err)
	}
	play := ansible.Play{
		Program: program, Files: playbook, Dir: dir, Args: []string{"--inventory=" + inventory},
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
	_, err = os.Stat(r.Inventory)
	if err == nil && ansible.Fence(r.Bundle).Holds(r.Inventory) {
		// Ansible would run an inventory that is executable, and take Kubespray's stored passwords for host names.
		play.Env = append(play.Env, "ANSIBLE_INVENTORY_ENABLED=yaml,ini", "ANSIBLE_INVENTORY_IGNORE_REGEX=^(artifacts|credentials|patches)$")
	}
	return play, nil
}

// run plays the playbook. Without an error, the roll has accounted for every host.
func (r Request) run(ctx context.Context, workspace *ansible.Workspace, play ansible.Play, roll *roll) error {
	task := filepath.Join(workspace.Dir, "request.json")
	if err := roll.writeTask(task); err != nil {
		return err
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
		roll.take(event)
		r.progress(len(roll.heard), len(roll.hosts))
	})
	callOff(task) // workers may have outlived Ansible
	cause := context.Cause(stopping)
	switch {
	case errors.Is(cause, errStalled) && len(roll.hosts) > 0:
		roll.giveUp(cause)
		return nil
	case cause != nil:
		return cause
	case err != nil:
		return words.Errorf("cannot run %s: %w", play.Program, err)
	case len(roll.hosts) > 0 && len(roll.heard) == len(roll.hosts):
		return nil
	}
	if err := r.unreadable(remarks); err != nil {
		return err
	}
	if len(roll.hosts) == 0 {
		return r.noHosts(remarks, roll.started)
	}
	roll.giveUp(noResult(remarks))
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
