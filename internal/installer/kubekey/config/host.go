package config

import (
	"cmp"
	"regexp"
	"strconv"

	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/base/words"
)

// Connector is how kk reaches a host.
type Connector string

// The connectors. Version 4 has Automatic: it runs on this machine for a host that has this machine's name or one
// of its addresses, and uses SSH for any other.
const (
	SSH       Connector = "ssh"
	Local     Connector = "local"
	Automatic Connector = ""
)

// Host is a node and the way to it, with kk's defaults.
type Host struct {
	Name      string
	Connector Connector
	Address   string
	// InternalAddress is the one by which version 3's nodes reach each other. It is empty if the config gives no address.
	InternalAddress string
	Port            int
	User            string
	// Password is that of the login, and of sudo.
	Password secret.Text
	// Key is the text of a private key, which wins over KeyPath. KeyPath may start with "~/". With neither, version 3
	// takes ~/.ssh/id_rsa unless there is a password, and version 4 takes any key in ~/.ssh.
	Key     secret.Text
	KeyPath string
	// Arch is empty in version 4, which asks the node.
	Arch string
	// Labels are those of version 3.
	Labels map[string]string
	// Roles are sorted.
	Roles []string

	variables Settings
}

// withDefaults takes the port as it was written.
func (h Host) withDefaults(port string) (Host, error) {
	const defaultPort = 22
	number, err := strconv.ParseUint(cmp.Or(port, "0"), 10, 16)
	if !namePattern.MatchString(h.Name) {
		return h, words.Errorf("a host has no name, or one with more than letters, digits, dots and dashes")
	}
	if err != nil {
		return h, words.Errorf("the port of %s is not a port number", h.Name)
	}
	h.Port = cmp.Or(int(number), defaultPort)
	h.User = cmp.Or(h.User, "root")
	h.Address = cmp.Or(h.Address, h.Name)
	return h, nil
}

// Anything beyond these would be a range, a port or a template to Ansible, or an option to ssh or a package manager.
var (
	namePattern    = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)
	wordPattern    = regexp.MustCompile(`^[\pL\pN_:][\pL\pN_.:%@\\$-]*$`)
	packagePattern = regexp.MustCompile(`^\w[\w.+:()/~=-]*$`)
)

func (c *Config) validate() error {
	listsHosts := c.Has(Cluster) || c.Has(Inventory)
	if listsHosts && len(c.Hosts) == 0 {
		return words.Errorf("it lists no hosts")
	}
	for _, host := range c.Hosts {
		if !wordPattern.MatchString(host.Address) || !wordPattern.MatchString(host.User) {
			return words.Errorf("the address or user of %s has a space or a special character", host.Name)
		}
		switch host.Connector {
		case SSH, Local, Automatic:
		default:
			return words.Errorf("the connector of %s is neither ssh nor local", host.Name)
		}
	}
	for _, names := range [][]string{c.RPMs, c.Debs} {
		for _, name := range names {
			if !packagePattern.MatchString(name) {
				return words.Errorf("%q under spec.system is not one package name", name)
			}
		}
	}
	return nil
}
