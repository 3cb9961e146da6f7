// Package fleet runs gapready on many nodes: through the user's own Ansible, or, for a KubeKey config where there is none, over SSH.
package fleet

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/manifests"
)

// NodeTimeout is how long one node has to take the binary and answer.
const NodeTimeout = 5 * time.Minute

// Request says which nodes to read, and how.
type Request struct {
	// Inventory is anything that ansible-playbook takes after -i, or a KubeKey config.
	Inventory string
	// Logins is what gapready itself can read of the Inventory.
	Logins installer.Inventory
	Limit  string
	// Forks is 0 for the user's Ansible setting, or defaultForks.
	Forks int
	// Become is for an Ansible inventory. The hosts of a KubeKey config are always visited as root.
	Become bool
	// NewHosts, if set, accepts host keys that are not yet known.
	NewHosts *NewHosts
	// Bundle is the folder from which nothing may be run, or "".
	Bundle string
	// Leftovers are looked for on the nodes, besides those of the built-in manifests.
	Leftovers manifests.Leftovers
	// Moves are the source lists and folders that --clean makes on a node that lacks them.
	Moves []manifests.Moved
	// Probe has the nodes try their internal sources.
	Probe bool
	// JumpHost is the name of a host that is no node, and through which the others are reached.
	JumpHost string
	// TakeHosts, if set, is given the groups and variables of an Ansible inventory's hosts.
	TakeHosts func(map[string]*facts.Host)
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
	Notes []facts.Note
}

// Gather runs `gapready facts` on each node. It leaves nothing there or here, also when the context is cancelled.
func Gather(ctx context.Context, request Request) (Result, error) {
	var nodes []*facts.Node
	var decoder facts.Decoder
	result, err := request.visit(ctx, job{
		arguments: []string{"facts", "--profile", profileOnNode, "--probe=" + strconv.FormatBool(request.Probe)},
		take: func(host string, answer answer, err error) {
			var node *facts.Node
			if err == nil {
				node, err = answer.facts(&decoder)
			}
			if err != nil {
				node = &facts.Node{Unreachable: err.Error()}
			}
			node.Name = redact(host)
			nodes = append(nodes, node)
		},
	})
	if err != nil {
		return result, err
	}
	slices.SortFunc(nodes, func(a, b *facts.Node) int { return facts.CompareNames(a.Name, b.Name) })
	result.Nodes = nodes
	return result, nil
}

// facts reads the answer to `gapready facts`.
func (a answer) facts(decoder *facts.Decoder) (*facts.Node, error) {
	if a.status != exitOK && a.status != exitUnknown { // the latter comes with facts that say what could not be read
		return nil, words.Errorf("gapready facts ended with status %d: %s", a.status, reason(a.stderr))
	}
	node, err := decoder.Decode([]byte(a.stdout))
	if err != nil {
		return nil, words.Errorf("cannot read its facts: %w", err)
	}
	return node, nil
}

// visit runs a job on the hosts. The result has all but the Nodes.
func (r Request) visit(ctx context.Context, job job) (Result, error) {
	program, err := ansible.Fence(r.Bundle).Find("ansible-playbook")
	needsAnsible := r.Logins.NeedsAnsible
	if slices.ContainsFunc(r.Logins.Hosts, func(host installer.Host) bool { return host.Name == r.JumpHost }) {
		needsAnsible = words.Errorf("the nodes are reached through the host %s", r.JumpHost)
	}
	switch {
	case needsAnsible == nil && (r.Logins.Direct || err != nil):
		return Result{Notes: r.Logins.Notes}, r.visitDirectly(ctx, job)
	case err != nil:
		return Result{}, words.Errorf(`the inventory %s needs Ansible: %w
Cannot run %s: %w
Without Ansible, copy gapready to each node and run there:
  gapready facts > "$(hostname).json"
Then bring those files into one folder here, and give it in place of -i:
  gapready check --facts FOLDER`, r.Inventory, needsAnsible, cmp.Or(program, "ansible-playbook"), err)
	}
	notes, err := r.visitByAnsible(ctx, program, job)
	return Result{Notes: notes}, err
}

func (r Request) progress(done, total int) {
	if r.Progress != nil {
		r.Progress(done, total)
	}
}

func (r Request) timeout() time.Duration { return cmp.Or(r.Timeout, NodeTimeout) }
