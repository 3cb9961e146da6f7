package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// AnsiblePython checks this machine's Ansible and Python, as those that the installer will run. The bundle may be nil.
func AnsiblePython(manifest *manifests.Manifest, controller facts.Controller, bundle *facts.Bundle) report.Finding {
	finding := checkPython(manifest, controller, bundle)
	finding.ID = report.AnsiblePython
	return finding
}

func checkPython(manifest *manifests.Manifest, controller facts.Controller, bundle *facts.Bundle) report.Finding {
	major, ansible, python := manifest.Python.Major, controller.Ansible, controller.Default
	// The installer runs where the bundle is, also when it has yet to install Ansible.
	mayBeController := bundle != nil && python != nil
	switch {
	case !controller.Looked:
		return controllerNotLookedAt(manifest, controller, bundle)
	case ansible == nil && !controller.Required && !mayBeController:
		return perhapsNoController(manifest, bundle, words.Sprintf("There is no Ansible on the PATH. If the installer will run here, add --controller."))
	case ansible == nil && major == 0:
		return skip(words.Sprintf("There is no Ansible on the PATH."))
	case python != nil && python.Error != "":
		return unknown(words.Sprintf("Cannot run the default python, %s: %s", python.Path, python.Error))
	case python != nil && python.Version[0] != major:
		finding := fail(words.Sprintf("The default python, %s, is Python %s, and %s needs Python %d.", python.Path, python.Series(), manifest.Title, major))
		finding.Evidence = []string{words.Sprintf("For the install, make `python` on the PATH run Python %d.", major)}
		finding.Remedy = here("type", "-a", "python", fmt.Sprint("python", major))
		return finding
	case ansible != nil && ansible.Error != "":
		finding := silentAnsible(controller)
		if ansible.Broken && (controller.Required || manifest.Python.Ansible == "used") {
			finding.Status = report.Fail
		}
		return finding
	case ansible != nil && len(ansible.Python.Lacks) > 0:
		return missingModules(manifest, ansible.Python)
	case python == nil && major != 0:
		return warn(words.Sprintf("There is no `python` on the PATH, and %s needs Python %d by that name.", manifest.Title, major))
	case ansible == nil:
		return pass(words.Sprintf("The default python, %s, is Python %s.", python.Path, python.Series()))
	}
	return workingAnsible(manifest, ansible)
}

func controllerNotLookedAt(manifest *manifests.Manifest, controller facts.Controller, bundle *facts.Bundle) report.Finding {
	switch {
	case controller.Offline:
		finding := perhapsNoController(manifest, bundle, words.Sprintf("Ansible and Python were not tested, because that is not possible under --root."))
		if finding.NotMade {
			finding.Remedy = report.Again(report.Here, report.Rerun{Verb: report.Check, Controller: true, ThisMachine: true})
		}
		return finding
	case manifest.Python.Ansible == "unused":
		return skip(words.Sprintf("Not needed: %s does not use Ansible.", manifest.Title))
	}
	return perhapsNoController(manifest, bundle, words.Sprintf("This machine was not checked. If the installer will run here, add --controller."))
}

// perhapsNoController returns the finding for a run that did not check the controller. That is a gap if the installer uses
// Ansible. Without the bundle, the gap in the packages already leads to the machine that has it.
func perhapsNoController(manifest *manifests.Manifest, bundle *facts.Bundle, reason string) report.Finding {
	if manifest.Python.Ansible != "used" || bundle == nil {
		return skip(reason)
	}
	finding := report.NotChecked(report.AnsiblePython, reason, report.Again(report.Here, report.Rerun{Verb: report.Check, Controller: true}))
	finding.NotCovered = words.Sprintf("the controller")
	return finding
}

func workingAnsible(manifest *manifests.Manifest, ansible *facts.Ansible) report.Finding {
	needs := manifest.Python
	runs := words.Sprintf("Ansible %s runs on %s, Python %s.", ansible.Version, ansible.Python.Path, ansible.Python.Series())
	switch {
	case needs.Installs != "" && !strings.HasPrefix(ansible.Version+".", needs.Installs+"."):
		return warn(words.Join(runs, words.Sprintf("This Ansible may not work with %s, which ships Ansible %s.", manifest.Title, needs.Installs)))
	case needs.Major != 0 && ansible.Python.Version[0] != needs.Major:
		return warn(words.Join(runs, words.Sprintf("This Ansible may not work with %s, which expects Python %d.", manifest.Title, needs.Major)))
	}
	return pass(runs)
}

// missingModules reports the Python modules that Ansible cannot import. It is only a warning if the installer brings each of
// them, or can do without it.
func missingModules(manifest *manifests.Manifest, python facts.Python) report.Finding {
	finding := warn(words.Sprintf("Ansible runs on %s, which cannot import %s.", python.Path, words.List(python.Lacks, len(python.Lacks))))
	for _, name := range python.Lacks {
		if !choose.InstallerBrings(manifest, name) && !slices.Contains(manifest.Python.Spare, name) {
			finding.Status = report.Fail
		}
	}
	return finding
}

// silentAnsible returns the finding for an Ansible that could not be run.
func silentAnsible(controller facts.Controller) report.Finding {
	finding := unknown(words.Sprintf("Cannot run %s: %s", controller.Ansible.Program, controller.Ansible.Error))
	finding.Remedy = tryFilter(controller)
	return finding
}

// tryFilter returns a command that evaluates the filter.
func tryFilter(controller facts.Controller) report.Remedy {
	return here("ansible", "localhost", "-m", "debug", "-a", `msg={{ "10.0.0.0/8" | `+filterNames(controller)[0]+`("net") }}`)
}

// filterNames are the names by which the installer calls the filter.
func filterNames(controller facts.Controller) []string {
	if len(controller.Calls) > 0 {
		return controller.Calls
	}
	return []string{facts.ShortFilter}
}
