package check

import (
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

// reloadSSHD makes a changed sshd_config count, if it is valid. Debian calls the service ssh.
const reloadSSHD = " && sshd -t && { systemctl reload sshd || systemctl reload ssh; }"

// Login fails for each reason why the installer's own SSH client would stop on a node that gapready can log in to.
func Login(install *choose.Install) (findings []report.Finding) {
	node := install.Node
	if install.PassedOver() || node.Unreachable != "" {
		return nil
	}
	if node.Login == nil {
		return loginNotTried(node, install.Planned.Demands)
	}
	for _, problem := range node.Login.Problems {
		if problem.Kind == facts.SudoRefuses && node.System.Prerequisites.Lacks("sudo") {
			continue // a missing program has its own finding
		}
		finding := loginProblem(node.Login, problem)
		finding.Subject = string(problem.Kind)
		if problem.Printed != "" {
			finding.Evidence = append(finding.Evidence, words.Sprintf("The node printed: %s", problem.Printed))
		}
		findings = append(findings, finding)
	}
	return withID(report.Prerequisites, findings...)
}

func loginNotTried(node *facts.Node, demands *installer.Demands) []report.Finding {
	const subject = "ssh-login"
	if demands == nil || !demands.Login {
		return nil
	}
	reason := words.Sprintf("The installer's SSH login was not tested. Run gapready on the controller, so that it logs in to the node.")
	finding := notCheckedOn(subject, reason, report.Accept(report.Prerequisites, subject))
	if !node.Remote {
		finding.NotCovered = words.Sprintf("the installer's SSH login")
	}
	return []report.Finding{finding}
}

func loginProblem(login *facts.Login, problem facts.LoginProblem) (finding report.Finding) {
	onNode := func(line string) report.Remedy { return report.Shell(report.OnNode, line) }
	switch problem.Kind {
	case facts.NoSFTP:
		finding = fail(words.Sprintf("sshd offers no SFTP. The installer copies its files by SFTP."))
		finding.Remedy = onNode(`sed -i -e '1i Subsystem sftp internal-sftp' -e '/^\s*Subsystem\s\+sftp/Id' /etc/ssh/sshd_config` + reloadSSHD)
	case facts.NoTerminal:
		finding = fail(words.Sprintf("sshd gives %s no terminal. The installer runs every command on a terminal.", login.User))
		finding.Evidence = []string{words.Sprintf("The cause is PermitTTY in sshd's settings, or no-pty or restrict in the user's authorized_keys.")}
		finding.Remedy = onNode(`grep -Rils '^\s*PermitTTY\s\+no' /etc/ssh | xargs -r sed -i 's/^\(\s*PermitTTY\s\+\)no/\1yes/I'` + reloadSSHD)
	case facts.ShellOutput:
		finding = fail(words.Sprintf("A login script of %s prints text before every command. The installer will mistake that text for the command's output.", login.User))
		finding.Remedy = onNode(`sed -i '1i case $- in *i*) ;; *) return;; esac' "$(getent passwd ` + words.Quote(login.User) + ` | cut -d: -f6)/.bashrc"`)
		if strings.HasPrefix(problem.Printed, "Could not chdir to home directory") { // sshd's own words, in any language
			finding = fail(words.Sprintf("%s has no home folder, and sshd says so before every command. The installer will mistake that text for the command's output.", login.User))
			finding.Remedy = onNode(words.Command("mkhomedir_helper", login.User))
		}
	case facts.NoBash:
		finding = fail(words.Sprintf("The login shell of %s is not bash. The installer runs its bash scripts with the login shell.", login.User))
		finding.Remedy = onNode(words.Command("usermod", "-s", "/bin/bash", login.User))
	case facts.SudoRefuses:
		finding = fail(words.Sprintf("`sudo -E` fails for %s. The installer runs every command through it, also as root.", login.User))
		tags := "NOPASSWD:SETENV:"
		if login.SudoAsks {
			tags = "SETENV:"
		}
		finding.Remedy = onNode(appendToSudoers(login.User + " ALL=(ALL) " + tags + " ALL"))
	case facts.SudoPrompt:
		finding = fail(words.Sprintf("The installer answers only sudo's English password prompt. On this node it would wait until sudo gives up."))
		finding.Remedy = onNode(appendToSudoers(`Defaults passprompt="[sudo] password for %p: ", passprompt_override`))
	case facts.KeyPath:
		finding = fail(words.Sprintf("The path of this node's private key starts with ~/, which the installer does not expand. Write the full path."))
		home := strings.NewReplacer(`\`, `\\`, `|`, `\|`, `&`, `\&`).Replace(strings.TrimSuffix(problem.Home, "/"))
		finding.Remedy = report.Shell(report.Here, words.Command("sed", "-i", `s|\(private_key: *["']\?\)~/|\1`+home+`/|g`, problem.Config))
	default: // from the facts file of a later version
		finding = fail(words.Sprintf("The installer cannot log in to this node."))
	}
	return finding
}

// appendToSudoers returns a command that appends a line to sudoers. It uses visudo, which refuses a line that would break sudo.
// The last line that matches wins.
func appendToSudoers(line string) string {
	return words.Command("echo", line) + ` | SUDO_EDITOR='tee -a' visudo`
}
