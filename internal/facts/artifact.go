package facts

import "slices"

// WorkFolder is the folder that an installer fills from an artifact.
type WorkFolder struct {
	// WorkDir is relative to the top of the bundle. It is empty for an installer that has no such folder.
	WorkDir string
	// Artifacts start with the one that the install will use.
	Artifacts []Artifact
	// PackedISOs are temporary copies of the ISOs that the nodes will open, while that artifact is packed.
	// Each is keyed by the path that the ISO will have, from the top of the bundle.
	PackedISOs map[string]string
	// Marked says that the installer has left its mark of unpacking an artifact. FilledByHand says that it has not,
	// and that the folder holds more than ISOs all the same.
	Marked, FilledByHand bool
	// Unseen are the tarballs that could not be looked at, by name.
	Unseen map[string]error
}

// Pending returns the artifact that the install will use, if it has yet to be unpacked.
func (w *WorkFolder) Pending() *Artifact {
	if len(w.Artifacts) == 0 || w.Artifacts[0].Unpacked {
		return nil
	}
	return &w.Artifacts[0]
}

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
	// RoomNeeded is how many more bytes the disk will hold once it is unpacked, and RoomFree how many it can take.
	RoomNeeded, RoomFree int64
}

// Holds reports whether it has an ISO at a path from the top of the bundle. A nil artifact has none.
func (a *Artifact) Holds(name string) bool { return a != nil && slices.Contains(a.ISOs, name) }

// Link is a symbolic link.
type Link struct{ Path, Target string }
