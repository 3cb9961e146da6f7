package facts

import "github.com/gapready/gapready/internal/ansible/variables"

// Playbooks is what a checkout of an installer's playbooks says of itself. A field is empty where it does not say.
type Playbooks struct {
	// Path is absolute.
	Path    string
	Release string
	// Others are the paths of the bundle's other checkouts, which are older.
	Others []string
	// Packages are all the names in its own package lists, whatever their conditions.
	Packages []string
	// AnsibleFrom is the oldest ansible-core that it runs on, and AnsibleBelow the first on which it no longer does.
	AnsibleFrom, AnsibleBelow string
	// Modules are those in its pip requirements file, by the names that import them.
	Modules []string
	// Defaults are the variables that its roles set for an inventory to override.
	Defaults variables.Set
	// Unread has a sentence for each file that is there and could not be read.
	Unread []string
}

// Host is what an inventory says of a node. It can hold passwords, and is never stored.
type Host struct {
	// Groups has every group that the host is in, also through another.
	Groups    []string
	Variables variables.Set
}

// Endpoint is a server that an installer's settings name.
type Endpoint struct {
	// Scheme is empty for a registry of container images. Host has the port too, if one is given.
	Scheme, Host string
}

// Checkout is the folder of the installer's own files.
func (b *Bundle) Checkout() string {
	if b.Playbooks != nil {
		return b.Playbooks.Path
	}
	return b.Top
}
