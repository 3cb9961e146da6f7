package repair

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// Netaddr unpacks the chosen copy into the Python that Ansible runs on, if that lacks one.
func Netaddr(controller facts.Controller, choice choose.Netaddr) Plan {
	cure := Cure{ID: report.AnsibleNetaddr}
	ansible := controller.Ansible
	switch {
	case controller.Offline:
		cure.Refusal = words.Sprintf("--netaddr has to run the node's Ansible, which cannot be done under --root")
	case ansible == nil:
		return nil
	case ansible.Error != "":
		cure.Refusal = words.Sprintf("it is not known which Python Ansible runs on")
	case ansible.Python.Netaddr.Works || choice.Best == nil:
		return nil
	case controller.WhyNoCopyHelps() != "":
		cure.Refusal = controller.WhyNoCopyHelps()
	case choice.Best.Package != "":
		return nil // that is for the package manager
	default:
		cure.Changes = unpack(controller, *choice.Best)
	}
	return Plan{cure}
}

// unpack sets aside what is left of another netaddr, since two versions do not mix.
func unpack(controller facts.Controller, source facts.Copy) []plan.Change {
	var changes []plan.Change
	for _, path := range controller.InSite {
		changes = append(changes, plan.SetAside(path))
	}
	// The module comes before its metadata, so that pip never lists one that is half there.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(source.Files))) {
		changes = append(changes, plan.NewFile(filepath.Join(controller.Site, name), source.Files[name], 0o644))
	}
	return changes
}
