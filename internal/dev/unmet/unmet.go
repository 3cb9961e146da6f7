// Package unmet checks nodes against a plan's demands, for the tests of the installers.
package unmet

import (
	"strings"

	"github.com/gapready/gapready/internal/check"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// Connections returns "NODE>ADDRESS" of each connection that the plan has a node test, with spaces between them.
func Connections(plan *installer.Plan, nodes ...*facts.Node) string {
	var all []string
	for _, node := range nodes {
		for _, connection := range plan.ConnectionsOf(node) {
			all = append(all, node.Name+">"+connection.Address())
		}
	}
	return strings.Join(all, " ")
}

// Demands returns "NODE STATUS SUBJECT" of each finding but a pass, with commas between them, and all their evidence.
func Demands(plan *installer.Plan, nodes ...*facts.Node) (found, evidence string) {
	var all []string
	for _, node := range nodes {
		install := &choose.Install{Manifest: &manifests.Manifest{}, Node: node, Planned: plan.On(node)}
		for _, finding := range check.Prerequisites(install, installer.Plan{}, nil) {
			if finding.Status != report.Pass {
				all = append(all, node.Name+" "+string(finding.Status)+" "+finding.Subject)
				evidence += strings.Join(finding.Evidence, "\n")
			}
		}
	}
	return strings.Join(all, ", "), evidence
}
