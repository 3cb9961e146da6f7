package gather

import (
	"path"
	"regexp"
	"strings"
	"syscall"

	"github.com/gapready/gapready/internal/base/machine"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/state"
	"github.com/gapready/gapready/manifests"
)

var (
	forceConfPattern = regexp.MustCompile(`(?m)^[^#/\n]*force-conf(old|new)\b`)
	pythonPattern    = regexp.MustCompile(`^(platform-)?python[\d.]*$`)
	minorPattern     = regexp.MustCompile(`\d+\.\d+`)
	// needrestart's mode is l for list, i for interactive, or a for automatic.
	restartModePattern = regexp.MustCompile(`(?m)^\s*\$nrconf\{restart\}\s*=\s*['"](\w)['"]`)
)

// readPrerequisites looks for what any of the installers demands.
func readPrerequisites(root rootfs.Root, installers []*manifests.Manifest) *facts.Prerequisites {
	found := &facts.Prerequisites{Has: map[string]bool{}, FreeMiB: map[string]int64{}, Real: map[string]string{}}
	node := nodeFiles{root, &found.Unread}
	for _, program := range facts.Programs() {
		found.Has[program] = hasProgram(node, program)
	}
	for _, installer := range installers {
		for _, moved := range installer.Packages.Moves {
			_, err := root.Lstat(moved.Path) // mv takes a dangling link too
			found.Has[moved.Path] = node.ok(moved.Path, err)
			found.Real[moved.Path] = node.realParent(moved.Path)
		}
	}
	_, found.Has[facts.ChronyConf] = node.files().Stat(facts.ChronyConf)
	found.Has[facts.CNIFolder] = node.files().IsFolder(facts.CNIFolder)
	found.Pythons = findPythons(root)
	measureRoom(root, "/tmp", found)
	found.Kernel = strings.TrimSpace(node.text("/proc/sys/kernel/osrelease"))
	if root == rootfs.Live {
		found.Addresses = machine.Addresses()
	}
	found.SecurePath = state.SetsSecurePath(root)
	found.ConffilesSettled = forceConfPattern.MatchString(
		settingsIn(node, "/etc/dpkg/dpkg.cfg", "/etc/dpkg/dpkg.cfg.d") + settingsIn(node, "/etc/apt/apt.conf", "/etc/apt/apt.conf.d"))
	found.NeedrestartAsks = needrestartAsks(node)
	return found
}

func hasProgram(node nodeFiles, name string) bool {
	return state.FindProgram(func(file string) bool {
		_, exists := node.files().Stat(file)
		return exists
	}, name) != ""
}

// findPythons takes each version from the name of the file that a link leads to.
func findPythons(root rootfs.Root) map[string]string {
	pythons := map[string]string{}
	for _, folder := range facts.PythonFolders() {
		entries, _ := root.ReadDir(folder) // most systems lack one of them
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			if !pythonPattern.MatchString(entry.Name()) {
				continue
			}
			if target, err := root.Resolve(name); err == nil && rootfs.IsFile(target) {
				pythons[name] = minorPattern.FindString(path.Base(target))
			}
		}
	}
	return pythons
}

// measureRoom records nothing for a folder that is not there.
func measureRoom(root rootfs.Root, folder string, found *facts.Prerequisites) {
	var usage syscall.Statfs_t
	resolved, err := root.Resolve(folder)
	if err == nil && syscall.Statfs(resolved, &usage) == nil {
		found.FreeMiB[folder] = min(int64(usage.Bavail)*usage.Bsize>>20, facts.AmpleMiB)
	}
}

// settingsIn returns the text of a file, and then of those in its folder of additions.
func settingsIn(node nodeFiles, file, folder string) string {
	texts := []string{node.text(file)}
	for _, name := range node.list(folder) {
		texts = append(texts, node.text(name))
	}
	return strings.Join(texts, "\n") + "\n"
}

func needrestartAsks(node nodeFiles) bool {
	if !node.files().HasContent("/etc/apt/apt.conf.d/99needrestart") {
		return false
	}
	modes := restartModePattern.FindAllStringSubmatch(settingsIn(node, "/etc/needrestart/needrestart.conf", "/etc/needrestart/conf.d"), -1)
	return len(modes) == 0 || modes[len(modes)-1][1] == "i"
}
