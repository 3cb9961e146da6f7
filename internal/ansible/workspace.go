// Package ansible runs the user's own Ansible and Python, without letting a bundle's files into them
// and without leaving anything behind. It works with Ansible 2.7 on Python 2.7, and with all later ones.
package ansible

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
)

const (
	// maxTempDir leaves room in a socket's address, 108 bytes, for the names that Ansible and ssh add.
	maxTempDir = 40
	// exitGrace is how long a program has between being asked to end and being killed.
	exitGrace = 2 * time.Second
)

// Workspace is a temporary folder that only this user can read. All that Ansible writes goes there.
type Workspace struct {
	Dir   string
	fence Fence
}

// NewWorkspace makes the folder. The caller must Close it.
func NewWorkspace(fence Fence) (*Workspace, error) {
	parent := os.TempDir()
	if len(parent) > maxTempDir || !filepath.IsAbs(parent) {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "gapready-")
	if err != nil {
		return nil, words.Errorf("cannot make a temporary folder for Ansible: %w", err)
	}
	return &Workspace{Dir: dir, fence: fence}, nil
}

// Close ends the ssh connections that Ansible keeps open, and removes the folder.
func (w *Workspace) Close() {
	sockets, _ := os.ReadDir(w.socketDir())
	if ssh, err := w.fence.Find("ssh"); err == nil {
		for _, socket := range sockets {
			ctx, cancel := context.WithTimeout(context.Background(), exitGrace)
			// With -O, ssh speaks to the socket alone; the host name is never used.
			_ = w.command(ctx, ssh, "-F", os.DevNull, "-S", filepath.Join(w.socketDir(), socket.Name()), "-O", "exit", "unused").Run()
			cancel()
		}
	}
	_ = os.RemoveAll(w.Dir)
}

func (w *Workspace) socketDir() string { return filepath.Join(w.Dir, "ssh") }

// command prepares a program to run in the workspace. It has no terminal, so that nothing can prompt.
func (w *Workspace) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = w.Dir
	cmd.Env = w.fence.environ()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = exitGrace
	return cmd
}

// Config returns the file that Ansible would take its settings from if it were started in dir, or "".
// One in the bundle can load the bundle's plugins, so it is passed over unless ANSIBLE_CONFIG names it.
func (f Fence) Config(dir string) (file, passedOver string) {
	home, _ := os.UserHomeDir()
	if named := namedConfig(home); named != "" {
		return named, ""
	}
	candidates := []string{filepath.Join(home, ".ansible.cfg"), "/etc/ansible/ansible.cfg"}
	// Ansible distrusts a folder that anyone can write to.
	info, err := os.Stat(dir)
	if err == nil && info.Mode()&0o002 == 0 {
		candidates = append([]string{filepath.Join(dir, "ansible.cfg")}, candidates...)
	}
	for _, file := range candidates {
		if !filepath.IsAbs(file) || !rootfs.IsFile(file) {
			continue
		}
		if !f.Holds(file) {
			return file, passedOver
		}
		passedOver = file
	}
	return "", passedOver
}

// namedConfig returns the file that ANSIBLE_CONFIG leads to, or "". The variable may name its folder.
func namedConfig(home string) string {
	named := os.Getenv("ANSIBLE_CONFIG")
	if named == "" {
		return ""
	}
	if rest, inHome := strings.CutPrefix(named, "~"); inHome {
		named = home + rest
	}
	for _, file := range []string{named, filepath.Join(named, "ansible.cfg")} {
		absolute, err := filepath.Abs(file)
		if err == nil && rootfs.IsFile(file) {
			return absolute
		}
	}
	return ""
}
