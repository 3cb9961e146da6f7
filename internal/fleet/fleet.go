// Package fleet runs gapready on many nodes, over its built-in SSH or through the user's own Ansible.
package fleet

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/manifests"
)

// NodeTimeout is how long one node has to take the binary and answer.
const NodeTimeout = 5 * time.Minute

// Request says which nodes to visit, and how.
type Request struct {
	// Inventory is what -i names, and Logins is what gapready itself can read of it.
	Inventory string
	Logins    installer.Inventory
	Limit     string
	// Forks is 0 for the user's Ansible setting, or defaultForks.
	Forks int
	// Become has the work done as root, on the hosts for which the inventory does not say.
	Become bool
	// AcceptNewHosts accepts and remembers host keys that are not yet known.
	AcceptNewHosts bool
	// StateDir is the controller's journal folder. It also has the accepted host keys and the records of runs.
	StateDir string
	// Dir is what paths in the inventory are relative to. The default is the working folder.
	Dir string
	// Bundle is the folder from which nothing may be run, or "".
	Bundle string
	// Leftovers are looked for on the nodes, besides those of the built-in manifests.
	Leftovers manifests.Leftovers
	// Probe has the nodes try their internal sources.
	Probe bool

	// ExtraVars and VaultPasswordFile are passed to Ansible.
	ExtraVars         []string
	VaultPasswordFile string
	// JumpHost is the name of a host that is no node, and through which Ansible reaches the others.
	JumpHost string

	// Binary is the gapready to send. The default is the running one.
	Binary string
	// Timeout is for each node and job. The default is NodeTimeout.
	Timeout time.Duration
	// silence is how long Ansible may say nothing. The default is stallMargin more than the Timeout.
	silence time.Duration
}

func (r Request) timeout() time.Duration { return cmp.Or(r.Timeout, NodeTimeout) }

// Progress is called when the hosts are known and after each one. It may be nil.
type Progress func(done, total int)

func (p Progress) show(done, total int) {
	if p != nil {
		p(done, total)
	}
}

// Fleet is the nodes of one run. It stays connected to them from one job to the next, so each is sent the binary once.
// Nothing stays on a node once its connection ends, however that happens. A Fleet runs one job at a time.
type Fleet struct {
	request Request
	runner  runner
}

// runner is a way to reach the nodes.
type runner interface {
	// visit runs a job on the hosts. The notes are about the inventory and its settings.
	visit(ctx context.Context, job job) ([]facts.Note, error)
	close()
}

// Open chooses between the built-in SSH and Ansible. It contacts no node yet. The caller must Close the Fleet.
func Open(ctx context.Context, request Request) (*Fleet, error) {
	payloads, err := findPayloads(request.Binary)
	if err != nil {
		return nil, err
	}
	if request.Dir == "" {
		if request.Dir, err = os.Getwd(); err != nil {
			return nil, words.Errorf("cannot find the working folder: %w", err)
		}
	}
	fleet := &Fleet{request: request}
	program, noAnsible := ansible.Fence(request.Bundle).Find("ansible-playbook")
	switch reason := request.needsAnsible(); {
	case reason == nil && (request.Logins.Direct || noAnsible != nil):
		fleet.runner, err = newSSHRunner(request, payloads)
	case noAnsible == nil:
		fleet.runner, err = newAnsibleRunner(ctx, request, payloads, program)
	default:
		err = words.Errorf(`the inventory %s needs Ansible: %w
Cannot run %s: %w
Without Ansible, copy gapready to each node and run there:
  gapready facts > "$(hostname).json"
Then bring those files into one folder here, and give it in place of -i:
  gapready check --facts FOLDER`, request.Inventory, reason, cmp.Or(program, "ansible-playbook"), noAnsible)
	}
	if err != nil {
		return nil, err
	}
	return fleet, nil
}

// needsAnsible returns why the built-in SSH cannot reach the hosts as the inventory means, or nil.
func (r Request) needsAnsible() error {
	// No variable of Ansible's applies to an installer that has an SSH client of its own.
	usesAnsible := slices.ContainsFunc(r.Logins.Hosts, func(host installer.Host) bool { return host.Client == nil })
	switch {
	case usesAnsible && len(r.ExtraVars) > 0:
		return words.Errorf("--extra-vars may change the logins")
	case usesAnsible && slices.ContainsFunc(r.Logins.Hosts, func(host installer.Host) bool { return host.Name == r.JumpHost }):
		return words.Errorf("the nodes are reached through the host %s", r.JumpHost)
	}
	return r.Logins.NeedsAnsible
}

// Close ends the connections. It does nothing for a nil Fleet.
func (f *Fleet) Close() {
	if f != nil {
		f.runner.close()
	}
}

// IsIdle reports whether the inventory gives a host no role in the install.
func (f *Fleet) IsIdle(name string) bool {
	return slices.ContainsFunc(f.request.Logins.Hosts, func(host installer.Host) bool { return host.Name == name && host.Idle })
}
