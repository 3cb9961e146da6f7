// Package check checks facts and decisions. It is pure, so the same facts give the same findings on any machine.
//
// Each finding ID has one exported function, which takes only what it reads. A finding's remedy is data:
// check knows no flag, and plans no change.
package check

import (
	"slices"

	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// Input is everything that the checks depend on.
type Input struct {
	facts.Survey
	choose.Decisions
	Manifest *manifests.Manifest
	Plan     installer.Plan
	// Gaps has one for each of the plan's needs.
	Gaps []need.Gap
	// WhyUnverified is why the source that fix wrote checks no signatures. Only a repair reads enough to tell.
	WhyUnverified string
}

// Run returns the report, not yet finished.
func Run(in Input) *report.Report {
	r := &report.Report{Profile: in.Manifest.Name, NotCovered: slices.Clone(in.Plan.NotCovered)}
	if in.Bundle != nil {
		r.Bundle = listBundle(in.Bundle)
		r.Findings = BundleLayout(in.Bundle)
	}
	r.Findings = append(r.Findings, OwnJournal(in.Journal)...)
	r.Findings = append(r.Findings, checkInstaller(in)...)
	describeInstall(r, in)
	names := map[*choose.Choice]report.Finding{}
	for _, install := range in.Installs {
		if _, checked := names[install.Choice]; !checked && install.Choice != nil {
			names[install.Choice] = ImageName(in.Bundle, install)
		}
		r.Nodes = append(r.Nodes, summarise(install))
		if install.Node.Unreachable == "" {
			r.Findings = append(r.Findings, about(install.Node, NodeJournal(install.Node, in.Journal))...)
		}
		ofNode := afterUnpacking(in.Bundle, install, checkNode(in.Bundle, install, names[install.Choice], in.WhyUnverified))
		r.Findings = append(r.Findings, about(install.Node, slices.Concat(ofNode, Login(install), Prerequisites(install, in.Plan, in.Gaps)))...)
	}
	connections, notCovered := Connections(in.Plan, in.Nodes)
	r.NotCovered = append(r.NotCovered, notCovered...)
	r.Findings = slices.Concat(r.Findings, connections, OneImageForAll(in.Manifest, r.Nodes), InventoryNotes(in.Manifest, in.InventoryNotes), OtherNodes(in.Survey), ControllerKernel(in.Manifest, in.Controller), []report.Finding{
		AnsiblePython(in.Manifest, in.Controller, in.Bundle),
		AnsibleNetaddr(in.Manifest, in.Controller, in.Bundle, in.Netaddr),
	})
	return r
}

// checkNode runs every check of one node. imageName is the image.name finding, which all the nodes of one choice share.
func checkNode(bundle *facts.Bundle, install *choose.Install, imageName report.Finding, whyUnverified string) []report.Finding {
	node := install.Node
	findings := NodeReachable(node)
	if node.Unreachable != "" {
		return findings
	}
	findings = append(findings, OSRelease(node))
	findings = append(findings, Packages(bundle, install)...)
	if install.GetsNoPackages() {
		return findings
	}
	if bundle != nil {
		findings = slices.Concat(findings, []report.Finding{imageName}, ImageIntegrity(install))
	}
	if !hasKnownManager(node) {
		return append(findings, systemNotGathered(node)...)
	}
	findings = slices.Concat(findings, Mount(install, whyUnverified), RepoSources(install, whyUnverified), Leftovers(install), PackageManager(node.System))
	return withGapsInSettings(node, findings)
}

// about names the node in its findings. What is to be run on the node is to be run here, if the node is on this machine.
func about(node *facts.Node, findings []report.Finding) []report.Finding {
	for i := range findings {
		findings[i].Node = node.Name
		if remedy := &findings[i].Remedy; remedy.RunOn == report.OnNode && !node.Remote {
			remedy.RunOn = report.Here
		}
	}
	return findings
}

func summarise(install *choose.Install) report.Node {
	summary := report.Node{Name: install.Node.Name, OS: install.Node.OS}
	if install.Choice == nil {
		return summary
	}
	summary.Image.Wanted = install.Choice.Name
	if install.Image != nil {
		summary.Image.Chosen = install.Image.Name
	}
	if install.WantsPackages() {
		summary.Packages = report.NewTransaction(install.Prediction.Result, downloadCommand(install))
	}
	return summary
}
