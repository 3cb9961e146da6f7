package check

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// OtherNodes says which hosts of the install this run did not check.
func OtherNodes(survey facts.Survey) []report.Finding {
	if survey.Limited {
		reason := words.Sprintf("--limit may have left out hosts of the inventory.")
		return []report.Finding{report.NotChecked(report.OtherNodes, reason, report.Again(report.Here, report.Rerun{Verb: report.Check, AllHosts: true}))}
	}
	if survey.Bundle == nil {
		return nil
	}
	userNamedOne := slices.ContainsFunc(survey.Nodes, func(node *facts.Node) bool { return node.FromInventory })
	var findings []report.Finding
	for _, inventory := range survey.Bundle.Inventories {
		if userNamedOne && !inventory.InUse {
			continue
		}
		name := inBundle(survey.Bundle, inventory.Path)
		var reason string
		switch others := hostsLeftOut(inventory, survey.Nodes); {
		case inventory.Error != "":
			reason = words.Sprintf("%s cannot be read, so the nodes that it lists were not checked: %s.", name, inventory.Error)
		case len(others) > 0:
			reason = words.Sprintf("%s also lists %s, which this run did not check.", name, words.List(others, len(others)))
		default:
			continue
		}
		visit := report.Again(report.Here, report.Rerun{Verb: report.Check, Inventory: inventory.Path, AllHosts: true})
		findings = append(findings, report.NotChecked(report.OtherNodes, reason, visit))
	}
	return findings
}

func hostsLeftOut(inventory facts.Inventory, nodes []*facts.Node) []string {
	checked := map[string]bool{}
	thisMachine := false
	for _, node := range nodes {
		shortName, _, _ := strings.Cut(node.Name, ".")
		checked[node.Name] = true
		checked[shortName] = true
		thisMachine = thisMachine || node.IsThisMachine()
	}
	// An inventory of this machine alone is a sample, unless this machine is the node.
	if !slices.ContainsFunc(inventory.Hosts, func(host facts.InventoryHost) bool { return !host.Local }) {
		return nil
	}
	var others []string
	for _, host := range inventory.Hosts {
		isNamed := checked[host.Name] || checked[host.Address]
		isHere := host.Local && thisMachine
		if !isNamed && !isHere {
			others = append(others, host.Name)
		}
	}
	return others
}

// packagesWithoutBundle is the packages finding of a run that has no bundle.
func packagesWithoutBundle(node *facts.Node) report.Finding {
	if node.Remote {
		reason := words.Sprintf("No bundle was named, so the packages were not checked. Run the command in the bundle's folder.")
		return report.NotChecked(report.Packages, reason, report.Again(report.Here, report.Rerun{Verb: report.Check, Bundle: "."}))
	}
	reason := words.Sprintf("No bundle was named, so the packages were not checked. If this node has the bundle, add its folder to the command. Otherwise copy this node's facts to the machine that has the bundle, and run `gapready check BUNDLE --facts %s` there.",
		words.Quote(factsFileName(node)))
	return report.NotChecked(report.Packages, reason, gatherAgain(node))
}

// noPackagesNamed is the packages finding when neither the installer nor the user names any.
func noPackagesNamed(bundle *facts.Bundle) report.Finding {
	if bundle.Implied && !bundle.Recognised {
		reason := words.Sprintf("No installer was recognised in the current folder, so the packages were not checked. Give the bundle's path, or name the packages with --package. On a node without the bundle, use this command:")
		nodeOnly := report.Remedy{RunOn: report.Here, Commands: []report.Command{{Args: []string{"check", "--node-only"}}}}
		return report.NotChecked(report.Packages, reason, nodeOnly)
	}
	return report.NotChecked(report.Packages, words.Sprintf("There are no packages to install. To check some, name them with --package."), report.Again(report.Here, report.Rerun{Verb: report.Check, Packages: "NAME"}))
}

// mountsOfATree reports the mounts of a node that was not running as not checked.
func mountsOfATree() report.Finding {
	reason := words.Sprintf("The node was not running, so its mounts and its kernel were not checked. Start the node, and check again.")
	finding := report.NotChecked(report.Mount, reason, report.Remedy{})
	finding.NotCovered = words.Sprintf("what only a running node shows")
	return finding
}

// gatherAgain makes a facts file on the node.
func gatherAgain(node *facts.Node) report.Remedy {
	return report.Again(report.OnNode, report.Rerun{Verb: report.Facts, Output: factsFileName(node)})
}

// factsFileName lies in the current folder, whatever the node calls itself.
func factsFileName(node *facts.Node) string {
	return strings.TrimLeft(strings.ReplaceAll(node.Name, "/", "-"), "-") + ".json"
}
