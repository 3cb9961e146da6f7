// Package check judges facts against a manifest. It is pure: it reads no file and runs no program,
// so the same facts give the same findings on any machine.
package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// Judge returns the report, without its verdicts. Each finding carries the changes that repair it.
func Judge(in *Input) *report.Report {
	r := &report.Report{Profile: in.Manifest.Name, Fix: in.fixCommand()}
	nodes := slices.SortedFunc(slices.Values(in.Nodes), func(a, b *facts.Node) int { return compareNames(a.Name, b.Name) })
	var choices map[*facts.Node]*choice
	if in.Bundle != nil {
		r.Bundle, r.Findings = in.bundleListing(), in.layoutFindings()
		choices = in.chooseImages(nodes)
	}
	for _, node := range nodes {
		summary, findings := in.judgeNode(node, choices[node])
		for i := range findings {
			findings[i].Node = node.Name
		}
		r.Nodes, r.Findings = append(r.Nodes, summary), append(r.Findings, findings...)
	}
	r.Findings = slices.Concat(r.Findings, in.oneForAllFindings(r.Nodes), in.Remarks, in.controllerFindings())
	return r
}

// judgeNode takes a nil choice when there is no bundle.
func (in *Input) judgeNode(node *facts.Node, chosen *choice) (report.Node, []report.Finding) {
	summary := report.Node{Name: node.Name, OS: node.OS}
	if node.Unreachable != "" {
		return summary, []report.Finding{{
			ID: report.NodeReachable, Status: report.Unknown,
			Summary: "Ansible got no facts, so nothing is known.", Evidence: []string{node.Unreachable},
		}}
	}
	t := target{Input: in, node: node}
	findings := []report.Finding{t.releaseFinding()}
	if in.ByAnsible {
		findings = append(findings, report.Finding{ID: report.NodeReachable, Status: report.Pass, Summary: "Ansible gathered its facts."})
	}
	if chosen != nil {
		t.image = chosen.image
		summary.Image.Wanted = chosen.wanted
		if t.image != nil {
			summary.Image.Chosen = t.image.Name
		}
		var packages report.Finding
		summary.Packages, packages = t.packagesFinding()
		chosen.offerBetter(&packages)
		findings = slices.Concat(findings, []report.Finding{chosen.finding, packages}, t.recommendedFindings(), t.integrityFindings(chosen.broken))
	}
	return summary, append(findings, t.systemFindings()...)
}

func (t target) releaseFinding() report.Finding {
	system := report.Node{OS: t.node.OS}.System()
	finding := report.Finding{ID: report.OSRelease, Status: report.Pass, Summary: system}
	switch {
	case t.node.OSError != "":
		finding.Status, finding.Summary = report.Unknown, "Cannot tell the system: "+t.node.OSError
	case !t.node.OS.Supported:
		finding.Status = report.Unknown
		finding.Summary = system + " is unsupported: gapready does not know which packages suit it, and does not guess."
	}
	return finding
}

// oneForAllFindings cannot fail outright, because that the installer serves one image is only inferred.
func (in *Input) oneForAllFindings(nodes []report.Node) []report.Finding {
	var images []string
	users := map[string][]string{}
	for _, node := range nodes {
		if image := node.Image.Chosen; image != "" {
			if users[image] == nil {
				images = append(images, image)
			}
			users[image] = append(users[image], node.Name)
		}
	}
	if !in.Manifest.Images.OneForAll || len(images) < 2 {
		return nil
	}
	finding := report.Finding{
		ID: report.ImageName, Status: report.Unknown, Subject: "one-for-all",
		Summary: "These nodes need different images, but " + in.Manifest.Title +
			" probably serves the controller's one image to all. Bring them to one release, or install them apart.",
	}
	for _, image := range images {
		finding.Evidence = append(finding.Evidence, image+": "+words.List(users[image], 3))
	}
	return []report.Finding{finding}
}

// compareNames puts node2 before node10.
func compareNames(a, b string) int {
	stem := func(name string) string {
		if digit := strings.IndexAny(name, "0123456789"); digit >= 0 {
			return name[:digit]
		}
		return name
	}
	return cmp.Or(strings.Compare(stem(a), stem(b)), identity.Compare(a, b), strings.Compare(a, b))
}
