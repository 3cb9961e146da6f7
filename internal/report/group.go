package report

import (
	"fmt"
	"strconv"
	"strings"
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
			result += fmt.Sprint(finding.ID, finding.Status)
			if finding.isWorthTelling() {
				result += finding.cause()
			}
		}
		if byResult[result] == nil {
			byResult[result] = &nodeGroup{Node: node, Findings: byNode[node.Name]}
			groups = append(groups, byResult[result])
		}
		byResult[result].Names = append(byResult[result].Names, node.Name)
	}
	return groups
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

// follows reports whether b is the number after a: true for 09 and 10 and for 9 and 10, but not for 1 and 02.
func follows(a, b string) bool {
	number, err := strconv.Atoi(a)
	return err == nil && fmt.Sprintf("%0*d", len(a), number+1) == b
}
