package check

import (
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// recommended reports an install that works by itself, but not with the recommended packages that dnf and apt add.
func recommended(install *choose.Install) []report.Finding {
	prediction, manager := install.Recommended, install.Manager
	if prediction == nil || prediction.Verdict == deps.Installable {
		return nil
	}
	var finding report.Finding
	switch {
	case prediction.Verdict == deps.Unknown:
		finding = unknown(words.Sprintf("By default %s also installs recommended packages, and with those %s.", manager, whyUnknown(install, *prediction)))
	case prediction.Silent:
		finding = fail(words.Sprintf("By default %s also installs recommended packages, and would then silently remove %s.",
			manager, words.List(stepNames(prediction.Remove), 3)))
	default:
		finding = fail(words.Sprintf("By default %s also installs recommended packages, and will then fail.", manager))
	}
	if !install.InstallerRunsManager() {
		finding.Status = report.Warn
	}
	finding.Subject = "recommended"
	finding.Evidence = problems(install, *prediction)
	finding.Remedy = turnOffWeakDependencies(install.Node.System, manager)
	return []report.Finding{finding}
}

func turnOffWeakDependencies(system facts.System, manager deps.Manager) report.Remedy {
	if manager == deps.Apt {
		setting := words.Command("echo", `APT::Install-Recommends "false";`)
		return report.Shell(report.OnNode, setting+" >> "+words.Quote(system.PathForCommand("etc/apt/apt.conf")))
	}
	return onNode("sed", "-i", "--follow-symlinks",
		"-e", "/^install_weak_deps *=/d",
		"-e", `/^\[main\]/a install_weak_deps=False`,
		system.PathForCommand("etc/dnf/dnf.conf"))
}
