package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/facts"
)

// UndoOptions are the choices for Undo.
type UndoOptions struct {
	Progress Progress
	DryRun   bool
	// Leave names paths on the nodes that stay as they are.
	Leave []string
}

// Undoing is a run that Undo took up.
type Undoing struct {
	Command string
	Time    time.Time
	// File is the controller's record of the run.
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

// UndoStep is a change that is undone. Its State is still plan.Applied if it was skipped.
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

// Undo undoes a run on each of its nodes that the request selects. The caller holds LockRuns.
// The run's record stays until each of its nodes is done.
func Undo(ctx context.Context, request Request, run *Run, options UndoOptions) (*Undoing, error) {
	fleet, err := Open(ctx, run.reaching(request))
	if err != nil {
		return nil, err
	}
	defer fleet.Close()
	own := map[string]share{}
	for host := range run.Nodes {
		own[host] = share{}
	}
	undoing := &Undoing{Command: run.Command, Time: run.Time, File: run.path}
	_, err = fleet.runner.visit(ctx, job{
		arguments: options.arguments(run.ID), own: own, needsRoot: true, progress: options.Progress,
		take: func(host string, answer answer, err error) {
			node := Undone{Host: host, Err: err}
			if err == nil {
				node.NodeUndoing, node.Err = answer.undoing(run.Nodes[host])
			}
			undoing.Nodes = append(undoing.Nodes, node)
		},
	})
	if run.Inventory != inventoryKey(request.Inventory) {
		undoing.doubtUnlessRecorded()
	}
	if err == nil {
		undoing.addUnvisited(slices.Sorted(maps.Keys(own)), request.Limit != "")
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

// reaching completes a request, so that it reaches the nodes as the run did.
func (r *Run) reaching(request Request) Request {
	if _, err := os.Stat(r.Dir); err == nil && r.Inventory == inventoryKey(request.Inventory) {
		request.Dir = r.Dir
	}
	request.Bundle = r.Bundle
	if r.Inventory != inventoryKey(request.Inventory) {
		request.Bundle = r.movedBundle(inventoryKey(request.Inventory))
	}
	request.JumpHost = r.JumpHost
	request.Become = request.Become || r.Become
	request.Logins.Direct = request.Logins.Direct || r.Direct
	request.ExtraVars = r.ExtraVars
	request.VaultPasswordFile = r.VaultPasswordFile
	return request
}

// movedBundle returns where the bundle is now, if it moved together with its inventory. Nothing may be run from there either.
func (r *Run) movedBundle(inventory string) string {
	inside, wasInBundle := strings.CutPrefix(r.Inventory, r.Bundle+"/")
	if moved, found := strings.CutSuffix(inventory, "/"+inside); r.Bundle != "" && wasInBundle && found {
		return moved
	}
	return r.Bundle
}

// doubtUnlessRecorded fails every node unless one has the run in its journal. An inventory at another path than the run's may
// list other machines under the same names.
func (u *Undoing) doubtUnlessRecorded() {
	if slices.ContainsFunc(u.Nodes, func(node Undone) bool { return node.Recorded }) {
		return
	}
	for i := range u.Nodes {
		if u.Nodes[i].Err == nil {
			u.Nodes[i].Err = errNotRecorded
		}
	}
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
