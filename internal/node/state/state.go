// Package state reads the hardware, network and running programs of a node. It changes nothing and opens no socket to a daemon.
package state

import (
	"context"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/facts"
)

// Read returns the state of this machine.
func Read(ctx context.Context) *facts.NodeState {
	r := newReader(rootfs.Live)
	r.readFiles(os.Environ())
	r.state.Hostname, _ = os.Hostname() // without one, no rule about it applies
	r.state.CPUs = runtime.NumCPU()
	r.state.Interfaces = r.interfaces()
	r.state.Disks = r.disks()
	r.state.Locked = r.lockedFiles()
	r.state.Runtimes = r.runtimes(ctx)
	if r.state.Runs("kubelet") {
		r.state.KubeletVersion = r.kubeletVersion(ctx)
	}
	return r.state
}

// Runtimes returns the container runtimes of this machine, with their logins.
func Runtimes(ctx context.Context) []facts.Runtime { return newReader(rootfs.Live).runtimes(ctx) }

// reader reads a node's files, and notes in the state each one that cannot be read.
type reader struct {
	root  rootfs.Root
	files optional.Files
	state *facts.NodeState
	// processes has the name of each process, by its folder in /proc.
	processes map[string]string
}

func newReader(root rootfs.Root) *reader {
	r := &reader{root: root, state: &facts.NodeState{}, processes: map[string]string{}}
	r.files = optional.Files{FS: root, Report: r.note}
	for _, folder := range r.files.List("/proc") {
		if _, err := strconv.Atoi(path.Base(folder)); err != nil {
			continue
		}
		stat, _ := os.ReadFile(r.here(folder + "/stat")) // the process may have ended
		_, rest, _ := strings.Cut(string(stat), "(")
		if end := strings.LastIndex(rest, ") "); end > 0 && !strings.HasPrefix(rest[end:], ") Z") {
			r.processes[folder] = rest[:end]
		}
	}
	return r
}

func (r *reader) note(err error) { r.state.Unread = append(r.state.Unread, err.Error()) }

// here returns the path on this machine of a file in the node's /proc.
func (r *reader) here(name string) string { return path.Join(string(r.root), name) }

// readFiles reads all that files tell. environment is that of a login.
func (r *reader) readFiles(environment []string) {
	s := r.state
	for line := range strings.Lines(r.files.Text("/proc/meminfo")) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case fields[0] == "MemTotal:":
			s.MemoryKiB, _ = strconv.ParseInt(fields[1], 10, 64)
		case fields[0] == "SwapTotal:":
			s.Swap = fields[1] != "0"
		}
	}
	s.Systemd = r.files.IsFolder("/run/systemd/system")
	s.Cgroups, s.CgroupV1 = r.cgroups()
	s.Routes = r.routes()
	s.Firewall = r.firewall()
	s.Forwards = strings.TrimSpace(r.files.Text("/proc/sys/net/ipv4/ip_forward")) == "1"
	s.Listeners = r.listeners()
	s.Links = r.links()
	s.Proxy = proxyIn(append(strings.Split(r.files.Text("/etc/environment"), "\n"), environment...))
	for _, daemon := range facts.Daemons() {
		if r.processOf(daemon) != "" {
			s.Running = append(s.Running, daemon)
		}
	}
	s.NameServers = r.nameServers(facts.ResolvConf)
	if s.Runs("systemd-resolved") && r.files.HasContent(facts.ResolvedConf) {
		s.Resolved = &facts.Resolved{NameServers: r.nameServers(facts.ResolvedConf)}
	}
	s.ClusterFiles = r.clusterFiles()
	s.Users = r.installUsers()
	s.DropIns = r.dropIns()
}

// processOf returns the folder in /proc of a program's process, or "" if it does not run.
func (r *reader) processOf(program string) string {
	for _, folder := range slices.Sorted(maps.Keys(r.processes)) {
		if r.processes[folder] == program[:min(len(program), facts.CommandLength)] {
			return folder
		}
	}
	return ""
}

// processList returns a process's "cmdline" or "environ".
func (r *reader) processList(folder, name string) []string {
	if folder == "" {
		return nil
	}
	data, _ := textfile.ReadRaw(r.root, path.Join(folder, name), textfile.MaxConfigSize) // the process may have ended
	return strings.Split(string(data), "\x00")
}

// cgroups returns the enabled controllers, and whether they are those of cgroup v1.
func (r *reader) cgroups() (controllers []string, isV1 bool) {
	if list, found := r.files.Bytes("/sys/fs/cgroup/cgroup.controllers"); found {
		return strings.Fields(string(list)), false
	}
	for line := range strings.Lines(r.files.Text("/proc/cgroups")) {
		if fields := strings.Fields(line); len(fields) == 4 && fields[3] == "1" {
			controllers = append(controllers, fields[0])
		}
	}
	return controllers, true
}

// clusterFiles lists a file once, also where /lib is a link to /usr/lib.
func (r *reader) clusterFiles() (found []string) {
	seen := map[string]bool{}
	for _, name := range facts.KnownClusterFiles() {
		if _, exists := r.files.Stat(name); !exists {
			continue
		}
		if resolved, _ := r.root.ResolveParent(name); !seen[resolved] {
			seen[resolved] = true
			found = append(found, name)
		}
	}
	return found
}
