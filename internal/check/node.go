package check

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// NodeReachable says whether a node of an inventory gave its facts. It has no finding for any other node.
func NodeReachable(node *facts.Node) []report.Finding {
	switch {
	case node.LoginRefused:
		finding := fail(words.Sprintf("The installer cannot log in to this node and become root. Nothing else was checked there."))
		finding.Evidence = []string{node.Unreachable}
		return withID(report.NodeReachable, finding)
	case node.Unreachable != "":
		finding := unknown(words.Sprintf("The node could not be read, so it was not checked."))
		finding.Evidence = []string{node.Unreachable}
		if node.UnknownHostKey {
			finding.Remedy = report.Again(report.Here, report.Rerun{Verb: report.Check, AcceptNewHosts: true})
		}
		return withID(report.NodeReachable, finding)
	case node.FromInventory:
		return withID(report.NodeReachable, pass(words.Sprintf("The node was read.")))
	}
	return nil
}

// InventoryNotes says what the visit to the nodes showed about the inventory and its settings.
func InventoryNotes(manifest *manifests.Manifest, notes []facts.Note) []report.Finding {
	var findings []report.Finding
	for _, note := range notes {
		finding := report.Finding{ID: report.NodeReachable, Status: report.Warn, Subject: note.File, Summary: note.Text}
		switch note.Effect {
		case facts.StopsAnsible:
			finding.Status = failIf(manifest.Python.Ansible == "used")
		case facts.StopsAnsibleOnPython2:
			finding.Status = failIf(manifest.Python.Ansible == "used" && manifest.Python.Major == 2)
		case facts.MayHideNode:
			finding.Status = report.Unknown
			finding.Remedy = report.Accept(report.NodeReachable, note.File)
		}
		findings = append(findings, finding)
	}
	return findings
}

// OSRelease says whether the node's system is known.
func OSRelease(node *facts.Node) report.Finding {
	finding := pass(systemName(node))
	switch {
	case node.OSError != "":
		finding = unknown(words.Sprintf("Cannot identify the operating system: %s", node.OSError))
	case !node.OS.Supported && node.OS.Family != "":
		finding = warn(words.Sprintf("gapready does not know %s. The node is checked only against an ISO with that name in its file name, or one given with --iso.", systemName(node)))
	case !node.OS.Supported:
		finding = unknown(words.Sprintf("%s is unsupported: it is not known to use yum, dnf or apt.", systemName(node)))
	}
	finding.ID = report.OSRelease
	return finding
}

// hasKnownManager matters because the manager's name starts suggested commands, so a facts file may not make one up.
func hasKnownManager(node *facts.Node) bool {
	return slices.Contains([]deps.Manager{deps.Yum, deps.Dnf, deps.Apt}, node.System.Manager)
}

// systemNotGathered returns a finding for each check that cannot run because the package manager was not read.
func systemNotGathered(node *facts.Node) []report.Finding {
	finding := unknown(words.Sprintf("This node's facts are incomplete. Gather them again."))
	if node.OS.Family == "" {
		finding = skip(words.Sprintf("The system is not known to use yum, dnf or apt."))
	}
	var findings []report.Finding
	for _, id := range []report.ID{report.Mount, report.RepoSources, report.Leftovers, report.PackageManager} {
		findings = append(findings, withID(id, finding)...)
	}
	return findings
}
