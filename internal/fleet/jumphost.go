package fleet

import (
	"cmp"
	"context"
	"strings"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// listHosts reads the inventory's groups and variables if they matter, and returns the arguments that the play needs for them.
func (r Request) listHosts(ctx context.Context, workspace *ansible.Workspace, play ansible.Play, inventory string) []string {
	if r.TakeHosts == nil && r.JumpHost == "" {
		return nil
	}
	hosts, _ := workspace.Hosts(ctx, play, inventory) // the play words what is wrong with an inventory, without quoting a password
	if r.TakeHosts != nil {
		r.TakeHosts(hosts)
	}
	return jumpArguments(r.JumpHost, hosts[r.JumpHost])
}

// jumpArguments leave a host out of the play, and reach the others through it.
// An inventory's own ansible_ssh_common_args wins over them, as it does over the installer's.
func jumpArguments(name string, host *facts.Host) []string {
	if host == nil {
		return nil
	}
	setting := func(variable string) string {
		return strings.ReplaceAll(host.Variables.Plain(variable), "%", "%%") // ssh expands a single one
	}
	proxy := []string{"ssh", "-o", "BatchMode=yes", "-W", "[%h]:%p"}
	for _, option := range []struct{ flag, variable string }{
		{"-p", "ansible_port"}, {"-l", "ansible_user"}, {"-i", "ansible_ssh_private_key_file"},
	} {
		if value := setting(option.variable); value != "" {
			proxy = append(proxy, option.flag, value)
		}
	}
	proxy = append(proxy, "--", cmp.Or(setting("ansible_host"), name))
	return []string{
		"--extra-vars=gapready_hosts=all:!" + name,
		"--ssh-common-args=" + words.Command("-o", "ProxyCommand="+words.Command(proxy...)),
	}
}
