package check

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// offerNetaddr adds to a failed finding what the bundle can do about it.
func (in *Input) offerNetaddr(finding *report.Finding) {
	python := in.Controller.Ansible.Python
	usable, rejected := in.sortCopies(python)
	if len(usable) == 0 {
		in.offerDownload(finding, rejected)
		return
	}
	best := usable[0]
	if obstacle := in.obstacle(); obstacle != "" {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("The bundle has netaddr %s, but %s.", in.describeCopy(best), obstacle))
		if in.Repairs.Netaddr {
			finding.Refused = obstacle
		}
		return
	}
	if best.Package != "" {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("The package manager can install %s %s.", best.Package, in.describeCopy(best)))
		if finding.Next = best.Install; best.Member != "" {
			finding.Next = in.fixHere("--mount") + "; " + best.Install // fix ends in failure until the package is there
		}
		return
	}
	offer := fmt.Sprintf("`fix --netaddr` unpacks %s.", in.describeCopy(best))
	// The installer uses the default python's pip, which leaves alone a netaddr that seems to be there.
	own := slices.IndexFunc(usable, in.installerTakes)
	if theirs := in.Controller.Default; own >= 0 && theirs != nil && theirs.Same(python) &&
		python.Version[0] == in.Manifest.Python.Major && python.Netaddr.Path == "" && len(in.Controller.InSite) == 0 {
		best, finding.Status = usable[own], report.Warn
		offer = fmt.Sprintf("The installer will take %s; `fix --netaddr` does it now.", in.describeCopy(best))
	}
	finding.Evidence, finding.Next = append(finding.Evidence, offer), in.fixHere("--netaddr")
	if in.Repairs.Netaddr {
		finding.Changes = in.unpacking(best)
	}
}

func (in *Input) offerDownload(finding *report.Finding, rejected []string) {
	// 0.7.19 needs nothing else, from Python 2.7 to 3.13.
	version := "0.7.19"
	if wanted := in.Controller.Wanted; wanted != "" && whyNotOn(in.Controller.Ansible.Python, facts.Copy{Version: wanted}) == "" {
		version = wanted
	}
	verdict := "The bundle holds no usable copy. Download one on a connected machine, put it in the bundle, and run `fix --netaddr`."
	if in.Bundle == nil {
		verdict = "There is no bundle here to take it from. Download it on a connected machine, and install it with that Python's pip."
	}
	finding.Evidence = slices.Concat(finding.Evidence, []string{verdict}, rejected, in.unsearched())
	finding.Next = words.Command("pip", "download", "--no-deps", "netaddr=="+version)
}

// obstacle says why a new copy would not help.
func (in *Input) obstacle() string {
	switch found := in.Controller.Ansible.Python.Netaddr; {
	case in.Controller.Site == "":
		return "that Python looks in no site folder"
	case found.Shadows:
		return fmt.Sprintf("%s would hide a copy in %s, and must be removed first", found.Path, in.Controller.Site)
	}
	return ""
}

// unpacking sets aside what is left of another netaddr, since two versions do not mix.
func (in *Input) unpacking(source facts.Copy) []plan.Change {
	var changes []plan.Change
	for _, path := range in.Controller.InSite {
		changes = append(changes, plan.SetAside(path))
	}
	// The module comes before its metadata, so that pip never lists one that is half there.
	names := slices.Sorted(maps.Keys(source.Files))
	slices.Reverse(names)
	for _, name := range names {
		changes = append(changes, plan.NewFile(filepath.Join(in.Controller.Site, name), source.Files[name], 0o644))
	}
	return changes
}

// sortCopies returns the bundle's copies that suit a Python, the best first, and a line about each of the others.
func (in *Input) sortCopies(python facts.Python) (usable []facts.Copy, rejected []string) {
	for _, found := range in.Controller.Search.Copies {
		why := cmp.Or(found.Error, whyNotOn(python, found))
		if why == "" && found.Package == "" && python.Netaddr.Error != "" && found.Version == in.Controller.Unpacked {
			why = "it is the one that is there now"
		}
		if why == "" {
			usable = append(usable, found)
		} else {
			rejected = append(rejected, fmt.Sprintf("Not usable: %s: %s.", filepath.Join(in.inBundle(found.Path), found.Member), why))
		}
	}
	rank := func(found facts.Copy) int {
		// One that fix can unpack; the installer's version; one before 1.0, which suits every ansible.utils.
		return slices.Index([]bool{
			found.Package == "" && found.Version == in.Controller.Wanted,
			found.Package == "" && in.Controller.Wanted == "" && identity.Compare(found.Version, "1") < 0,
			found.Package == "", true,
		}, true)
	}
	slices.SortStableFunc(usable, func(a, b facts.Copy) int { return cmp.Or(rank(a)-rank(b), identity.Compare(b.Version, a.Version)) })
	return usable, rejected
}

// whyNotOn says why a Python could not use a copy, or nothing if it can.
func whyNotOn(python facts.Python, found facts.Copy) string {
	if found.Package != "" {
		// python-netaddr is for Python 2, python3-netaddr for the system's 3, and python36- or python3.11-netaddr for that one.
		version := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(found.Package, "python"), "-netaddr"), ".", "")
		if python.Prefix != "/usr" || !strings.HasPrefix(strings.ReplaceAll(python.Series(), ".", ""), cmp.Or(version, "2")) {
			return "it is for another Python"
		}
		return ""
	}
	needs := found.Needs
	if identity.Compare(found.Version, "1") >= 0 && needs[0] < 3 {
		needs = [2]int{3, 7}
	}
	switch {
	case !python.AtLeast(needs[0], needs[1]):
		return fmt.Sprintf("it needs Python %d.%d or later", needs[0], needs[1])
	case identity.Compare(found.Version, "0.8") >= 0 && !python.Resources:
		return fmt.Sprintf("on Python %s it needs importlib_resources, which is not there", python.Series())
	}
	return ""
}

// installerTakes reports whether a copy lies where the installer looks: in a companion image, if it has any.
func (in *Input) installerTakes(found facts.Copy) bool {
	inCompanion := slices.ContainsFunc(in.Bundle.Entries, func(entry *facts.Entry) bool {
		return entry.Companion && entry.Image != nil && entry.Image.Path == found.Path
	})
	return in.installerBrings(facts.NetaddrModule) && found.Package == "" && (inCompanion || len(in.Manifest.Images.Companions) == 0)
}

// describeCopy is "0.7.19 from pip27.iso".
func (in *Input) describeCopy(found facts.Copy) string {
	return found.Version + " from " + in.inBundle(found.Path)
}

func (in *Input) inBundle(path string) string { return strings.TrimPrefix(path, in.Bundle.Path+"/") }

func (in *Input) unsearched() []string {
	var lines []string
	for _, place := range in.Controller.Search.Unsearched {
		lines = append(lines, "Not searched: "+in.inBundle(place))
	}
	return lines
}
