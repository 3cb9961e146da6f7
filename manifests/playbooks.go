package manifests

import "github.com/gapready/gapready/internal/repo/identity"

// Playbooks describes an installer that is a checkout of Ansible playbooks, and takes its settings from an inventory.
type Playbooks struct {
	// Format names the layout of the checkout's own files. Empty means that the installer is no such checkout.
	Format string `yaml:"format" check:"playbooks"`
	// Within are patterns of the folders of a bundle in which the checkout may lie, when it is not the bundle itself.
	Within []string `yaml:"within" check:"bundle-pattern"`
	// Beside are repository folders that belong to a checkout when they lie in its parent folder.
	Beside []string `yaml:"beside" check:"bundle-path"`
	// Oldest and Newest bound the releases that the rows were made for.
	Oldest string `yaml:"oldest" check:"release"`
	Newest string `yaml:"newest" check:"release"`
	// Groups are those whose hosts the installer works on.
	Groups []string `yaml:"groups" check:"line"`
	// JumpHost is the name of a host through which the others are reached, and which is no node.
	JumpHost string `yaml:"jump_host" check:"line"`
	// Defaults are "name=value", for the variables of conditions that neither inventory nor checkout sets plainly.
	Defaults []string `yaml:"defaults" check:"assignment"`
	// Downloads name the variables that hold the address of a file, and Registries those that hold a container image's.
	Downloads  []Row `yaml:"downloads"`
	Registries []Row `yaml:"registries"`
	// Online name the variables that, when true, make the installer add a package source on the internet.
	Online []Row `yaml:"online"`
	// Detours are variables that, when set, let the installer do without a direct way to an address.
	Detours []string `yaml:"detours" check:"line"`
	// Mirrors are variables that name the registries for which the container runtime has a mirror.
	Mirrors []string `yaml:"mirrors" check:"line"`
}

// Covers reports whether a release lies within Oldest and the series of Newest.
func (p Playbooks) Covers(release string) bool {
	return identity.Compare(release, p.Oldest) >= 0 && identity.Compare(seriesOf(release), seriesOf(p.Newest)) <= 0
}
