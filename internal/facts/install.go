package facts

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/manifests"
)

// Install is what an installer will take from its config and its work folder, besides packages. It holds no password.
type Install struct {
	// Top is the folder in which the installer is run. It is empty without a bundle.
	Top     string
	Program Program
	Config  Config

	// The rest is set only when the config was read.

	// Settings are those that the manifest names, with the installer's defaults.
	Settings manifests.Settings
	// Computed are the keys whose values are templates, which only the installer can work out.
	Computed []string
	Binaries []Binary
	// Wanted are the container images that the nodes will pull, and Stored those that the installer has to push.
	Wanted []WantedImage
	Stored []StoredImage
	// Unnamed are container images whose tag is not known, each up to its tag.
	Unnamed []string
	// Outside are those that the config has the nodes pull from another host than its registry.
	Outside []OutsideImage
	// Index is why the list of the stored container images cannot be used, and IndexPath is that list in the work folder.
	Index     Fault
	IndexPath string
	// IndexWholeIn is an artifact that holds a sound list.
	IndexWholeIn string
	Registry     Registry
}

// Configured reports whether there is a config to judge by.
func (in *Install) Configured() bool { return in != nil && in.Settings != nil }

// Program is the installer's own program.
type Program struct {
	// Release is empty when it is not known.
	Release string
	// Kubernetes are the versions that it supports, if it lists them, and KubernetesKey is the setting that names one.
	Kubernetes    []string
	KubernetesKey string
	// ChecksSums says that it checks each binary against a table of its own, and HasSums that the table could be read.
	ChecksSums, HasSums bool
	// IgnoresISO says that this release takes packages from the node's own sources.
	IgnoresISO bool
}

// Config is the installer's config. Its files are named relative to Install.Top, if they lie there.
type Config struct {
	// Files are those that were read, and Rivals those of which any could be meant.
	Files, Rivals []string
	// Unclear are files that may be meant for a part of the config that was not found, but do not say what they are.
	Unclear []string
	// Fault is why the files cannot be used.
	Fault Fault
	// Misencoded are the files that are not UTF-8 in a way that the installer cannot read.
	Misencoded []string
	// Unquoted are the lines with a password that the installer does not take for text.
	Unquoted  []int
	Hosts     []ConfiguredHost
	Strangers []RoleMember
	// Misnamed are the hosts whose names are no lower-case DNS names, if the installer demands those.
	Misnamed []string
	// ISOName overrides the name of the ISO for all hosts.
	ISOName string
	// OtherWorkFolder is a work folder that it names, and that was not looked at since it lies outside the bundle.
	OtherWorkFolder string
}

// ConfiguredHost is a host of the config.
type ConfiguredHost struct {
	Name  string
	Roles []string
	// Arch is empty when the installer asks the node.
	Arch string
	// Addresses must be among the node's own.
	Addresses []string
	// Node is the name of the judged node that it is, if any.
	Node string
	// ISOName overrides the name of its ISO.
	ISOName string
	// Idle says that the installer will not log in to it.
	Idle bool
}

// IsIdle says that the config lists the node, and that the installer will leave it alone.
func (in *Install) IsIdle(node *Node) bool {
	host := in.HostOf(node)
	return host != nil && host.Idle
}

// HostOf returns the host that a node is, or nil. Of several, one that the installer works on comes first.
func (in *Install) HostOf(node *Node) *ConfiguredHost {
	if !in.Configured() {
		return nil
	}
	var idle *ConfiguredHost
	for i, host := range in.Config.Hosts {
		if host.Node != node.Name {
			continue
		}
		if !host.Idle {
			return &in.Config.Hosts[i]
		}
		idle = &in.Config.Hosts[i]
	}
	return idle
}

// RoleMember is a name in a role.
type RoleMember struct{ Role, Name string }

// Binary is a file that the installer will copy to nodes.
type Binary struct {
	Name, Version, Arch string
	// Path is in the work folder, as it will be once the artifact is unpacked.
	Path string
	URL  string
	// Export is as in the manifest.
	Export string
	Size   int64
	Fault  Fault
	// SHA256 is its sum, and WantedSHA256 that in the installer's table. Both are empty without such a table.
	SHA256, WantedSHA256 string
	// BuiltFor is the arch in its header, if it is a program.
	BuiltFor string
	// Instead are the same thing in other versions, or for other arches.
	Instead []string
	// WholeIn is an artifact that holds a sound copy, where the work folder does not.
	WholeIn string
}

// WantedImage is a container image that nodes of one arch will pull.
type WantedImage struct {
	// Name is its name on the internet, and PulledAs the name that the nodes ask for.
	Name, PulledAs string
	Arch           string
	// Asked says that the registry answered whether it has it, and InRegistry that it has.
	Asked, InRegistry bool
	// RenamedBy are the config's settings that replace a part of PulledAs, which would otherwise be UsuallyPulledAs.
	RenamedBy       []string
	UsuallyPulledAs string
}

