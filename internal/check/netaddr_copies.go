package check

import (
	"path/filepath"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
)

// netaddrForAnyPython is the release of netaddr that runs on Python 2.7 to 3.13 with no dependency.
const netaddrForAnyPython = "0.7.19"

// offerCopy adds to the finding of a lacking netaddr what the bundle can do about it.
func offerCopy(finding report.Finding, controller facts.Controller, bundle *facts.Bundle, choice choose.Netaddr) report.Finding {
	best := choice.Best
	if best == nil {
		return offerDownload(finding, controller, bundle, choice)
	}
	var offer string
	place := inBundle(bundle, best.Path)
	unpack := report.Again(report.Here, report.Rerun{Verb: report.Fix, ThisMachine: true, Repairs: report.Repairs{Netaddr: true}})
	switch obstacle := controller.WhyNoCopyHelps(); {
	case obstacle != "":
		offer = words.Sprintf("The bundle has netaddr %s from %s, but %s.", best.Version, place, obstacle)
	case best.Package != "":
		offer = words.Sprintf("The package manager can install %s %s from %s.", best.Package, best.Version, place)
		finding.Remedy = installPackage(controller.Manager, *best)
	case choice.InstallerFixes:
		offer = words.Sprintf("The installer will install %s from %s. To install it now, run `fix --netaddr`.", best.Version, place)
		finding.Status = report.Warn
		finding.Remedy = unpack
	default:
		offer = words.Sprintf("`fix --netaddr` unpacks %s from %s.", best.Version, place)
		finding.Remedy = unpack
	}
	finding.Evidence = append(finding.Evidence, offer)
	return finding
}

// installPackage installs netaddr's OS package on this machine.
func installPackage(manager deps.Manager, found facts.Copy) report.Remedy {
	switch {
	case found.Member != "":
		remedy := report.Again(report.Here, report.Rerun{Verb: report.Fix, ThisMachine: true, Repairs: report.Repairs{Mount: true}})
		// fix ends in failure until the package is there.
		install := report.Command{Shell: sources.InstallCommand(manager, nil, []string{found.Package}), EvenAfterFailure: true}
		remedy.Commands = append(remedy.Commands, install)
		return remedy
	case manager == deps.Apt:
		return here("apt-get", "install", "-y", "--no-remove", found.Path)
	}
	return here(string(manager), "--disablerepo=*", "install", "-y", found.Path)
}

func offerDownload(finding report.Finding, controller facts.Controller, bundle *facts.Bundle, choice choose.Netaddr) report.Finding {
	version := netaddrForAnyPython
	if wanted := controller.Wanted; wanted != "" && choose.WhyNotOn(choice.Python, facts.Copy{Version: wanted}) == 0 {
		version = wanted
	}
	advice := words.Sprintf("The bundle has no usable netaddr. Download netaddr on a machine with internet access, put it in the bundle, and run `fix --netaddr`.")
	if bundle == nil {
		advice = words.Sprintf("No bundle was given. Download netaddr on a machine with internet access, and install it with the pip of Ansible's Python.")
	}
	finding.Evidence = append(finding.Evidence, advice)
	finding.Evidence = append(finding.Evidence, whyNoCopy(controller, bundle, choice)...)
	finding.Remedy = report.Shell(report.Connected, words.Command("pip", "download", "--no-deps", "netaddr=="+version))
	return finding
}

// whyNoCopy has a line for each copy that cannot be used, and for each place that was not searched.
func whyNoCopy(controller facts.Controller, bundle *facts.Bundle, choice choose.Netaddr) []string {
	var lines []string
	for _, rejected := range choice.Rejected {
		place := filepath.Join(inBundle(bundle, rejected.Copy.Path), rejected.Copy.Member)
		lines = append(lines, words.Sprintf("Not usable: %s: %s.", place, whyUnfit(rejected, choice.Python)))
	}
	for _, place := range controller.Search.Unsearched {
		lines = append(lines, words.Sprintf("Not searched: %s", inBundle(bundle, place)))
	}
	return lines
}

func whyUnfit(rejected choose.RejectedCopy, python facts.Python) string {
	switch rejected.Why {
	case choose.ForOtherSystem:
		return words.Sprintf("it is a package for another system")
	case choose.ForOtherPython:
		return words.Sprintf("it is for another Python")
	case choose.PythonTooOld:
		major, minor := choose.OldestPython(rejected.Copy)
		return words.Sprintf("it needs Python %d.%d or later", major, minor)
	case choose.LacksImportlibResources:
		return words.Sprintf("on Python %s it needs importlib_resources, which is missing", python.Series())
	case choose.AlreadyThere:
		return words.Sprintf("it is the version that is already installed")
	}
	return rejected.Copy.Error
}

func inBundle(bundle *facts.Bundle, path string) string {
	return strings.TrimPrefix(path, bundle.Path+"/")
}
