package kubekey

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/node/state"
)

// This file checks the machine that runs kk.

// CheckController asks whether this user can start kk, and whether kk can write to its work folder.
func (b *Bundle) CheckController(plan *installer.Plan) {
	program := b.Path("kk")
	if info, err := os.Stat(program); err == nil && info.Mode()&0o111 == 0 {
		plan.FailController("kk", words.Sprintf("%s is not executable.", program), words.Command("chmod", "+x", program))
	} else if errors.Is(unix.Access(program, unix.X_OK), unix.EACCES) {
		plan.FailController("kk", words.Sprintf("This user cannot run %s. The usual cause is a disk that is mounted noexec.", program), words.Command("findmnt", "-T", program))
	}
	folder := b.Path(b.Work.Dir)
	for errors.Is(unix.Access(folder, unix.F_OK), unix.ENOENT) && folder != "/" {
		folder = filepath.Dir(folder)
	}
	if err := unix.Access(folder, unix.W_OK); err != nil {
		plan.FailController("work-folder", words.Sprintf("kk keeps its work in %s, and cannot write there: %v. Install from a copy of the bundle.", folder, err),
			words.Command("findmnt", "-T", folder))
	}
}

// CheckLocalHost is for version 4, which treats this machine as one more host, and runs commands here through `sudo $SHELL`.
func CheckLocalHost(plan *installer.Plan, root rootfs.Root, shell string, programs ...string) {
	exists := func(file string) bool {
		_, err := root.Stat(file)
		return err == nil
	}
	for _, name := range programs {
		if state.FindProgram(exists, name) == "" {
			plan.FailController(name, words.Sprintf("kk runs %s on this machine, which does not have it. Install the package %s here.", name, name), words.Command("command", "-v", name))
		}
	}
	if resolved, err := root.Resolve(shell); err == nil && shell != "" && filepath.Base(resolved) != "bash" {
		plan.FailController("shell", words.Sprintf("kk runs its bash scripts with $SHELL, which is %s on this machine.", shell), "export SHELL=/bin/bash")
	}
	if isSet := state.SetsSecurePath(root); isSet != nil && !*isSet {
		plan.FailController("sudoers", words.Sprintf("This machine's /etc/sudoers sets no secure_path. kk would set it to /usr/local/bin alone, and sudo would find no other program."),
			"visudo", words.Sprintf("Put this into %s:", "/etc/sudoers"), facts.SecurePathLine)
	}
}
