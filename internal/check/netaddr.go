package check

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// AnsibleNetaddr checks whether this machine's Ansible can evaluate the ipaddr filter. The bundle may be nil.
func AnsibleNetaddr(manifest *manifests.Manifest, controller facts.Controller, bundle *facts.Bundle, choice choose.Netaddr) report.Finding {
	var finding report.Finding
	switch ansible := controller.Ansible; {
	case !controller.Looked:
		finding = controllerNotLookedAt(manifest, controller, bundle)
	case ansible == nil:
		finding = noAnsible(manifest, controller, bundle, choice)
	case ansible.Error != "":
		finding = silentAnsible(controller)
	case !ansible.Python.Netaddr.Works:
		finding = missingNetaddr(controller, bundle, choice)
	default:
		finding = checkFilter(manifest, controller)
	}
	finding.ID = report.AnsibleNetaddr
	return finding
}

// noAnsible returns the finding for a machine without Ansible. That is no fault on a mere node. A fresh controller is normal
// where the installer brings everything.
func noAnsible(manifest *manifests.Manifest, controller facts.Controller, bundle *facts.Bundle, choice choose.Netaddr) report.Finding {
	var finding report.Finding
	switch {
	case !controller.Required:
		return perhapsNoController(manifest, bundle, words.Sprintf("There is no Ansible on the PATH. If the installer will run here, add --controller."))
	case manifest.Python.Installs == "":
		return fail(words.Sprintf("There is no ansible-playbook on the PATH, and this machine must run Ansible."))
	case bundle == nil:
		return unknown(words.Sprintf("Ansible is not installed. No bundle was given, so whether %s can install Ansible was not checked.", manifest.Title))
	case !controller.Search.Ansible:
		finding = fail(words.Sprintf("Ansible is not installed, and is missing from the bundle too."))
	case choice.InstallersOwn == nil:
		finding = fail(words.Sprintf("Ansible is not installed yet, and the bundle has no usable netaddr to install with it."))
	default:
		own := choice.InstallersOwn
		return pass(words.Sprintf("Ansible is not installed yet, so its ipaddr filter was not tested. The installer will install Ansible from the bundle, and netaddr %s from %s.",
			own.Version, inBundle(bundle, own.Path)))
	}
	finding.Evidence = whyNoCopy(controller, bundle, choice)
	if len(controller.Search.Unsearched) > 0 {
		finding.Status = report.Unknown
	}
	return finding
}

// checkFilter checks the ipaddr filter of an Ansible whose Python imports netaddr.
func checkFilter(manifest *manifests.Manifest, controller facts.Controller) report.Finding {
	ansible, names := controller.Ansible, filterNames(controller)
	for _, name := range names {
		if ansible.Filters[facts.Expression(name, "net")] != "" {
			return failingFilter(manifest, controller, name)
		}
	}
	version := ansible.Python.Netaddr.Version
	works := words.Sprintf("The %s filter works, with netaddr %s on %s.", names[0], version, ansible.Python.Path)
	if failure := ansible.Filters[facts.Expression(names[0], "private")]; failure != "" {
		finding := warn(words.Join(works, words.Sprintf("But ipaddr('private') fails: netaddr 1 needs ansible.utils 4 or later.")))
		finding.Evidence = []string{failure}
		return finding
	}
	if identity.Compare(version, controller.Wanted) < 0 {
		return warn(words.Join(works, words.Sprintf("But %s asks for %s.", manifest.Title, controller.Wanted)))
	}
	return pass(works)
}

