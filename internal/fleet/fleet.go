// Package fleet gathers the facts of many nodes through the user's own Ansible.
package fleet

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/manifests"
)

// NodeTimeout is how long one node has to take the binary and answer.
const NodeTimeout = 5 * time.Minute

//go:embed playbook/playbook.yml playbook/node.sh playbook/action_plugins/gapready_facts.py
var playbook embed.FS

// Request says which nodes to read, and how.
type Request struct {
	// Inventory is anything that ansible-playbook takes after -i, or a KubeKey config.
	Inventory string
	Limit     string
	// Forks is 0 for the user's Ansible setting.
	Forks  int
	Become bool
	// Bundle is the folder from which nothing may be run, or "".
	Bundle string
	// Leftovers are looked for on the nodes, besides those of the built-in manifests.
	Leftovers manifests.Leftovers
	// Progress, if set, is called when the hosts are known and after each one.
	Progress func(done, total int)
	// Binary is the gapready to send. The default is the running one.
	Binary string
	// Timeout is for each node. The default is NodeTimeout.
	Timeout time.Duration
	// silence is how long Ansible may say nothing. The default is stallMargin more than the Timeout.
	silence time.Duration
}

// Result is what the nodes answered.
type Result struct {
	// Nodes has every host that was selected, by inventory name. One that gave no facts has Unreachable set.
	Nodes []*facts.Node
	// RPMs and Debs are the extra packages that a KubeKey config lists.
	RPMs, Debs []string
	Notes      []Note
}

// Note is something that the operator should know about a file.
type Note struct {
	File, Text string
}

// Gather runs `gapready facts` on each node. It leaves nothing there or here, also when the context is cancelled.
func Gather(ctx context.Context, request Request) (Result, error) {
	fence := ansible.Fence(request.Bundle)
	program, err := fence.Find("ansible-playbook")
	if err != nil {
		return Result{}, words.Errorf("cannot run %s: %w\n%s", cmp.Or(program, "ansible-playbook"), err, factsRoute())
	}
	workspace, err := ansible.NewWorkspace(fence)
	if err != nil {
		return Result{}, err
	}
	defer workspace.Close()

	inventory, err := prepareInventory(request.Inventory, workspace.Dir)
	if err != nil {
		return Result{}, err
	}
	play, err := request.play(program, inventory.path)
	if err != nil {
		return Result{}, err
	}
	nodes, err := request.run(ctx, workspace, play)
	result := Result{Nodes: nodes, RPMs: inventory.rpms, Debs: inventory.debs, Notes: inventory.notes}
	_, passedOver := fence.Config(play.Dir)
	failed := err != nil || anyUnreachable(nodes)
	if passedOver == "" || !failed || ctx.Err() != nil {
		return result, err
	}
	note := unusedConfigNote(passedOver)
	result.Notes = append(result.Notes, note)
	if err != nil {
		return result, words.Errorf("%w\n%s", err, note.Text)
	}
	return result, nil
}

// unusedConfigNote names the bundle's ansible.cfg, which may hold the settings that a login needs.
func unusedConfigNote(config string) Note {
	return Note{File: config, Text: words.Sprintf(
		"The bundle's %s was not used, since it can load programs. To use it, set ANSIBLE_CONFIG=%s.",
		filepath.Base(config), words.Quote(config))}
}

// factsRoute tells how to judge the nodes with no login to them.
func factsRoute() string {
	return words.Sprintf(`Without Ansible, copy gapready to each node and run there:
  gapready facts > "$(hostname).json"
Then bring those files into one folder here, and give it in place of -i:
  gapready check --facts FOLDER`)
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

// writeTask writes what the action plugin needs to know.
func (r Request) writeTask(file string, timeout time.Duration) error {
	own := r.Binary
	if own == "" {
		var err error
		own, err = os.Executable()
		if err != nil {
			return words.Errorf("cannot find gapready's own binary: %w", err)
		}
	}
	binaries := map[string]string{}
	for _, arch := range []string{"amd64", "arm64"} {
		binaries[arch] = filepath.Join(filepath.Dir(own), "gapready-linux-"+arch)
	}
	binaries[runtime.GOARCH] = own
	profile, err := yaml.Marshal(map[string]any{"schema": 1, "name": "leftovers", "leftovers": r.Leftovers})
	if err != nil {
		return err
	}
	data, err := json.Marshal(map[string]any{"binaries": binaries, "seconds": timeout.Seconds(), "profile": string(profile)})
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o600)
}
