package facts

import "github.com/gapready/gapready/internal/node/sources"

// Stack is the mounts on one target, from the bottom up.
type Stack []Mount

// Top is the mount that can be seen.
func (s Stack) Top() Mount { return s[len(s)-1] }

// Stacks groups mounts by their target.
func Stacks(mounts []Mount) []Stack {
	var stacks []Stack
	position := map[string]int{}
	for _, mount := range mounts {
		if i, seen := position[mount.Target]; seen {
			stacks[i] = append(stacks[i], mount)
			continue
		}
		position[mount.Target] = len(stacks)
		stacks = append(stacks, Stack{mount})
	}
	return stacks
}

// InBase reports whether a path lies in the folder where fix mounts and copies.
func (m Mounts) InBase(name string) bool { return Within(name, m.Base) }

// IsOurs reports whether the folder is a source in the list that fix writes.
func (s System) IsOurs(folder Folder) bool { return folder.File == sources.OurFile(s.Manager) }

// OurFolders returns the sources in the list that fix writes.
func (s System) OurFolders() []Folder {
	var ours []Folder
	for _, folder := range s.Sources.Folders {
		if s.IsOurs(folder) {
			ours = append(ours, folder)
		}
	}
	return ours
}

// KernelLack is what keeps a kernel from mounting an ISO.
type KernelLack string

// The lacks. Facts files store these names.
const (
	NoModule        KernelLack = "no-module"
	LoadingDisabled KernelLack = "loading-disabled"
	ModuleBarred    KernelLack = "module-barred"
	LoopNotLoaded   KernelLack = "loop-not-loaded"
	NoLoopDevices   KernelLack = "no-loop-devices"
)
