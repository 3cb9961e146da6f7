package fleet

import (
	"cmp"
	"net"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// jumpArguments leave a host out of the play, and reach the others through it.
// An inventory's own ansible_ssh_common_args wins over them, as it does over the installer's.
func jumpArguments(ssh, name string, host *facts.Host) []string {
	if host == nil {
		return nil
	}
	setting := func(variable string) string {
		return strings.ReplaceAll(host.Variables.Plain(variable), "%", "%%") // ssh expands a single one
	}
	proxy := []string{strings.ReplaceAll(ssh, "%", "%%"), "-o", "BatchMode=yes", "-W", "[%h]:%p"}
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

// proxyFailure explains a connection that ended in the ssh to a bastion, by what that ssh printed.
func (a *ansibleRunner) proxyFailure(printed string) error {
	// The first line has the host's own ssh options. A ProxyCommand among them may hold a password.
	options, printed, _ := strings.Cut(printed, "\n")
	name := cmp.Or(find(`(?:ProxyJump[= ]|-J ?)["']?([^\s"']+)`, options), find(`ProxyCommand.*\s(\w[\w.-]*@[\w.:-]+)`, options))
	if host := a.hosts[a.request.JumpHost]; host != nil && name == "" {
		name = net.JoinHostPort(cmp.Or(host.Variables.Plain("ansible_host"), a.request.JumpHost), cmp.Or(host.Variables.Plain("ansible_port"), "22"))
	}
	name = cmp.Or(name, "(ProxyCommand)")
	// The last complaint of this kind is that of the ssh to the node, which knows no cause.
	if own := strings.LastIndex(printed, "_exchange_identification"); own >= 0 {
		printed = printed[:strings.LastIndex(printed[:own], "\n")+1]
	}
	if strings.Contains(printed, "administratively prohibited") {
		return words.Errorf("the bastion %s forbids forwarding to this node; see AllowTcpForwarding and PermitOpen in its sshd_config", name)
	}
	if cause := find(`open failed: connect failed: (.*\S)`, printed); cause != "" {
		return words.Errorf("the bastion %s cannot connect to this node: %s", name, reason(cause))
	}
	return words.Errorf("cannot log in to the bastion %s: %w", name, sshFailure(printed))
}
