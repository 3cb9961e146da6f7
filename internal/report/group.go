package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// nodeGroup is the nodes that have the same system, image and problems. The first stands for all.
type nodeGroup struct {
	Node
	Names    []string
	Findings []Finding
}

func (r *Report) nodeGroups() []*nodeGroup {
	byNode := r.findingsByNode()
	var groups []*nodeGroup
	byResult := map[string]*nodeGroup{}
	for _, node := range r.Nodes {
		result := fmt.Sprintf("%q %q", node.System(), node.Image)
		for _, finding := range byNode[node.Name] {
			result += finding.gist()
		}
		if byResult[result] == nil {
			byResult[result] = &nodeGroup{Node: node, Findings: byNode[node.Name]}
			groups = append(groups, byResult[result])
		}
		byResult[result].Names = append(byResult[result].Names, node.Name)
	}
	return groups
}

// gist is equal for findings that a reader would call the same. The figures in a pass do not matter.
func (f Finding) gist() string {
	if f.quiet() {
		return fmt.Sprintf(" %s %s %t", f.ID, f.Status, f.NotMade)
	}
	return fmt.Sprintf(" %s %s %q %q %t", f.ID, f.Status, f.Subject, f.Summary, f.Ignored)
}

// problem is one warning, failure or unknown, with every node that has it.
// Its Evidence is that of all those nodes, each line once; a line that only some have starts with their names.
type problem struct {
	Finding
	Names []string
}

// problems writes the names before a line of evidence with list.
func (r *Report) problems(list func([]string) string) []problem {
	var order []string
	same := map[string][]Finding{}
	for _, finding := range r.Findings {
		if finding.quiet() {
			continue
		}
		gist := finding.gist()
		if same[gist] == nil {
			order = append(order, gist)
		}
		same[gist] = append(same[gist], finding)
	}
	problems := make([]problem, len(order))
	for i, gist := range order {
		problems[i] = merge(same[gist], list)
	}
	return problems
}

func merge(findings []Finding, list func([]string) string) problem {
	merged := problem{Finding: findings[0]}
	merged.Evidence = nil
	nodesWith := map[string][]string{}
	for _, finding := range findings {
		if finding.Node != "" {
			merged.Names = append(merged.Names, finding.Node)
		}
		for _, line := range finding.Evidence {
			if nodesWith[line] == nil {
				merged.Evidence = append(merged.Evidence, line)
			}
			nodesWith[line] = append(nodesWith[line], finding.Node)
		}
	}
	for i, line := range merged.Evidence {
		if len(nodesWith[line]) < len(merged.Names) {
			merged.Evidence[i] = list(nodesWith[line]) + ": " + line
		}
	}
	return merged
}

// hostList writes names in their order, with runs of numbers folded: "db, worker[01-40,42]".
func hostList(names []string) string {
	type pattern struct{ prefix, suffix string }
	var order []pattern
	numbers := map[pattern][]string{}
	for _, name := range names {
		end := strings.LastIndexAny(name, digits) + 1
		start := len(strings.TrimRight(name[:end], digits))
		key := pattern{name[:start], name[end:]}
		if end == 0 {
			key = pattern{name, "\x00"} // never the pattern of a numbered name
		}
		if numbers[key] == nil {
			order = append(order, key)
		}
		numbers[key] = append(numbers[key], name[start:end])
	}
	parts := make([]string, len(order))
	for i, key := range order {
		parts[i] = key.prefix + numberList(numbers[key]) + strings.TrimSuffix(key.suffix, "\x00")
	}
	return strings.Join(parts, ", ")
}

// shortHostList gives up names that do not fold into a few words.
func shortHostList(names []string) string {
	const longest = 40
	if list := hostList(names); len(list) <= longest || len(names) <= 2 {
		return list
	}
	return words.Sprintf("%s and %d more", names[0], len(names)-1)
}

const digits = "0123456789"

func numberList(numbers []string) string {
	if len(numbers) == 1 {
		return numbers[0]
	}
	var runs []string
	for first := 0; first < len(numbers); {
		last := first
		for last+1 < len(numbers) && follows(numbers[last], numbers[last+1]) {
			last++
		}
		run := numbers[first]
		if last > first {
			run += "-" + numbers[last]
		}
		runs = append(runs, run)
		first = last + 1
	}
	return "[" + strings.Join(runs, ",") + "]"
}

// follows is true for 09 and 10 and for 9 and 10, but not for 1 and 02.
func follows(a, b string) bool {
	number, err := strconv.Atoi(a)
	return err == nil && fmt.Sprintf("%0*d", len(a), number+1) == b
}
