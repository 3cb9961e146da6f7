package ansible

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"slices"
	"strings"
)

//go:embed evaluate/playbook/playbook.yml
var evaluateFiles embed.FS

// Evaluate has Ansible template a value for one host, which it does not contact, and decodes the result into out.
// The play gives the program, the inventory and the variables. It is false when the inventory has no such host, or cannot be read.
func (f Fence) Evaluate(ctx context.Context, play Play, host string, value, out any) (hasHost bool) {
	variables, err := json.Marshal(map[string]any{"gapready_host": host, "gapready_value": value})
	if err != nil {
		return false
	}
	workspace, err := NewWorkspace(f)
	if err != nil {
		return false
	}
	defer workspace.Close()
	ctx, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()
	play.Files, _ = fs.Sub(evaluateFiles, "evaluate") // it is embedded
	play.Args = append(slices.Clone(play.Args), "--limit=all,localhost", "--extra-vars="+string(variables))
	_, _ = workspace.Run(ctx, play, func(event Event) { // the visit to the nodes says what is wrong with an inventory
		if event.Host == host {
			hasHost = true
			_ = json.Unmarshal([]byte(strings.TrimPrefix(event.Message, ":")), out) // a template that fails leaves out as it is
		}
	})
	return hasHost
}

// Login is how an inventory says to reach one host. A field is empty where it does not say.
type Login struct{ Address, Port, User, KeyFile string }

// Login returns the connection variables of a host, or nil if the play's inventory has no such host.
func (f Fence) Login(ctx context.Context, play Play, host string) *Login {
	variable := func(name string) string { return "{{ " + name + " | default('') | string }}" }
	var login Login
	templates := Login{variable("ansible_host"), variable("ansible_port"), variable("ansible_user"), variable("ansible_ssh_private_key_file")}
	if !f.Evaluate(ctx, play, host, templates, &login) {
		return nil
	}
	return &login
}
