package mounts

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/facts"
)

// Holders returns, by PID, the processes that have the path, or anything under it, open, mapped or as
// their working folder. Without root it sees only the user's own.
func Holders(path string) []facts.Process {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	entries, _ := os.ReadDir("/proc")
	var holders []facts.Process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		dir := "/proc/" + entry.Name()
		if err == nil && holds(dir, path) {
			command, _ := os.ReadFile(dir + "/comm")
			holders = append(holders, facts.Process{PID: pid, Command: strings.TrimSuffix(string(command), "\n")})
		}
	}
	slices.SortFunc(holders, func(a, b facts.Process) int { return a.PID - b.PID })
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
