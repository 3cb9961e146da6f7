package mounts

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Process is a running program. Command is its name alone, since arguments can hold passwords.
type Process struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
}

// String is "bash (pid 812)".
func (p Process) String() string { return fmt.Sprintf("%s (pid %d)", p.Command, p.PID) }

// Holders returns, by PID, the processes that have the path, or anything under it, open, mapped or as
// their working folder. Without root it sees only the user's own.
func Holders(path string) []Process {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	entries, _ := os.ReadDir("/proc")
	var holders []Process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if dir := "/proc/" + entry.Name(); err == nil && holds(dir, path) {
			command, _ := os.ReadFile(dir + "/comm")
			holders = append(holders, Process{pid, strings.TrimSuffix(string(command), "\n")})
		}
	}
	slices.SortFunc(holders, func(a, b Process) int { return a.PID - b.PID })
	return holders
}

// holds reads only the text of the links: following one into a dead network mount would hang.
func holds(process, path string) bool {
	inside := func(name string) bool {
		name = strings.TrimSuffix(name, deletedMark)
		return name == path || strings.HasPrefix(name, strings.TrimSuffix(path, "/")+"/")
	}
	links := []string{"cwd", "root", "exe"}
	files, _ := os.ReadDir(process + "/fd")
	for _, file := range files {
		links = append(links, "fd/"+file.Name())
	}
	for _, link := range links {
		if name, err := os.Readlink(process + "/" + link); err == nil && inside(name) {
			return true
		}
	}
	maps, _ := os.ReadFile(process + "/maps")
	for line := range strings.Lines(string(maps)) {
		if start := strings.IndexByte(line, '/'); start >= 0 && inside(strings.TrimSuffix(line[start:], "\n")) {
			return true
		}
	}
	return false
}
