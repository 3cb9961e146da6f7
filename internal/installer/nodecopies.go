package installer

import (
	"slices"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/need"
)

// NodeCopy is where the installer will save a file on one node. If the file is there already, with that checksum, it is not downloaded.
type NodeCopy struct {
	// At is that of the file's need.
	At, Node, Path, Checksum string
}

// Question names the search for the copy among a node's answers.
func (c NodeCopy) Question() string { return "find " + c.Path + " with " + c.Checksum }

func (c NodeCopy) isOf(gap need.Gap) bool { return c.At == gap.At && c.Checksum == gap.Checksum }

// CopiesToFind returns the copies that would make up for a file that no other place is known to have.
func (p *Plan) CopiesToFind(gaps []need.Gap) []NodeCopy {
	return slices.DeleteFunc(slices.Clone(p.Downloads.Copies), func(nodeCopy NodeCopy) bool {
		return !slices.ContainsFunc(gaps, func(gap need.Gap) bool {
			return nodeCopy.isOf(gap) && (gap.State == need.Missing || gap.Cause == need.Unreadable)
		})
	})
}

// CountCopies marks as present each file of which every node that uses it has a copy.
func (p *Plan) CountCopies(gaps []need.Gap, nodes []*facts.Node) {
	answers := map[string]facts.ServerAnswers{}
	for _, node := range nodes {
		answers[node.Name] = node.Servers
	}
	for i, gap := range gaps {
		if len(gap.Nodes) > 0 && !slices.ContainsFunc(gap.Nodes, func(node string) bool { return !p.hasCopy(node, gap, answers[node]) }) {
			gaps[i] = gap.Found()
			gaps[i].OnNodes = true
		}
	}
}

// hasCopy reports whether the installer looks for a file on a node, and finds it wherever it looks.
func (p *Plan) hasCopy(node string, gap need.Gap, answers facts.ServerAnswers) (found bool) {
	for _, nodeCopy := range p.Downloads.Copies {
		if nodeCopy.Node != node || !nodeCopy.isOf(gap) {
			continue
		}
		if answer, _ := answers.To(nodeCopy.Question()); answer.Outcome != facts.Accepted {
			return false
		}
		found = true
	}
	return found
}
