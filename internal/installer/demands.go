package installer

import (
	"net/netip"
	"slices"

	"github.com/gapready/gapready/internal/facts"
)

// Demands are what an installer needs one node to be like. A zero field demands nothing.
type Demands struct {
	// Programs must be there before the install starts. Tools may also come with its packages. Each is one of facts.Programs.
	Programs, Tools []string
	// ToolsSetting tells how to have the installer install the Tools that the node lacks. It is empty if the installer cannot.
	ToolsSetting string
	// CopiesTo is the folder to which it copies the ISO and the binaries.
	CopiesTo string
	// Login is set when the installer logs in with an SSH client of its own. See Client.
	Login bool
	// Terminal is set when apt runs on a terminal, where it waits for the answer to any question.
	Terminal bool
	// SecurePath is set when it adds to sudo's secure_path, and so takes every other folder away where there is none.
	SecurePath bool
	// Systemd is the oldest version of systemd that will do.
	Systemd int

	// CPUs, MemoryMiB and Kernel are the least that will do.
	CPUs      int
	MemoryMiB int64
	Kernel    string
	// Cgroups are the controllers that must be enabled.
	Cgroups  []string
	CgroupV2 bool
	Room     []Room
	Clock    Clock

	// RunsFrom are the folders into which it puts programs.
	RunsFrom []string
	// Edits are those of facts.SystemFiles that it must change, and Users the accounts that it adds if they are missing.
	Edits, Users []string

	// Addresses must be among the node's own, and VirtualIP must not.
	Addresses []string
	VirtualIP string
	Ports     []Port
	Route     Route
	// NameServer is set when the cluster's DNS forwards to the node's name servers.
	NameServer bool
	// Connections are the ports on other machines that the node must reach.
	Connections []Connection
	// Direct are the hosts that the node must reach without a proxy.
	Direct []string

	// Prepared is what must be there already, for an installer that is told to leave the system's settings alone.
	Prepared *Prepared

	Leftovers []Leftover
	// KubeletVersion is the one that a running kubelet must have.
	KubeletVersion string
	Runtime        Runtime
}

// Prepared is a system that someone else has set up for Kubernetes: it forwards packets, and has facts.CNIFolder.
type Prepared struct {
	// HostName is the one that the node must have.
	HostName string
	// MaySwap is set when the kubelet is told to accept swap.
	MaySwap bool
	// ByScripts is set when the user's own scripts run first, and may do the set-up.
	ByScripts bool
}

// Room is the free space that a folder needs. Below MinimumMiB the install stops.
type Room struct {
	Folder                 string
	MinimumMiB, AdvisedMiB int64
}

// Clock names the machines whose certificates a node must accept. They are not valid while the node's clock is behind the signer's.
type Clock struct {
	// Controller is set when the machine that runs the installer signs some, and Signer is a node that does.
	Controller bool
	Signer     *facts.Node
	// Synchronised is set when the installer points the node at a time server of the site.
	Synchronised bool
}

// Port is a TCP port that must be free.
type Port struct {
	Number int
	// For is the program that will listen on it.
	For string
	// Addresses are those that it binds. Without any it binds all.
	Addresses []string
	// Reuses lists the programs that may have the port, because an earlier run of the installer started them.
	Reuses []string
	// Optional is set when the install may get through without it.
	Optional bool
}

// Route is a range of addresses to which a node must have a route, and the program that needs it.
type Route struct {
	To  netip.Prefix
	For string
}

// Leftover is a set of files from an earlier install.
type Leftover struct {
	Subject string
	// Files are among facts.KnownClusterFiles.
	Files []string
	// Harm is the sentence that says what the installer will do about them.
	Harm string
	// Stops is set when that is the end of the install.
	Stops bool
}

// Runtime is the container runtime that the kubelet will use.
type Runtime struct {
	Name string
	// Kept is set when the node has it already, and the installer will neither configure nor start it.
	Kept bool
	// Oldest is the first version that the kubelet can use.
	Oldest string
	// CgroupDriver is the kubelet's, if the installer does not take it from the runtime.
	CgroupDriver string
	// PauseImage is the one that the installer would have configured.
	PauseImage string
}

// LackedPrograms returns the Programs and Tools that a node is known to lack.
func (d *Demands) LackedPrograms(node *facts.Node) []string {
	if d == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Concat(d.Programs, d.Tools), func(name string) bool { return !node.System.Prerequisites.Lacks(name) })
}

// NeedRunningNode reports whether any demand takes the facts of a running node.
func (d *Demands) NeedRunningNode() bool {
	lists := len(d.Addresses) + len(d.Ports) + len(d.Room) + len(d.Leftovers) + len(d.Direct) + len(d.Cgroups) + len(d.RunsFrom) + len(d.Edits) + len(d.Users)
	hasFigure := d.CPUs > 0 || d.MemoryMiB > 0 || d.VirtualIP+d.Kernel+d.KubeletVersion != ""
	hasSwitch := d.NameServer || d.CgroupV2 || d.Runtime.Kept || d.Prepared != nil
	return lists > 0 || hasFigure || hasSwitch || d.Route != Route{} || d.Clock != Clock{}
}
