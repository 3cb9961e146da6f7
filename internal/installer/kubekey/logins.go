package kubekey

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/machine"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
)

// The SSH clients of versions 3 (pkg/core/connector/ssh.go) and 4 (pkg/connector/ssh_connector.go).
var (
	client3 = installer.Client{Env: map[string]string{"LANG": "en_US.UTF-8"}, Shell: "/bin/bash", IsPrompt: isPrompt}
	client4 = installer.Client{Preamble: "TERM=dumb; export LANG=C.UTF-8; ", IsPrompt: isPrompt, LiteralKeyFile: true}
)

// isPrompt is kk's rule for sudo's password prompt, which knows only English.
func isPrompt(line string) bool {
	return (strings.HasPrefix(line, "[sudo] password for ") || strings.HasPrefix(line, "Password")) && strings.HasSuffix(line, ": ")
}

// Logins returns the hosts of a config, and the way in which kk logs in to each.
func Logins(settings *config.Config) installer.Inventory {
	inventory := installer.Inventory{Groups: slices.Sorted(maps.Keys(settings.Roles)), Direct: true}
	// A config that gives no host a role is only a list of machines.
	hasRoles := slices.ContainsFunc(settings.Hosts, func(host config.Host) bool { return len(host.Roles) > 0 })
	for _, host := range settings.Hosts {
		login := installer.Host{
			Name: host.Name, Groups: host.Roles, Idle: hasRoles && len(host.Roles) == 0,
			Local: needsNoLogin(host), Address: host.Address, Port: host.Port, User: host.User,
			Password: host.Password, Key: host.Key, KeyFile: host.KeyPath,
			Become: new(true), SudoPassword: host.Password, Client: &client3,
		}
		switch {
		case settings.Has(config.Inventory):
			login.Client = &client4
			login.DefaultKeys = []string{"id_ed25519", "id_ecdsa", "id_rsa", "*"}
		case host.Password == "" && host.KeyPath == "":
			login.KeyFile = "~/.ssh/id_rsa"
		}
		inventory.Hosts = append(inventory.Hosts, login)
	}
	return inventory
}

// needsNoLogin reports whether kk takes a host for the machine that it runs on.
func needsNoLogin(host config.Host) bool {
	if host.Connector != config.Automatic {
		return host.Connector == config.Local
	}
	self, _ := os.Hostname()
	return host.Name == self || machine.HasAddress(host.Address)
}