// OutsideImage is a container image on a host to which nothing is pushed.
type OutsideImage struct {
	PulledAs  string
	RenamedBy []string
	// Public says that the host is a well-known one on the internet.
	Public bool
}

// StoredImage is a container image in the work folder, for one arch.
type StoredImage struct {
	Name string
	// PushedAs is empty for one that the installer will leave where it is.
	PushedAs string
	// Arch is what its name or its index claims, and BuiltFor what it says itself.
	Arch, BuiltFor string
	Fault          Fault
	// WholeIn is an artifact that holds the files that are absent or damaged, which Spoiled lists.
	WholeIn string
	Spoiled []string
}

// Registry is the registry from which the nodes will pull.
type Registry struct {
	// Address is its host and any path, and is empty when the config names none.
	Address string
	// Installed says that the installer sets it up itself.
	Installed bool
	// Mirrored says that the nodes have a mirror for the public registry.
	Mirrored bool
	// PlainHTTP and Unverified are how the installer pushes.
	PlainHTTP, Unverified bool
	// NodesAllowHTTP and NodesSkipVerifying are how the nodes pull.
	NodesAllowHTTP, NodesSkipVerifying bool
	// Namespace is the one that the config puts in the place of every other.
	Namespace string
	Lines     RegistryLines
	Probe     Probe
}

// RegistryLines are lines for the config, each after the keys above it and a space, as in a manifest's export.
type RegistryLines struct {
	Address, PlainHTTP, Unverified, NodesAllowHTTP, Credentials string
	// Namespace is without its value, and is empty for an installer that has no such setting.
	Namespace string
	// Pushed is the key of the list of container images to push, and Arches that of their arches, if there are such lists.
	Pushed, Arches string
}

// Probe is how a registry answered.
type Probe struct {
	Outcome ProbeOutcome
	Cause   string
}

// ProbeOutcome is a registry's answer in one word.
type ProbeOutcome string

// The outcomes.
const (
	NotProbed      ProbeOutcome = ""
	ProbePublic    ProbeOutcome = "public"
	ProbeAnswered  ProbeOutcome = "answered"
	ProbeDown      ProbeOutcome = "down"
	ProbePlainHTTP ProbeOutcome = "plain-http"
	ProbeUntrusted ProbeOutcome = "untrusted"
	ProbeDenied    ProbeOutcome = "denied"
	ProbeUnclear   ProbeOutcome = "unclear"
)

// Artifact is a tarball at the top of the bundle, from which the installer fills its work folder.
type Artifact struct {
	Name string
	// Unpacked says that the work folder was filled from it, by the installer's own rule.
	Unpacked bool
	Fault    Fault
	// Files counts its files. It is 0 when the installer will not open it, and so it was not read.
	Files int
	// ISOs are the paths of those in it, and Links are the links that stand where it has a file. Like Longer, the
	// files that are longer than its own, they are relative to the top of the bundle.
	ISOs   []string
	Links  []Link
	Longer []string
	// WantedMD5 is the sum that the config demands of it, if any, and then MD5 is its own.
	MD5, WantedMD5 string
}

// Holds reports whether it has an ISO at a path from the top of the bundle. A nil artifact has none.
func (a *Artifact) Holds(name string) bool { return a != nil && slices.Contains(a.ISOs, name) }

// Link is a symbolic link.
type Link struct{ Path, Target string }

// Pushes reports whether a stored image will be pushed under the name that is wanted.
func (in *Install) Pushes(wanted WantedImage) bool {
	return slices.ContainsFunc(in.Stored, func(stored StoredImage) bool {
		return stored.PushedAs == wanted.PulledAs && stored.Arch == wanted.Arch
	})
}

// ManifestFor returns the manifest as it holds for one node, whose host may have an arch, an ISO and roles of its own.
func (in *Install) ManifestFor(manifest *manifests.Manifest, node *Node) *manifests.Manifest {
	if !in.Configured() {
		return manifest
	}
	host := in.HostOf(node)
	if host == nil {
		host = &ConfiguredHost{ISOName: in.Config.ISOName}
	}
	own := *manifest
	if host.Idle {
		own.Images.Rules = nil
		own.Packages = manifests.Packages{}
		return &own
	}
	own.Images.Rules = slices.Clone(own.Images.Rules)
	for i, rule := range own.Images.Rules {
		if host.ISOName != "" {
			own.Images.Rules[i] = manifests.Rule{Path: host.ISOName}
		} else if host.Arch != "" {
			own.Images.Rules[i].Path = strings.ReplaceAll(rule.Path, "{arch}", host.Arch)
		}
	}
	for _, row := range manifest.Install.RolePackages {
		if slices.Contains(host.Roles, row.Role) {
			own.Packages.Required.All = slices.Concat(own.Packages.Required.All, row.Names)
		}
	}
	return &own
}
