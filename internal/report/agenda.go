package report

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
)

// agenda groups commands by where they are to be run. The zero value is empty.
type agenda struct {
	errands []errand
	// nodes has those that each errand is for.
	nodes map[errand][]string
}

type errand struct {
	command string
	runOn   Machine
}

func (a *agenda) add(command string, runOn Machine, nodes ...string) {
	key := errand{command, runOn}
	known, listed := a.nodes[key]
	if !listed {
		a.errands = append(a.errands, key)
	}
	if a.nodes == nil {
		a.nodes = map[errand][]string{}
	}
	a.nodes[key] = append(known, nodes...)
}

// steps has the nodes first, since what is run here looks at them again.
func (a *agenda) steps() []step {
	var steps []step
	position := map[string]int{}
	for _, runOn := range []Machine{OnNode, Connected, Here} {
		for _, errand := range a.errands {
			if errand.runOn != runOn {
				continue
			}
			title := where(runOn, slices.Compact(a.nodes[errand]))
			if _, listed := position[title]; !listed {
				position[title] = len(steps)
				steps = append(steps, step{Title: title})
			}
			same := &steps[position[title]]
			same.Commands = append(same.Commands, errand.command)
		}
	}
	return steps
}

// where leads up to a command.
func where(runOn Machine, nodes []string) string {
	switch runOn {
	case OnNode:
		return words.Sprintf("On %s:", hostList(nodes))
	case Connected:
		return words.Sprintf("On a connected machine:")
	}
	return words.Sprintf("On this machine:")
}

// fixList folds the fix commands that differ only in their repairs. The zero value is empty.
type fixList struct {
	all      []machineFix
	position map[machineFix]int
}

type machineFix struct {
	Rerun
	runOn Machine
	node  string
}

func (l *fixList) add(rerun Rerun, runOn Machine, node string) {
	key := machineFix{Rerun: rerun, runOn: runOn}
	key.Repairs = Repairs{}
	if runOn == OnNode {
		key.node = node
	}
	if l.position == nil {
		l.position = map[machineFix]int{}
	}
	if _, listed := l.position[key]; !listed {
		l.position[key] = len(l.all)
		l.all = append(l.all, key)
	}
	fix := &l.all[l.position[key]]
	fix.Repairs = fix.Repairs.With(rerun.Repairs)
}
