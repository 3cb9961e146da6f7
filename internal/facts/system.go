package facts

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deb/aptconf"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/node/fstab"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/manifests"
)

// MountBase is the folder under which fix mounts or extracts an image.
const MountBase = "/mnt/gapready"

// System is the state of a node's package sources, mounts and package manager, and what installers left on it.
// Its paths are the node's own. It holds nothing that could be a password.
//
// In each part, Unread has a sentence for everything that could not be looked at.
type System struct {
	// Manager is empty when the node is of neither family. Nothing else is set then.
	Manager deps.Manager `json:"manager,omitempty"`
	// Live says that the node was running, and not only a tree of files.
	Live      bool           `json:"live,omitempty"`
	Sources   Sources        `json:"sources"`
	Mounts    Mounts         `json:"mounts"`
	Leftovers Leftovers      `json:"leftovers"`
	Packaging PackageManager `json:"package_manager"`
	// Prerequisites is nil in facts from an earlier version.
	Prerequisites *Prerequisites `json:"prerequisites,omitempty"`
	// State is nil for a node that was not running, and in facts from an earlier version.
	State *NodeState `json:"state,omitempty"`

	// Root is the node's "/" on this machine, and empty in facts from another.
	Root string `json:"-"`
}

// Editable is what it takes to edit or make a file. It is never stored.
type Editable struct {
	// Real is the node's path with its links resolved.
	Real   string
	Exists bool
	Data   []byte
}

// Sources are the node's package sources.
type Sources struct {
	Files []SourceFile `json:"files,omitempty"`
	// Folders are the enabled sources that lie on the node itself.
	Folders []Folder `json:"folders,omitempty"`
	Unread  []string `json:"unread,omitempty"`
	// Diverted is the setting that keeps the manager from reading its usual folder of source lists.
	Diverted *Place `json:"diverted,omitempty"`
	// AptConf is where apt's own configuration is malformed.
	AptConf *aptconf.Malformed `json:"apt_conf,omitempty"`
	// AptAsRoot says that apt has no user of its own, so that nothing is closed to it.
	AptAsRoot bool      `json:"apt_as_root,omitempty"`
	Imposed   []Imposed `json:"imposed,omitempty"`
	// Subscribed says that subscription-manager writes its source list anew whenever the manager starts.
	Subscribed bool `json:"subscribed,omitempty"`
	// OptionsRead is absent from older facts, which lack Imposed, Subscribed, and each folder's Expired and Withheld.
	OptionsRead bool `json:"options_read,omitempty"`
	// Mirrors are the internal sources on the network. They are tried only with --probe.
	Mirrors []Mirror `json:"mirrors,omitempty"`
	// RecentAptLists is nil unless apt's lists were updated within the last day.
	RecentAptLists *AptLists `json:"recent_apt_lists,omitempty"`
	// Ours is the source list that fix writes.
	Ours Editable `json:"-"`
}

// SourceFile is a source list that the package manager reads.
type SourceFile struct {
	sources.File
	Editable `json:"-"`
}

// Place is a line of a file.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Folder is a repository that a source names on the node.
type Folder struct {
	Place
	// Path is as the source names it, and Real has its links resolved.
	Path string `json:"path"`
	Real string `json:"real"`
	// Fingerprint is a hash of its index, and empty when it has none.
	Fingerprint string `json:"fingerprint,omitempty"`
	// DeniedToApt is a folder or file on the way to the index that apt's own user may not enter or read.
	DeniedToApt string `json:"closed,omitempty"`
	Optional    bool   `json:"optional,omitempty"`
	Unverified  bool   `json:"unverified,omitempty"`
	// FallsOnline says that the source has other addresses, but only on the internet.
	FallsOnline bool `json:"falls_online,omitempty"`
	// Untrusted is why the manager will not install from it. Listed says that apt-get update passes all the same.
	Untrusted string `json:"untrusted,omitempty"`
	Listed    bool   `json:"listed,omitempty"`
	// Expired is the date after which apt refuses its Release file, once that has passed.
	Expired string `json:"expired,omitempty"`
	MissingFiles
	Withheld
}

// Readable reports whether the package manager can use the folder's index, if it has one.
func (f Folder) Readable() bool {
	return cmp.Or(f.DeniedToApt, f.Untrusted, f.Expired, f.Broken, f.OffersNothing, f.Refused.All) == ""
}

// MissingFiles is how a repository's files differ from what its index says.
type MissingFiles struct {
	// Lacks are the package files that are absent or damaged, by their paths in the folder.
	Lacks []string `json:"lacks,omitempty"`
	// Broken is why the index cannot be used, and Unchecked why the files could not be looked at.
	Broken    string `json:"broken,omitempty"`
	Unchecked string `json:"unchecked,omitempty"`
}

