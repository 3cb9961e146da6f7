package ansible

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/ansible/variables"
	"github.com/gapready/gapready/internal/facts"
)

// Hosts has the ansible-inventory beside the play's program list the inventory. That expands no template.
// The play gives the working folder and the environment.
func (w *Workspace) Hosts(ctx context.Context, play Play, inventory string) (map[string]*facts.Host, error) {
	program, err := w.fence.Find(filepath.Join(filepath.Dir(play.Program), "ansible-inventory"))
	if err != nil {
		return nil, err
	}
	if err := w.writeEmptyConfig(); err != nil {
		return nil, err
	}
	defer keepHomeClean()()
	ctx, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()
	// Without a playbook folder, Ansible would take group_vars from the working folder.
	cmd := w.command(ctx, program, "--inventory="+inventory, "--playbook-dir="+w.Dir, "--list")
	cmd.Dir = play.Dir
	cmd.Env = slices.Concat(cmd.Env, w.settings(cmd.Dir), play.Env)
	output, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	return parseListing(output)
}

// listedGroup is a group in ansible-inventory's JSON. Only the one named _meta has Variables.
type listedGroup struct {
	Hosts     []string                  `json:"hosts"`
	Children  []string                  `json:"children"`
	Variables map[string]map[string]any `json:"hostvars"`
}

func parseListing(output []byte) (map[string]*facts.Host, error) {
	var groups map[string]listedGroup
	decoder := json.NewDecoder(bytes.NewReader(output))
	decoder.UseNumber()
	if err := decoder.Decode(&groups); err != nil {
		return nil, err
	}
	hosts := map[string]*facts.Host{}
	for group := range groups {
		for _, name := range membersOf(groups, group) {
			if hosts[name] == nil {
				hosts[name] = &facts.Host{Variables: variables.From(groups["_meta"].Variables[name])}
			}
			hosts[name].Groups = append(hosts[name].Groups, group)
		}
	}
	for _, host := range hosts {
		slices.Sort(host.Groups)
		host.Groups = slices.Compact(host.Groups)
	}
	return hosts, nil
}

// membersOf ends, because Ansible refuses a group that is its own descendant.
func membersOf(groups map[string]listedGroup, group string) []string {
	members := slices.Clone(groups[group].Hosts)
	for _, child := range groups[group].Children {
		members = append(members, membersOf(groups, child)...)
	}
	return members
}

func (w *Workspace) writeEmptyConfig() error {
	return os.WriteFile(filepath.Join(w.Dir, "empty.cfg"), nil, 0o600)
}

// keepHomeClean returns what to call after Ansible, which makes ~/.ansible even when it is told to use other folders.
// That folder stays only if it was there before, or if something was put into it.
func keepHomeClean() (after func()) {
	ansibleHome := filepath.Join(os.Getenv("HOME"), ".ansible")
	_, err := os.Lstat(ansibleHome)
	if err == nil || !filepath.IsAbs(ansibleHome) {
		return func() {}
	}
	return func() { _ = os.Remove(ansibleHome) }
}
