package installer

import (
	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/facts"
)

// Inventory is a list of hosts, as far as gapready can read it without Ansible.
type Inventory struct {
	Hosts []Host
	// Groups are the names of all groups or roles, also of the empty ones.
	Groups []string
	// Direct has the hosts reached by the built-in SSH even where Ansible is installed.
	Direct bool
	// NeedsAnsible is why only Ansible can read the inventory. There are no Hosts then.
	NeedsAnsible error
	// Notes are what the operator should know about the file.
	Notes []facts.Note
}

// Host is a node and the way to log in to it.
type Host struct {
	Name string
	// Groups are sorted, and include those that the host is in through another group.
	Groups []string
	// Idle is set for a host that has no role in the install.
	Idle bool

	// Local is set for this machine, which needs no login.
	Local   bool
	Address string
	Port    int
	User    string
	// Password is tried before the keys.
	Password secret.Text
	// Key is the text of a private key. It wins over KeyFile, and KeyFile wins over DefaultKeys.
	Key secret.Text
	// KeyFile must hold a usable key. It may start with "~/".
	KeyFile string
	// DefaultKeys are patterns for files in ~/.ssh. A file without a usable key is skipped.
	DefaultKeys []string

	// Become says whether the work is done as root, through sudo. If it is nil, --become decides.
	Become       *bool
	SudoPassword secret.Text

	// Client is nil for an installer that logs in with OpenSSH.
	Client *Client
}

// Client is an installer's own SSH client. It copies files by SFTP, runs each command on a terminal through
// `sudo -E` (also as root), and parses all that the command prints. It has no keyboard-interactive login.
type Client struct {
	// Env is what it asks sshd to set, which sshd may refuse.
	Env map[string]string
	// Preamble is the shell text that it puts before sudo.
	Preamble string
	// Shell is what it has sudo run. If it is empty, the client takes all the output of `echo $SHELL` for it.
	Shell string
	// IsPrompt reports whether it answers this unfinished line with the password.
	IsPrompt func(line string) bool
	// LiteralKeyFile is set when it does not expand "~/" in Host.KeyFile.
	LiteralKeyFile bool
}
