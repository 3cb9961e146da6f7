// Package plan has changes as plain data. Package change makes them and takes them back.
package plan

import "io/fs"

// Kind says how a change is made and taken back. Journals and reports store these names.
type Kind string

// The kinds of change.
const (
	KindSymlink Kind = "symlink"
	KindFile    Kind = "file"
	KindMkdir   Kind = "mkdir"
	KindMove    Kind = "move"
	KindExtract Kind = "extract"
	KindCopy    Kind = "copy"
	KindPlace   Kind = "place"
	KindMount   Kind = "mount"
	KindUnmount Kind = "unmount"
	KindDelete  Kind = "delete"
)

// Outcome is how far a change has come.
type Outcome string

// The outcomes.
const (
	Planned Outcome = "planned"
	Applied Outcome = "applied"
	Undone  Outcome = "undone"
	Failed  Outcome = "failed"
)

// Type is what stands at a path.
type Type string

// The types of State.
const (
	Absent  Type = "absent"
	File    Type = "file"
	Link    Type = "symlink"
	Dir     Type = "dir"
	Mounted Type = "mount"
	Object  Type = "object"
	Special Type = "special"
)

// State is what stands at a path, before or after a change.
// The constructors below set Type, Target, Content and Mode. The rest is filled in from the disk.
type State struct {
	Type Type `json:"type"`
	// Target is the text of a link, an image, the destination of a move or the identity of a cluster.
	Target  string      `json:"target,omitempty"`
	Content []byte      `json:"content,omitempty"`
	Mode    fs.FileMode `json:"mode,omitempty"`
	// Owner is "uid:gid". While it is empty, neither owner nor mode is known.
	Owner  string `json:"owner,omitempty"`
	Size   int64  `json:"size,omitempty"`
	SHA256 string `json:"sha256,omitempty"`
	// Xattrs hold the SELinux label and the access list. They are kept, but not compared.
	Xattrs map[string][]byte `json:"xattrs,omitempty"`
	// Tree is everything in a folder that was extracted or moved, by relative path.
	Tree  map[string]State `json:"tree,omitempty"`
	Mount *MountState      `json:"mount,omitempty"`
}

// MountState is what it takes to put a mount back.
type MountState struct {
	Type      string   `json:"type"`
	Options   []string `json:"options,omitempty"`
	FSOptions []string `json:"fsOptions,omitempty"`
	// Lost says why the mount cannot be made again.
	Lost string `json:"lost,omitempty"`
	// Below names the mounts under this one at the same path.
	Below []string `json:"below,omitempty"`
}

// Step is a change and what became of it.
type Step struct {
	Change  Change
	Outcome Outcome
	// Note says why undo had nothing to do, or did nothing.
	Note string
}

// Steps gives every change one outcome.
func Steps(changes []Change, outcome Outcome) []Step {
	steps := make([]Step, len(changes))
	for i, change := range changes {
		steps[i] = Step{Change: change, Outcome: outcome}
	}
	return steps
}

// Change takes one path from one state to another.
// Path is absolute, on this machine, with the links among its parents resolved. Prepare refuses any other,
// because a link in a node's tree can lead out of that tree.
type Change struct {
	Kind   Kind   `json:"kind"`
	Path   string `json:"path"`
	Before State  `json:"before"`
	After  State  `json:"after"`
}

// NewLink makes a symbolic link where nothing stands.
func NewLink(path, target string) Change {
	return Change{KindSymlink, path, State{Type: Absent}, State{Type: Link, Target: target}}
}

// Retarget replaces a link that reads old.
func Retarget(path, old, target string) Change {
	return Change{KindSymlink, path, State{Type: Link, Target: old}, State{Type: Link, Target: target}}
}

// NewFile writes a file where nothing stands.
func NewFile(path string, content []byte, mode fs.FileMode) Change {
	return Change{KindFile, path, State{Type: Absent}, State{Type: File, Content: content, Mode: mode}}
}

// EditFile replaces the content of a file that holds old, and keeps its mode, owner and label.
func EditFile(path string, old, content []byte) Change {
	return Change{KindFile, path, State{Type: File, Content: old}, State{Type: File, Content: content}}
}

// Move renames a file, link or folder to a path where nothing stands.
func Move(path, to string) Change {
	return Change{Kind: KindMove, Path: path, After: State{Type: Absent, Target: to}}
}

// SetAside is Move to a free name beside the path, which no package manager or installer reads.
func SetAside(path string) Change { return Move(path, "") }

// SetAsideIn is SetAside to another folder, on the same filesystem.
func SetAsideIn(path, dir string) Change {
	return Change{Kind: KindMove, Path: path, Before: State{Target: dir}, After: State{Type: Absent}}
}

// Extract copies the files of an ISO image, or of a folder, to a new folder.
func Extract(path, image string) Change {
	return Change{KindExtract, path, State{Type: Absent}, State{Type: Dir, Target: image}}
}

// Copy copies an ISO to a path where nothing stands.
func Copy(path, image string) Change {
	return Change{KindCopy, path, State{Type: Absent}, State{Type: File, Target: image}}
}

// Place takes a file or folder that was made under a temporary name to a path where nothing stands. Undo removes it.
func Place(path, staged string, isFolder bool) Change {
	after := State{Type: File, Target: staged}
	if isFolder {
		after.Type = Dir
	}
	return Change{KindPlace, path, State{Type: Absent}, after}
}

// Mount mounts an ISO image read-only.
func Mount(path, image string) Change {
	return Change{KindMount, path, State{Type: Absent}, State{Type: Mounted, Target: image}}
}

// Unmount removes the top mount at the path, which is of that image.
func Unmount(path, image string) Change {
	return Change{KindUnmount, path, State{Type: Mounted, Target: image}, State{Type: Absent}}
}

// DeleteObject deletes the object at an API path from the cluster with that identity. The JSON restores it.
func DeleteObject(cluster, apiPath string, object []byte) Change {
	return Change{KindDelete, apiPath, State{Type: Object, Target: cluster, Content: object}, State{Type: Absent}}
}
