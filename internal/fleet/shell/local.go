package shell

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"os/user"
	"sync"

	"github.com/gapready/gapready/internal/base/words"
)

// systemPath is the PATH of the scripts. The user's PATH may lead into a bundle.
const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Local is the shell of this machine. The password is for sudo.
func Local(ctx context.Context, password string) *Shell {
	start := func(command string, _ bool) (*Process, error) { return startLocal(ctx, command) }
	name := os.Getenv("USER")
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return &Shell{start: start, user: name, isRoot: os.Geteuid() == 0, password: password}
}

// startLocal starts a command on this machine. The command keeps our own terminal, if there is one.
func startLocal(ctx context.Context, command string) (*Process, error) {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", "exec "+command)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=" + systemPath, "HOME=" + os.Getenv("HOME")}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	// The end is that of a connection: the pipes close, and a repair that is under way is not killed.
	cmd.Cancel = func() error {
		_ = stdin.Close()
		return stdout.Close()
	}
	if err := cmd.Start(); err != nil {
		return nil, words.Errorf("cannot start a shell: %w", err)
	}
	reap := sync.OnceValue(cmd.Wait)
	context.AfterFunc(ctx, func() { _ = reap() })
	wait := func() (int, string, error) {
		if ctx.Err() != nil {
			return 0, "", ErrLost
		}
		_ = reap() // the status tells
		return cmd.ProcessState.ExitCode(), "", nil
	}
	return &Process{stdin: stdin, stdout: bufio.NewReader(stdout), pace: func() {}, wait: wait}, nil
}
