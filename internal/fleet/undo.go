package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/facts"
)

// UndoOptions are the choices for Undo.
type UndoOptions struct {
	// StateDir is the controller's journal.
	StateDir string
	DryRun   bool
	// Leave names paths on the nodes that stay as they are.
	Leave []string
}

// Undoing is a run that Undo took up.
type Undoing struct {
	Command string
	Time    time.Time
	// File is the controller's note of the run.
	File string
	// Nodes are sorted by name.
	Nodes []Undone
	// Left are the nodes of the run that --limit left out.
	Left []string
}

// Undone is what one node took back.
type Undone struct {
	Host string
	NodeUndoing
	// Err is why the run may still be in effect there.
	Err error
}

// NodeUndoing is what `gapready undo` prints for the controller.
type NodeUndoing struct {
	// Recorded is whether the node's journal has the run, undone or not.
	Recorded bool `json:"recorded"`
	// Steps are in the order of undoing, and there are none if the run was undone already.
	Steps []UndoStep `json:"steps"`
	// Edited are the paths that were changed after the run, for which undo refused.
	Edited []string `json:"edited"`
}

// UndoStep is a change that is taken back. Its State is still plan.Applied if it was skipped.
type UndoStep struct {
	State  plan.Outcome `json:"state"`
	Detail string       `json:"detail"`
	Note   string       `json:"note"`
}

// The reasons why a node of a run cannot be asked to undo it.
const (
	errNotRecorded    = words.Error("its journal no longer has the run, or the name now leads to another machine")
	errNotInInventory = words.Error("it is no longer in the inventory")
)

// Undo takes back, on each node, the newest run of Fix with this inventory. It returns nil if there is none.
// A run stays the newest until each of its nodes is done, unless --limit leaves out all that are not.
func Undo(ctx context.Context, request Request, options UndoOptions) (*Undoing, error) {
	dir := recordsDir(options.StateDir)
	if files, err := recordFiles(dir); err != nil || len(files) == 0 {
		return nil, err
	}
	if !options.DryRun {
		lock, err := change.Open(dir)
		if err != nil {
			return nil, err
		}
		defer lock.Close()
	}
	runs, err := loadRecords(dir)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if run.Inventory != inventoryKey(request.Inventory) {
			continue
		}
		undoing, err := request.undo(ctx, run, options)
		if len(undoing.Nodes) > 0 {
			return undoing, err
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// Inventories returns those with which a run is still in effect, newest first.
func Inventories(stateDir string) []string {
	runs, _ := loadRecords(recordsDir(stateDir)) // Undo tells what cannot be read
	var inventories []string
	for _, run := range runs {
		inventories = lists.AppendNew(inventories, run.Inventory)
	}
	return inventories
}

func (r Request) undo(ctx context.Context, run *record, options UndoOptions) (*Undoing, error) {
	r.Bundle = run.Bundle
	r.JumpHost = run.JumpHost
	r.Become = r.Become || run.Become
	hosts := slices.Sorted(maps.Keys(run.Nodes))
	undoing := &Undoing{Command: run.Command, Time: run.Time, File: run.path}
	_, err := r.visit(ctx, job{
		arguments: options.arguments(run.ID),
		hosts:     hosts,
		needsRoot: true,
		take: func(host string, answer answer, err error) {
			node := Undone{Host: host, Err: err}
			if err == nil {
				node.NodeUndoing, node.Err = answer.undoing(run.Nodes[host])
			}
			undoing.Nodes = append(undoing.Nodes, node)
		},
	})
	if err == nil {
		undoing.addUnvisited(hosts, r.Limit != "")
	}
	slices.SortFunc(undoing.Nodes, func(a, b Undone) int { return facts.CompareNames(a.Host, b.Host) })
	if options.DryRun {
		return undoing, err
	}
	for _, node := range undoing.Nodes {
		if node.Err == nil {
			delete(run.Nodes, node.Host)
		}
	}
	return undoing, errors.Join(err, run.save())
}

func (o UndoOptions) arguments(id string) []string {
	arguments := []string{"undo", "--" + RunFlag + "=" + id}
	if o.DryRun {
		arguments = append(arguments, "--dry-run")
	}
	for _, path := range o.Leave {
		arguments = append(arguments, "--leave", path)
	}
	return arguments
}

// addUnvisited accounts for the hosts of the run that were not selected.
func (u *Undoing) addUnvisited(hosts []string, limited bool) {
	for _, host := range hosts {
		switch {
		case slices.ContainsFunc(u.Nodes, func(node Undone) bool { return node.Host == host }):
		case limited:
			u.Left = append(u.Left, host)
		default:
			u.Nodes = append(u.Nodes, Undone{Host: host, Err: errNotInInventory})
		}
	}
}

// undoing reads the answer to `gapready undo`.
func (a answer) undoing(state nodeState) (NodeUndoing, error) {
	var undoing NodeUndoing
	err := json.Unmarshal([]byte(a.stdout), &undoing)
	switch {
	case err != nil || a.status != exitOK:
		return undoing, a.complaint()
	case state == stateChanged && !undoing.Recorded:
		return undoing, errNotRecorded
	}
	return undoing, nil
}
