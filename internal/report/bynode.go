package report

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
)

// NodeLines is what there is to say of one node, or of several alike.
type NodeLines struct {
	// Nodes is a name, or a list of them such as node[1-3].
	Nodes string
	Lines []string
}

// GroupAlike joins the nodes that have the same lines, and leaves out those with none.
func GroupAlike(each []NodeLines) []NodeLines {
	var groups []NodeLines
	var names [][]string
	for _, node := range each {
		if len(node.Lines) == 0 {
			continue
		}
		i := slices.IndexFunc(groups, func(group NodeLines) bool { return slices.Equal(group.Lines, node.Lines) })
		if i < 0 {
			i = len(groups)
			groups = append(groups, node)
			names = append(names, nil)
		}
		names[i] = append(names[i], node.Nodes)
	}
	for i := range groups {
		groups[i].Nodes = hostList(names[i])
	}
	return groups
}

// changeLines returns the lines for this machine's changes, and those for the other nodes', grouped.
func (r *Report) changeLines() (here []string, elsewhere []NodeLines) {
	byNode := map[string][]string{}
	for _, c := range r.Changes {
		byNode[c.Node] = append(byNode[c.Node], words.Pad(OutcomeWord(c.State), len("planned"))+"  "+c.Detail)
	}
	for _, node := range r.Nodes {
		if node.Name != "" {
			elsewhere = append(elsewhere, NodeLines{node.Name, byNode[node.Name]})
		}
	}
	return byNode[""], GroupAlike(elsewhere)
}
