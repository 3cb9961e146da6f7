package fleet

import (
	"cmp"
	"net"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
)

// mayList reports whether the inventory may have a host of that name.
func (r Request) mayList(name string) bool {
	return len(r.Logins.Hosts) == 0 || slices.ContainsFunc(r.Logins.Hosts, func(host installer.Host) bool { return host.Name == name })
}

// jumpArguments leave a host out of the play, and reach the others through it.
// An inventory's own ansible_ssh_common_args wins over them, as it does over the installer's.
func jumpArguments(ssh, name string, host *ansible.Login) []string {
	if host == nil {
		return nil
	}
	setting := func(value string) string { return strings.ReplaceAll(value, "%", "%%") } // ssh expands a single one
	// Ansible waits 10 seconds. A bastion that is down must time out first, for its ssh to say so.
	proxy := []string{setting(ssh), "-o", "BatchMode=yes", "-o", "ConnectTimeout=8", "-W", "[%h]:%p"}
	for _, option := range []struct{ flag, value string }{{"-p", host.Port}, {"-l", host.User}, {"-i", host.KeyFile}} {
		if value := setting(option.value); value != "" {
			proxy = append(proxy, option.flag, value)
		}
	}
	proxy = append(proxy, "--", cmp.Or(setting(host.Address), name))
	return []string{
		"--extra-vars=gapready_hosts=all:!" + name,
		"--ssh-common-args=" + words.Command("-o", "ProxyCommand="+words.Command(proxy...)),
	}
}

// proxyFailure explains a connection that ended in the ssh to a bastion, by what that ssh printed.
func (a *ansibleRunner) proxyFailure(printed string) error {
	// The first line has the host's own ssh options. A ProxyCommand among them may hold a password.
	options, printed, _ := strings.Cut(printed, "\n")
	var name string
	if !strings.Contains(options, "sshpass") {
		name = cmp.Or(find(`(?:ProxyJump[= ]|-J ?)["']?([^\s"']+)`, options), find(`ProxyCommand=["']?ssh .*\s(\w[\w.-]*@[\w.:-]+)`, options))
	}
	if host := a.jumpHost; host != nil && name == "" {
		name = net.JoinHostPort(cmp.Or(host.Address, a.request.JumpHost), cmp.Or(host.Port, "22"))
	}
	name = cmp.Or(name, "(ProxyCommand)")
	// The last complaint of this kind is that of the ssh to the node, which knows no cause.
	if own := strings.LastIndex(printed, "_exchange_identification"); own >= 0 {
		printed = printed[:strings.LastIndex(printed[:own], "\n")+1]
	}
	if strings.Contains(printed, "UNKNOWN port 65535 timed out") {
		return words.Errorf("the bastion %s, or this node behind it, did not answer in time", name)
	}
	if strings.Contains(printed, "administratively prohibited") {
		return words.Errorf("the bastion %s forbids forwarding to this node; see AllowTcpForwarding and PermitOpen in its sshd_config", name)
	}
	if cause := find(`open failed: connect failed: (.*\S)`, printed); cause != "" {
		return words.Errorf("the bastion %s cannot connect to this node: %s", name, reason(cause))
	}
	return words.Errorf("cannot log in to the bastion %s: %w", name, sshFailure(printed))
}
