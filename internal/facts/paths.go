package facts

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/node/fstab"
)

// Within says whether a clean path is dir or lies under it.
func Within(name, dir string) bool {
	if name == dir {
		return true
	}
	return dir != "" && strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

// Here returns the path on this machine of a node's path whose links are resolved.
func (s System) Here(name string) string { return filepath.Join(s.Root, name) }

// PathForCommand is where someone who pastes a command finds a node's path. It is absolute, so never an option.
func (s System) PathForCommand(name string) string { return s.Here("/" + name) }

// FileForCommand is PathForCommand for a source list or fstab. Under --root it follows links as the node would,
// so that the command opens no file of this machine.
func (s System) FileForCommand(name string) string {
	for _, file := range s.Sources.Files {
		if file.Path == name {
			return s.PathForCommand(cmp.Or(file.Real, name))
		}
	}
	if name == fstab.Path {
		return s.PathForCommand(cmp.Or(s.Mounts.Fstab.Real, name))
	}
	return s.PathForCommand(name)
}

// EditCommand is the shell line that opens a file of the node at a line.
func (s System) EditCommand(place Place) string {
	return words.Command("vi", "+"+strconv.Itoa(max(place.Line, 1)), s.FileForCommand(place.File))
}

// Enter is the start of a command that must run the node's own program. It is empty unless the node is a tree here.
func (s System) Enter() []string {
	if s.Live || s.Root == "" {
		return nil
	}
	return []string{"chroot", s.Root}
}
