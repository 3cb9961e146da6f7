package check

import (
	"fmt"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// controllerFindings judges this machine as the one that runs the installer's Ansible.
func (in *Input) controllerFindings() []report.Finding {
	var python, netaddr report.Finding
	if in.Controller.Looked {
		python, netaddr = in.pythonFinding(), in.netaddrFinding()
	} else {
		python = in.controllerSkipped()
		netaddr = python
		if in.Controller.Offline && in.Repairs.Netaddr {
			netaddr.Refused = "--netaddr has to run the node's Ansible, which cannot be done under --root"
		}
	}
	python.ID, netaddr.ID = report.AnsiblePython, report.AnsibleNetaddr
	return []report.Finding{python, netaddr}
}

func saying(status report.Status, format string, args ...any) report.Finding {
	return report.Finding{Status: status, Summary: fmt.Sprintf(format, args...)}
}

func (in *Input) controllerSkipped() report.Finding {
	switch {
	case in.Controller.Offline:
		return saying(report.Skip, "Ansible and Python can be tried only on a running machine, not under --root.")
	case in.Manifest.Python.Ansible == "unused":
		return saying(report.Skip, "Not needed: %s does not use Ansible.", in.Manifest.Title)
	}
	return saying(report.Skip, "This machine was not looked at. If the installer will run here, add --controller.")
}

func (in *Input) pythonFinding() report.Finding {
	needs, ansible, python := in.Manifest.Python, in.Controller.Ansible, in.Controller.Default
	switch {
	// The installer runs where the bundle is, also when it has yet to install Ansible.
	case ansible == nil && !in.NeedController && (in.Bundle == nil || python == nil), ansible == nil && needs.Major == 0:
		return saying(report.Skip, "There is no Ansible on the PATH.")
	case python != nil && python.Error != "":
		return saying(report.Unknown, "Cannot run the default python, %s: %s", python.Path, python.Error)
	case python != nil && python.Version[0] != needs.Major:
		finding := saying(report.Fail, "The default python, %s, is Python %s, and %s needs Python %d.",
			python.Path, python.Series(), in.Manifest.Title, needs.Major)
		finding.Next = words.Command("type", "-a", "python", fmt.Sprint("python", needs.Major))
		finding.Evidence = []string{fmt.Sprintf("Make `python` on the PATH a Python %d for the install.", needs.Major)}
		return finding
	case ansible != nil && ansible.Error != "":
		return in.silentAnsible()
	case ansible != nil && len(ansible.Python.Lacks) > 0:
		return in.lackingModules()
	case python == nil && needs.Major != 0:
		return saying(report.Warn, "There is no `python` on the PATH, and %s needs Python %d by that name.", in.Manifest.Title, needs.Major)
	case ansible == nil:
		return saying(report.Pass, "The default python, %s, is Python %s.", python.Path, python.Series())
	}
	finding := saying(report.Pass, "Ansible %s runs on %s, Python %s.", ansible.Version, ansible.Python.Path, ansible.Python.Series())
	if needs.Installs != "" && !strings.HasPrefix(ansible.Version+".", needs.Installs+".") {
		finding.Status = report.Warn
		finding.Summary += fmt.Sprintf(" It may break %s, which brings Ansible %s.", in.Manifest.Title, needs.Installs)
	} else if needs.Major != 0 && ansible.Python.Version[0] != needs.Major {
		finding.Status = report.Warn
		finding.Summary += fmt.Sprintf(" It may break %s, which expects Python %d.", in.Manifest.Title, needs.Major)
	}
	return finding
}

// lackingModules is only a warning when the installer brings every one of them.
func (in *Input) lackingModules() report.Finding {
	python := in.Controller.Ansible.Python
	finding := saying(report.Warn, "Ansible runs on %s, which cannot import %s.", python.Path, words.List(python.Lacks, 5))
	for _, name := range python.Lacks {
		if !in.installerBrings(name) {
			finding.Status = report.Fail
		}
	}
	return finding
}

func (in *Input) installerBrings(name string) bool {
	for _, module := range in.Manifest.Python.Modules {
		if module.Name == name {
			return module.Bundled
		}
	}
	return false
}

// silentAnsible is for an Ansible that gave no answer. That is a failure where it is known to be broken, and needed.
func (in *Input) silentAnsible() report.Finding {
	ansible := in.Controller.Ansible
	finding := saying(report.Unknown, "Cannot run %s: %s", ansible.Program, ansible.Error)
	if ansible.Broken && (in.NeedController || in.Manifest.Python.Ansible == "used") {
		finding.Status = report.Fail
	}
	finding.Next = in.tryFilter()
	return finding
}

// tryFilter is the command with which people can evaluate the filter themselves.
func (in *Input) tryFilter() string {
	return words.Command("ansible", "localhost", "-m", "debug", "-a",
		`msg={{ "10.0.0.0/8" | `+in.filterNames()[0]+`("net") }}`)
}

// filterNames are the names by which the installer calls the filter.
func (in *Input) filterNames() []string {
	if len(in.Controller.Calls) > 0 {
		return in.Controller.Calls
	}
	return []string{facts.ShortFilter}
}