func failingFilter(manifest *manifests.Manifest, controller facts.Controller, name string) report.Finding {
	ansible := controller.Ansible
	finding, isAbsent := absentFilter(ansible, name)
	if !isAbsent {
		finding = fail(words.Sprintf("The %s filter fails, although netaddr %s imports on %s.", name, ansible.Python.Netaddr.Version, ansible.Python.Path))
		finding.Remedy = tryFilter(controller)
	}
	finding.Evidence = []string{ansible.Filters[facts.Expression(name, "net")]}
	// Where it is not known which name the installer uses, the long one may do.
	nameIsKnown := manifest.Python.Installs != "" || len(controller.Calls) > 0
	if !nameIsKnown && ansible.Filters[facts.Expression(facts.LongFilter, "net")] == "" {
		finding.Status = report.Warn
	}
	return finding
}

// knowsFilter reports whether Ansible has a filter of that name, going by Ansible's error message.
func knowsFilter(ansible *facts.Ansible, name string) bool {
	failure := strings.ToLower(ansible.Filters[facts.Expression(name, "net")])
	phrases := []string{"no filter named", "could not load", "unable to locate collection", "unable to load"}
	return !slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(failure, phrase) })
}

// absentFilter says why Ansible does not know a filter's name, if that is the trouble.
func absentFilter(ansible *facts.Ansible, name string) (finding report.Finding, isAbsent bool) {
	hasCollections := identity.Compare(ansible.Version, "2.10") >= 0
	isBuiltIn := !hasCollections && name == facts.ShortFilter
	if isBuiltIn || knowsFilter(ansible, name) {
		return report.Finding{}, false
	}
	if !hasCollections {
		return fail(words.Sprintf("Ansible %s is too old for %s, which the installer calls.", ansible.Version, name)), true
	}
	var collections []string
	if name == facts.ShortFilter {
		collections = append(collections, "ansible.netcommon")
	}
	if !knowsFilter(ansible, facts.LongFilter) {
		collections = append(collections, "ansible.utils")
	}
	if len(collections) == 1 {
		finding = fail(words.Sprintf("Ansible %s has no filter named %s. Download the collection %s on a machine with internet access, and install it here with ansible-galaxy.",
			ansible.Version, name, collections[0]))
	} else {
		finding = fail(words.Sprintf("Ansible %s has no filter named %s. Download the collections ansible.netcommon and ansible.utils on a machine with internet access, and install them here with ansible-galaxy.",
			ansible.Version, name))
	}
	finding.Remedy = report.Shell(report.Connected, words.Command(append([]string{"ansible-galaxy", "collection", "download"}, collections...)...))
	return finding, true
}

// missingNetaddr returns the finding for a Python that cannot import netaddr.
func missingNetaddr(controller facts.Controller, bundle *facts.Bundle, choice choose.Netaddr) report.Finding {
	python := controller.Ansible.Python
	found := python.Netaddr
	finding := fail(noNetaddrOn(python, controller.Others))
	switch {
	case found.Hollow:
		finding.Evidence = []string{words.Sprintf("%s is a folder with no module in it.", found.Path)}
	case found.Path != "":
		finding.Summary = words.Sprintf("Ansible runs on %s, Python %s, which cannot import the netaddr at %s.", python.Path, python.Series(), found.Path)
		finding.Evidence = []string{found.Error}
	}
	finding = offerCopy(finding, controller, bundle, choice)
	// A netaddr that raises on import also keeps the filter from loading, and that is no fault of a collection.
	if filter, isAbsent := absentFilter(controller.Ansible, filterNames(controller)[0]); isAbsent && found.Error == "" {
		finding.Status = report.Fail
		finding.Evidence = append(finding.Evidence, filter.Summary)
		finding.Remedy.Partial = true
	}
	return finding
}

func noNetaddrOn(python facts.Python, others []facts.Python) string {
	if len(others) == 0 {
		return words.Sprintf("Ansible runs on %s, which has no netaddr.", python.Path)
	}
	var paths []string
	for _, other := range others {
		paths = append(paths, other.Path)
	}
	return words.Plural(len(paths),
		"Ansible runs on %s, which has no netaddr (%s has it).",
		"Ansible runs on %s, which has no netaddr (%s have it).", python.Path, words.List(paths, 3))
}
