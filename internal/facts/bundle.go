package facts

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/repo/identity"
)

// Bundle is the offline package as it lies on this machine. Names in it are relative to Path.
type Bundle struct {
	// Path is absolute.
	Path string
	// Recognised is false when no installer was recognised or named.
	Recognised bool
	// Unwritable is set when its filesystem takes no link, or nothing at all.
	Unwritable bool
	// Implied is set when the user named none, and the current folder was taken.
	Implied bool
	// Inventories are the installer's own lists of hosts.
	Inventories []Inventory
	// Folder is where the installer's image paths start.
	Folder string
	// FolderFromTop is the same folder, from Top.
	FolderFromTop string
	// Entries are every image, link and repository folder, the companions and the paths that nodes want, by name.
	Entries []*Entry
	// Images are the real files and folders behind the entries, by name.
	Images []*Image
	// Forced is the image that --iso names.
	Forced *Image
	// OwnSources has the internal sources of each node whose indexes could be read, by the node's name.
	OwnSources map[string]*Image
	// Unsearched are folders that could not be listed, each with its cause.
	Unsearched []string
	// Silent are the names that gave no answer, as on a dead network mount.
	Silent []string
	WorkFolder
	// Top is the absolute path of the whole package: Path, or a parent when only the repository folder was named.
	Top string
	// LikelyRoots are the installers' packages above or below a Path that was not recognised as one.
	LikelyRoots []string
}

// Inventory is a file that names the hosts of the install.
type Inventory struct {
	Path  string
	Hosts []InventoryHost
	// Error is why it cannot be read.
	Error string
	// InUse says that the install is known to take this one.
	InUse bool
}

// InventoryHost is one host of an Inventory. Local is set when it is this machine.
type InventoryHost struct {
	Name, Address string
	Local         bool
}

// FromTop returns a name in the bundle as a path from its top.
func (b *Bundle) FromTop(name string) string {
	inFolder, _ := filepath.Rel(b.Folder, name) // both are relative
	return path.Join(b.FolderFromTop, inFolder)
}

// Entry returns what stands at a name, or nil if it was not looked at.
func (b *Bundle) Entry(name string) *Entry {
	for _, entry := range b.Entries {
		if entry.Name == name {
			return entry
		}
	}
	return nil
}

// Entry is what stands at one name in the bundle.
type Entry struct {
	Name string
	// Path is absolute, with the links among its parents resolved.
	Path string
	// Target is the text of a link, and empty for anything else.
	Target string
	// Image is what the name leads to. When it is nil, Fault says why.
	Image *Image
	Fault Fault
	// WhyNoLink is why the filesystem cannot take a link at this name, if it cannot.
	WhyNoLink string
	// Companion is set for an image that the installer opens, but that holds no package repository.
	Companion bool
}

// Image is an ISO file or a repository folder.
type Image struct {
	Name string
	// Path is absolute, with links resolved.
	Path   string
	Folder bool
	// Packed says that it is still in an artifact, so that Path leads nowhere.
	Packed bool
	Size   int64
	// OverHTTP is set for the folder that --repo names. Its Name and Path are that address.
	OverHTTP bool
	// OwnSources is set too when it is a node's own sources on the network, taken together. Its Name and Path list their servers.
	OwnSources bool
	// Identity is from the name and contents; Contradictions are where the two differ.
	Identity       identity.Identity
	Contradictions []string
	Fault          Fault
	// Info is the repositories and keys in it.
	Info RepositoryInfo
	// Fingerprints has one for each repository, to compare with those of a node's local sources.
	Fingerprints []string
	// Private is a path in an ISO that its modes close to apt's own user.
	Private string
	// DeniedToApt is a path that the local node's apt may not enter or read, in the image or on the way to a folder.
	DeniedToApt string
	// Contents is the parsed index by arch, for the nodes that can use the image.
	Contents map[string]*Contents
	// Sum is the outcome of the files of sums that list it, under --deep.
	Sum *Sum
	// Outranked is set for one of many whose index was read, and let go because every node has a better one.
	Outranked bool
}

// Contents is an image's index for one arch. Repository is nil when there is a Fault.
type Contents struct {
	Repository *Repository
	Fault      Fault
	// Damaged lists the package files with a wrong hash. Hashed says that all were tried, which is under --deep.
	Hashed  bool
	Damaged []DamagedFile
	// Headers has, by path, those of the RPM files that an install on a node with yum 3 takes.
	Headers map[string]Header
	// AskedAfter are the only package files that were looked at, in an image that is OverHTTP.
	AskedAfter []string
}

// BadFiles returns the package files that are known not to be as the index says.
func (c *Contents) BadFiles() []DamagedFile { return slices.Concat(c.Repository.Damaged, c.Damaged) }

// Whole returns the paths of the named files, in a folder of the ISO, that are not known to be damaged.
func (c *Contents) Whole(dir string, names []string) []string {
	if c == nil || c.Repository == nil || len(names) == 0 {
		return nil
	}
	damaged := map[string]bool{}
	for _, file := range c.BadFiles() {
		damaged[file.Path] = true
	}
	var whole []string
	for _, name := range names {
		if !strings.Contains(name, "://") && !damaged[path.Join(dir, name)] {
			whole = append(whole, path.Join(dir, name))
		}
	}
	return whole
}

// IndexedIn says that the folders have the index of every repository of the image, usable or not.
func (i *Image) IndexedIn(folders []Folder) bool {
	for _, sum := range i.Fingerprints {
		if sum == "" || !slices.ContainsFunc(folders, func(folder Folder) bool { return folder.Fingerprint == sum }) {
			return false
		}
	}
	return len(i.Fingerprints) > 0
}

// FaultFor is what keeps the image from being intact for a node of that arch.
func (i *Image) FaultFor(arch string) Fault {
	if contents := i.Contents[arch]; contents != nil && !i.Fault.Any() {
		return contents.Fault
	}
	return i.Fault
}

// Sum is the check of an image against a file of sums.
type Sum struct {
	File  string
	Fault Fault
}

// Fault is what is wrong with an entry or image. The zero value is no fault.
type Fault struct {
	State State
	Cause string
}

// Any reports whether something is wrong.
func (f Fault) Any() bool { return f.State != "" }

// Unknown reports whether we could not look, so that the installer may yet manage.
func (f Fault) Unknown() bool { return f.State == Unreadable || f.State == Unsupported }

// State is a fault in one word, as the report's bundle entries show it.
type State string

// The states.
const (
	Absent       State = "absent"
	Dangling     State = "dangling"
	Looping      State = "looping"
	Obstructed   State = "obstructed"
	Flattened    State = "flattened-link"
	NotISO       State = "not-iso"
	Truncated    State = "truncated"
	Damaged      State = "damaged"
	NoRepository State = "no-repository"
	Unreadable   State = "unreadable"
	Unsupported  State = "unsupported"
)
