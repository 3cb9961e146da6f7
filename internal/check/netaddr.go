package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

func (in *Input) netaddrFinding() report.Finding {
	ansible := in.Controller.Ansible
	switch {
	case ansible == nil:
		return in.noAnsible()
	case ansible.Error != "":
		finding := in.silentAnsible()
		finding.Status = report.Unknown
		if in.Repairs.Netaddr {
			finding.Refused = "it is not known which Python Ansible runs on"
		}
		return finding
	case !ansible.Python.Netaddr.Works:
		return in.lackingNetaddr()
	}
	for _, name := range in.filterNames() {
		if ansible.Filters[facts.Expression(name, "net")] != "" {
			return in.failingFilter(name)
		}
	}
	return in.workingFilter()
}

// noAnsible passes over a machine that is merely a node. A fresh controller is normal where the installer brings everything.
func (in *Input) noAnsible() report.Finding {
	search, title := in.Controller.Search, in.Manifest.Title
	switch {
	case !in.NeedController:
		return saying(report.Skip, "There is no Ansible on the PATH. If the installer will run here, add --controller.")
	case in.Manifest.Python.Installs == "":
		return saying(report.Fail, "There is no ansible-playbook on the PATH, and this machine must run Ansible.")
	case in.Bundle == nil:
		return saying(report.Unknown, "Ansible is not installed, and there is no bundle here to show that %s can install it.", title)
	}
	python := facts.Python{Version: [3]int{in.Manifest.Python.Major, 7}}
	if in.Controller.Default != nil {
		python = *in.Controller.Default
	}
	usable, rejected := in.sortCopies(python)
	missing := "Ansible"
	if search.Ansible {
		if i := slices.IndexFunc(usable, in.installerTakes); i >= 0 {
			return saying(report.Warn, "Ansible is not installed yet, so its filter was not tried. The installer will take it from the bundle, and netaddr %s.",
				in.describeCopy(usable[i]))
		}
		missing = "usable netaddr"
	}
	finding := saying(report.Fail, "Ansible is not installed. It should come from the bundle, where no %s was found.", missing)
	if finding.Evidence = slices.Concat(rejected, in.unsearched()); len(search.Unsearched) > 0 {
		finding.Status = report.Unknown
	}
	return finding
}

func (in *Input) workingFilter() report.Finding {
	ansible, wanted, name := in.Controller.Ansible, in.Controller.Wanted, in.filterNames()[0]
	version := ansible.Python.Netaddr.Version
	finding := saying(report.Pass, "The %s filter works, with netaddr %s on %s.", name, version, ansible.Python.Path)
	switch private := ansible.Filters[facts.Expression(name, "private")]; {
	case private != "":
		finding.Status, finding.Evidence = report.Warn, []string{private}
		finding.Summary += " But ipaddr('private') fails: netaddr 1 needs ansible.utils 4 or later."
	case identity.Compare(version, wanted) < 0:
		finding.Status = report.Warn
		finding.Summary += fmt.Sprintf(" But %s asks for %s.", in.Manifest.Title, wanted)
	}
	return finding
}

// failingFilter is for a filter that fails although netaddr imports.
func (in *Input) failingFilter(name string) report.Finding {
	ansible := in.Controller.Ansible
	finding := saying(report.Fail, "The %s filter fails, although netaddr %s imports on %s.",
		name, ansible.Python.Netaddr.Version, ansible.Python.Path)
	finding.Evidence, finding.Next = []string{ansible.Filters[facts.Expression(name, "net")]}, in.tryFilter()
	if summary, next := in.absentFilter(name); summary != "" {
		finding.Summary, finding.Next = summary, next
	}
	// Where it is not known which name the installer uses, the long one may do.
	if in.Manifest.Python.Installs == "" && len(in.Controller.Calls) == 0 && ansible.Filters[facts.Expression(facts.LongFilter, "net")] == "" {
		finding.Status = report.Warn
	}
	return finding
}

// absentFilter says why Ansible does not know a filter's name, or nothing if it does.
func (in *Input) absentFilter(name string) (summary, next string) {
	ansible := in.Controller.Ansible
	absent := func(name string) bool {
		failure := strings.ToLower(ansible.Filters[facts.Expression(name, "net")])
		return slices.ContainsFunc([]string{"no filter named", "could not load", "unable to locate collection", "unable to load"},
			func(phrase string) bool { return strings.Contains(failure, phrase) })
	}
	hasCollections := identity.Compare(ansible.Version, "2.10") >= 0
	switch {
	case !absent(name), !hasCollections && name == facts.ShortFilter:
		return "", ""
	case !hasCollections:
		return fmt.Sprintf("Ansible %s is too old for %s, which the installer calls.", ansible.Version, name), ""
	}
	var collections []string
	if name == facts.ShortFilter {
		collections = append(collections, "ansible.netcommon")
	}
	if absent(facts.LongFilter) {
		collections = append(collections, "ansible.utils")
	}
	summary = fmt.Sprintf("Ansible %s has no filter named %s: it needs the collection %s. Download that on a connected machine, and install it here with ansible-galaxy.",
		ansible.Version, name, strings.Join(collections, ", with "))
	return summary, words.Command(append([]string{"ansible-galaxy", "collection", "download"}, collections...)...)
}

// lackingNetaddr is for a Python that cannot import the module.
func (in *Input) lackingNetaddr() report.Finding {
	ansible := in.Controller.Ansible
	python, found := ansible.Python, ansible.Python.Netaddr
	finding := saying(report.Fail, "Ansible runs on %s, which has no netaddr%s.", python.Path, in.otherPythons())
	switch {
	case found.Hollow:
		finding.Evidence = []string{found.Path + " is a folder with no module in it."}
	case found.Path != "":
		finding.Summary = fmt.Sprintf("Ansible runs on %s, Python %s, which cannot import the netaddr at %s.", python.Path, python.Series(), found.Path)
		finding.Evidence = []string{found.Error}
	}
	in.offerNetaddr(&finding)
	// A netaddr that raises on import also keeps the filter from loading, and that is no fault of a collection.
	name := in.filterNames()[0]
	if summary, _ := in.absentFilter(name); summary != "" && found.Error == "" {
		finding.Status, finding.Partial, finding.Evidence = report.Fail, true, append(finding.Evidence, summary)
	}
	return finding
}

func (in *Input) otherPythons() string {
	var paths []string
	for _, python := range in.Controller.Others {
		paths = append(paths, python.Path)
	}
	switch len(paths) {
	case 0:
		return ""
	case 1:
		return " (" + paths[0] + " has it)"
	}
	return " (" + words.List(paths, 3) + " have it)"
}
