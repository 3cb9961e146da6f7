package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// missingPrograms fails each program that the node lacks and the install will not add in time.
func missingPrograms(install *choose.Install) (findings []report.Finding) {
	demands, node := install.Planned.Demands, install.Node
	var notSearched []string
	for _, program := range slices.Concat(demands.Programs, demands.Tools) {
		if _, searched := node.System.Prerequisites.Has[program]; !searched {
			notSearched = append(notSearched, program)
		}
	}
	if len(notSearched) > 0 {
		findings = append(findings, notCheckedOn("programs", words.Sprintf("These facts do not say whether the node has %s.", words.List(notSearched, len(notSearched))), gatherAgain(node)))
	}
	for _, program := range install.MissingPrograms() {
		findings = append(findings, missingProgram(install, program))
	}
	return findings
}

// missingProgram says how to get the program's package into the bundle, and from there onto the node.
func missingProgram(install *choose.Install, program string) report.Finding {
	demands := install.Planned.Demands
	name := facts.PackagesWith(program, install.Node.OS.Family)[0]
	finding := fail(words.Sprintf("%s is not installed. %s needs the program before it installs any package. Install the package %s.", program, install.Manifest.Title, name))
	finding.Subject = program
	byInstaller := demands.ToolsSetting != "" && slices.Contains(demands.Tools, program)
	if byInstaller {
		finding.Evidence = []string{demands.ToolsSetting}
	}
	switch {
	case install.Choice == nil:
		finding.Remedy = onNode(string(install.Node.System.Manager), "install", name)
	case !install.ImageHasProgram(program):
		finding.Remedy = acrossTheGap(install)
	case !byInstaller:
		finding = offerFix(finding, install.Node, serving(install))
		finding.Remedy.Commands[0].Rerun.Packages = name
	}
	return finding
}

// oldSystemd reports an installed systemd package that is too old. A tree or a container may have none.
func oldSystemd(install *choose.Install) []report.Finding {
	oldest := install.Planned.Demands.Systemd
	if oldest == 0 || install.Node.Installed == nil {
		return nil
	}
	for _, installed := range install.Node.Installed.Named("systemd") {
		version, _, _ := strings.Cut(installed.Version[strings.Index(installed.Version, ":")+1:], "-")
		if identity.Compare(version, strconv.Itoa(oldest)) < 0 {
			summary := words.Sprintf("The node has systemd %s, and %s needs %d or newer. Use a newer system, or an older installer.", version, install.Manifest.Title, oldest)
			return unmet(report.Fail, "systemd", summary, onNode("systemctl", "--version"))
		}
	}
	return nil
}