// Mounts is what the node mounts of images, outside the folders of installers.
type Mounts struct {
	// Base is MountBase with its links resolved.
	Base string `json:"base,omitempty"`
	// Active lists each mount after the one that it sits on.
	Active []Mount `json:"active,omitempty"`
	// Boot are the lines of fstab about an image, or about a folder that a source lies in.
	Boot      []BootMount   `json:"boot,omitempty"`
	FstabFlaw textfile.Flaw `json:"fstab_flaw,omitempty"`
	// WhyNoISO9660 is why the kernel cannot mount an ISO image.
	WhyNoISO9660 string `json:"unable,omitempty"`
	// KernelLack is the same as a code. Older facts files do not have it.
	KernelLack KernelLack `json:"kernel_lack,omitempty"`
	Unread     []string   `json:"unread,omitempty"`

	Fstab Editable `json:"-"`
	// BaseDeniedToApt is a folder above Base that apt's own user may not enter.
	BaseDeniedToApt string `json:"-"`
}

// Mount is a line of the mount table.
type Mount struct {
	Target string `json:"target"`
	Type   string `json:"type"`
	// Image is the file behind it, and Deleted says that this was since removed or replaced.
	Image   string `json:"image,omitempty"`
	Deleted bool   `json:"deleted,omitempty"`
	// Holders are the processes that keep it busy. They are looked for only in an installer's folder.
	Holders []Process `json:"holders,omitempty"`
}

// BootMount is a line of fstab, with the links in its target resolved.
type BootMount struct {
	fstab.Entry
	// RealImage is the file that Image leads to, and empty when there is none.
	RealImage string `json:"real_image,omitempty"`
}

// Leftovers is what runs of any known installer left on the node.
type Leftovers struct {
	// Searched are the Traces of every installer that was looked for.
	Searched []string `json:"searched,omitempty"`
	// Folders are the installers' folders in which something is mounted, now or at boot.
	Folders []InstallerFolder `json:"folders,omitempty"`
	// Files are source lists that an installer wrote.
	Files []InstallerFile `json:"files,omitempty"`
	// Strays are sources in any other file that point at an installer's repository.
	Strays []Place `json:"strays,omitempty"`
	Swaps  []Swap  `json:"swaps,omitempty"`
	// Running are processes of the installers that left any of this.
	Running []Process `json:"running,omitempty"`
	Unread  []string  `json:"unread,omitempty"`
}

// Traces returns all that is looked for of one installer.
func Traces(leftovers manifests.Leftovers) []string {
	traces := slices.Concat(leftovers.Mounts, leftovers.Files, leftovers.Ports)
	for _, backup := range leftovers.Backups {
		traces = append(traces, backup.Pattern)
	}
	return traces
}

// InstallerFolder is a folder under which an installer mounts images.
type InstallerFolder struct {
	// Path is as the manifest spells it.
	Path   string        `json:"path"`
	Active []Mount       `json:"active,omitempty"`
	Boot   []fstab.Entry `json:"boot,omitempty"`
}

// InstallerFile is an installer's own source list.
type InstallerFile struct {
	// Path is as the manifest spells it, and Real has the links among its parents resolved.
	Path string `json:"path"`
	Real string `json:"real"`
}

// Swap is a source list, or a folder of them, of which an installer left backups.
// Its paths have the links among their parents resolved.
type Swap struct {
	Path    string   `json:"path"`
	Exists  bool     `json:"exists,omitempty"`
	Backups []Backup `json:"backups"`
}

// Backup is one backup. A rerun may have moved it into another, or into the folder that it is a backup of.
type Backup struct {
	Path string `json:"path"`
	// Stamp is the digits of the time in its name, or else in that of the backup around it.
	Stamp string `json:"stamp,omitempty"`
	// Own says that it holds something that no installer wrote.
	Own bool `json:"own,omitempty"`
	// Written are the source lists in it that an installer wrote: itself, if it is one.
	Written []string `json:"written,omitempty"`
}

// PackageManager is whatever would hold up the next install.
type PackageManager struct {
	Locks []Lock `json:"locks,omitempty"`
	// Unfinished are the journals of interrupted transactions.
	Unfinished []string `json:"unfinished,omitempty"`
	// HalfDone are Debian packages that are neither installed nor removed.
	HalfDone []HalfDone `json:"half_done,omitempty"`
	// Damaged is in dpkg's status file, and BadLocks are lock files of dnf 4 that hold no process ID.
	Damaged  *Damage  `json:"damaged,omitempty"`
	BadLocks []string `json:"bad_locks,omitempty"`
	// FilesRead is absent from older facts, which lack Damaged and BadLocks.
	FilesRead bool     `json:"files_read,omitempty"`
	Unread    []string `json:"unread,omitempty"`
}

// Lock is a lock that is held. The holder's PID is 0 when it cannot be seen.
type Lock struct {
	Path   string  `json:"path"`
	Holder Process `json:"holder"`
	// Unchecked marks a file that names a process of a node that is not running here.
	Unchecked bool `json:"unchecked,omitempty"`
}

// HalfDone is a package in dpkg's status file.
type HalfDone struct {
	Name  string `json:"name"`
	State string `json:"state"`
}

// Process is a running program. Command is its name alone, since arguments can hold passwords.
type Process struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
}

// String is "bash (pid 812)".
func (p Process) String() string { return fmt.Sprintf("%s (pid %d)", p.Command, p.PID) }
