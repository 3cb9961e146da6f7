package kubekey

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/node/state"
	"github.com/gapready/gapready/internal/report"
)

// This file checks the machine that runs kk. A run from facts files may be in the office, so it checks none of this.

// IsOnController reports whether the run is on site, where this machine is the one that will run kk.
func (b *Bundle) IsOnController(nodes []*facts.Node) bool {
	return b.Top != "" && slices.ContainsFunc(nodes, func(node *facts.Node) bool { return node.FromInventory || node.IsThisMachine() })
}

// failController notes a fault of this machine. A run on one node leaves it out.
func failController(plan *installer.Plan, subject, summary, command string, evidence ...string) {
	plan.Findings = append(plan.Findings, report.Finding{
		ID: report.Prerequisites, Status: report.Fail, Subject: "controller/" + subject, Summary: summary, Evidence: evidence,
		Remedy: report.Shell(report.Here, command), NotCovered: words.Sprintf("the controller"),
	})
}

// CheckController asks whether this user can start kk, and whether kk can write to its work folder.
func (b *Bundle) CheckController(plan *installer.Plan) {
	program := b.Path("kk")
	if info, err := os.Stat(program); err == nil && info.Mode()&0o111 == 0 {
		failController(plan, "kk", words.Sprintf("%s is not executable.", program), words.Command("chmod", "+x", program))
	} else if errors.Is(unix.Access(program, unix.X_OK), unix.EACCES) {
		failController(plan, "kk", words.Sprintf("This user cannot run %s. The usual cause is a disk that is mounted noexec.", program), words.Command("findmnt", "-T", program))
	}
	folder := b.Path(b.Work.Dir)
	for errors.Is(unix.Access(folder, unix.F_OK), unix.ENOENT) && folder != "/" {
		folder = filepath.Dir(folder)
	}
	if err := unix.Access(folder, unix.W_OK); err != nil {
		failController(plan, "work-folder", words.Sprintf("kk keeps its work in %s, and cannot write there: %v. Install from a copy of the bundle.", folder, err),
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
			failController(plan, name, words.Sprintf("kk runs %s on this machine, which does not have it. Install the package %s here.", name, name), words.Command("command", "-v", name))
		}
	}
	if resolved, err := root.Resolve(shell); err == nil && shell != "" && filepath.Base(resolved) != "bash" {
		failController(plan, "shell", words.Sprintf("kk runs its bash scripts with $SHELL, which is %s on this machine.", shell), "export SHELL=/bin/bash")
	}
	if isSet := state.SetsSecurePath(root); isSet != nil && !*isSet {
		failController(plan, "sudoers", words.Sprintf("This machine's /etc/sudoers sets no secure_path. kk would set it to /usr/local/bin alone, and sudo would find no other program."),
			"visudo", words.Sprintf("Put this into %s:", "/etc/sudoers"), facts.SecurePathLine)
	}
}
