package gather

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/manifests"
)

// process returns a process of the node that has not ended. A tree has processes only if it has a /proc.
func process(root rootfs.Root, pid int) (facts.Process, bool) {
	stat, _ := textfile.Read(root, path.Join("/proc", strconv.Itoa(pid), "stat"))
	start := strings.IndexByte(stat, '(')
	end := strings.LastIndexByte(stat, ')')
	if start < 0 || end < start || strings.HasPrefix(stat[end:], ") Z") {
		return facts.Process{PID: pid}, false
	}
	return facts.Process{PID: pid, Command: stat[start+1 : end]}, true
}

// running returns, by PID, the processes of these programs, also of one that is a script given to its interpreter.
func running(n nodeFiles, programs []string) []facts.Process {
	if len(programs) == 0 {
		return nil
	}
	root := n.root
	var found []facts.Process
	for _, dir := range n.list("/proc") {
		pid, err := strconv.Atoi(path.Base(dir))
		isOurs := root == rootfs.Live && pid == os.Getpid()
		if err != nil || isOurs {
			continue
		}
		p, alive := process(root, pid)
		if !alive {
			continue
		}
		if i := slices.IndexFunc(programs, isProgram(root, p)); i >= 0 {
			found = append(found, facts.Process{PID: pid, Command: programs[i]})
		}
	}
	slices.SortFunc(found, func(a, b facts.Process) int { return a.PID - b.PID })
	return found
}

func isProgram(root rootfs.Root, p facts.Process) func(program string) bool {
	var script string
	if p.Command == "bash" || p.Command == "sh" || strings.HasPrefix(p.Command, "python") {
		line, _ := textfile.ReadRaw(root, path.Join("/proc", strconv.Itoa(p.PID), "cmdline"), textfile.MaxConfigSize)
		arguments := strings.Split(string(line), "\x00")[1:]
		if i := slices.IndexFunc(arguments, func(argument string) bool { return !strings.HasPrefix(argument, "-") }); i >= 0 {
			script = path.Base(arguments[i])
		}
	}
	return func(program string) bool {
		return program == script || program[:min(len(program), facts.CommandLength)] == p.Command
	}
}

// InstallerProcesses returns those of the installer that run on this machine. A manifest that names none stands for every built-in one.
func InstallerProcesses(manifest *manifests.Manifest) []facts.Process {
	programs := manifest.Leftovers.Processes
	if len(programs) == 0 {
		for _, installer := range manifests.Builtin() {
			programs = slices.Concat(programs, installer.Leftovers.Processes)
		}
	}
	return running(nodeFiles{root: rootfs.Live, unread: new([]string)}, programs)
}
