package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
)

// overviewRow says how some nodes, or one other part of the site, came out.
type overviewRow struct {
	Names []string
	// Status is that of the first problem, and Text lists all of them by their numbers.
	Status Status
	Text   string
}

// overview has a row for the nodes that came out alike, and one each for the bundle, the registry and the controller.
func (r *Report) overview(problems []*problem) (rows []overviewRow) {
	onNode := map[string][]*problem{}
	onPart := map[string][]*problem{}
	for _, p := range problems {
		for _, name := range p.Names {
			onNode[name] = append(onNode[name], p)
		}
		if len(p.Names) == 0 {
			onPart[partOf(p.ID)] = append(onPart[partOf(p.ID)], p)
		}
	}
	byNode := r.findingsByNode()
	position := map[string]int{}
	for _, node := range r.Nodes {
		row := newRow(onNode[node.Name], packageNote(node, byNode[node.Name], len(r.Nodes) == 1))
		if _, listed := position[row.Text]; !listed {
			position[row.Text] = len(rows)
			rows = append(rows, row)
		}
		rows[position[row.Text]].Names = append(rows[position[row.Text]].Names, node.Name)
	}
	var parts []string
	for _, finding := range slices.Concat(byNode[""], r.otherNodes) {
		if part := partOf(finding.ID); onPart[part] != nil || finding.Status == Pass && finding.ID != Journal {
			parts = lists.AppendNew(parts, part)
		}
	}
	for _, part := range parts {
		row := newRow(onPart[part], "")
		if part == partOf(Binaries) && row.Status == Pass {
			row = newRow(nil, r.Stock)
		}
		row.Names = []string{part}
		rows = append(rows, row)
	}
	return rows
}

// partOf names what a check is about when it is about no node.
func partOf(id ID) string {
	switch {
	case id == Registry:
		return words.Sprintf("registry")
	case id == OtherNodes || id == NodeReachable:
		return words.Sprintf("inventory")
	case id == AnsiblePython || id == AnsibleNetaddr:
		return words.Sprintf("controller")
	case id == Journal:
		return words.Sprintf("this machine")
	case strings.HasPrefix(string(id), "cluster."):
		return words.Sprintf("cluster")
	}
	return words.Sprintf("bundle")
}

// packageNote is what the package manager will do, where that passed. Of many nodes it is told only if a package will be upgraded.
func packageNote(node Node, findings []Finding, isOnlyNode bool) string {
	i := slices.IndexFunc(findings, func(f Finding) bool { return f.ID == Packages && f.Status == Pass && f.Next == "" })
	if i < 0 || node.Packages == nil || !isOnlyNode && len(node.Packages.Upgrade) == 0 {
		return ""
	}
	return words.Sprintf("packages: %s", strings.TrimRight(findings[i].Summary, ".。"))
}

func newRow(problems []*problem, note string) overviewRow {
	row := overviewRow{Status: Pass}
	var labels, parts []string
	numbers := map[string][]string{}
	for _, p := range problems {
		if p.stage() == notes {
			continue
		}
		if labels == nil {
			row.Status = p.shownStatus()
		}
		label := words.Sprintf("%s: %s", checkNames[p.ID].String(), p.mark().Word)
		labels = lists.AppendNew(labels, label)
		numbers[label] = append(numbers[label], strconv.Itoa(p.Number))
	}
	for _, label := range labels {
		parts = append(parts, strings.Join(numbers[label], ", ")+". "+label)
	}
	if parts == nil {
		parts = []string{Pass.mark().Word}
	}
	row.Text = strings.Join(parts, "   ")
	if note != "" {
		row.Text = words.Sprintf("%s (%s)", row.Text, note)
	}
	return row
}

// subject says what was checked: "KubeKey v3.1.12, 5 nodes, Ubuntu 22.04.3 amd64".
func (r *Report) subject() string {
	if c := r.Cluster; c != nil {
		return strings.TrimSpace(words.Sprintf("cluster %s", c.Context) + " (" + c.Server + ") " + c.Version)
	}
	var parts, systems []string
	switch {
	case r.Bundle != nil && !r.Bundle.Recognised:
		parts = append(parts, words.Sprintf("no installer was recognised"))
	case r.Installer != "":
		parts = append(parts, r.Installer)
	}
	parts = append(parts, words.Plural(len(r.Nodes), "%d node", "%d nodes", len(r.Nodes)))
	for _, node := range r.Nodes {
		if node.OS.ID != "" {
			systems = lists.AppendNew(systems, node.System())
		}
	}
	return words.Commas(append(parts, systems...))
}
