package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// RunFlag is the flag of fix and undo by which a node is told which of the controller's runs is meant.
const RunFlag = "fleet-run"

// maxComplaint has room for every refusal of one node.
const maxComplaint = 4000

// Repair is a fix for each node to run by itself.
type Repair struct {
	// Flags are those of `gapready fix` that ask for the repairs.
	Flags  []string
	DryRun bool
	// Hosts are the nodes to repair.
	Hosts []string
	// OwnFlags follow Flags, by host.
	OwnFlags map[string][]string
	// StateDir is the controller's journal, in which the run is noted as Command.
	StateDir, Command string
}

// Repaired is what one node did.
type Repaired struct {
	Host    string
	Changes []report.Change
	// Err is why the node did not make all that was asked, or why that is not known.
	Err error
	// Untouched is set when the node is known to have begun no change.
	Untouched bool
}

// Fix runs `gapready fix` on each node, and returns what they did, by name. The failure of one stops no other.
// The run is noted before any node hears of it, so that Undo finds it however this ends.
func Fix(ctx context.Context, request Request, repair Repair) ([]Repaired, error) {
	if len(repair.Hosts) == 0 {
		return nil, nil
	}
	if repair.DryRun {
		return request.repair(ctx, repair, rand.Text())
	}
	dir := recordsDir(repair.StateDir)
	lock, err := change.Open(dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	run, err := request.startRecord(dir, repair)
	if err != nil {
		return nil, err
	}
	nodes, err := request.repair(ctx, repair, run.ID)
	for _, node := range nodes {
		switch {
		case node.hasApplied():
			run.Nodes[node.Host] = stateChanged
		case node.Untouched:
			delete(run.Nodes, node.Host)
		}
	}
	return nodes, errors.Join(err, run.save())
}

func (r Request) startRecord(dir string, repair Repair) (*record, error) {
	path, err := nextRecordFile(dir)
	if err != nil {
		return nil, err
	}
	run := &record{
		Schema: recordSchema, ID: rand.Text(), Command: repair.Command, Time: time.Now().UTC().Truncate(time.Second),
		Inventory: inventoryKey(r.Inventory), Bundle: r.Bundle, JumpHost: r.JumpHost, Become: r.Become,
		Nodes: map[string]nodeState{}, path: path,
	}
	for _, host := range repair.Hosts {
		run.Nodes[host] = stateSent
	}
	return run, run.save()
}

func (r Request) repair(ctx context.Context, repair Repair, id string) ([]Repaired, error) {
	arguments := []string{"fix", "--node-only", "--deep=false", "--probe=false", "--format=json", "--profile", profileOnNode, "--" + RunFlag + "=" + id}
	if repair.DryRun {
		arguments = append(arguments, "--dry-run")
	}
	var nodes []Repaired
	_, err := r.visit(ctx, job{
		arguments:    append(arguments, repair.Flags...),
		ownArguments: repair.OwnFlags,
		hosts:        repair.Hosts,
		needsRoot:    true,
		take: func(host string, answer answer, err error) {
			node := Repaired{Host: host, Err: err}
			if err == nil {
				node.Changes, node.Err = answer.changes()
			}
			reportedNone := node.Changes != nil && len(node.Changes) == 0
			node.Untouched = reportedNone || errors.Is(err, errNeedsRoot)
			nodes = append(nodes, node)
		},
	})
	slices.SortFunc(nodes, func(a, b Repaired) int { return facts.CompareNames(a.Host, b.Host) })
	return nodes, err
}

// changes reads the answer to `gapready fix`. With a report, the list is never nil.
func (a answer) changes() ([]report.Change, error) {
	var fixed struct {
		Findings []report.Finding
		Changes  []report.Change
	}
	err := json.Unmarshal([]byte(a.stdout), &fixed)
	if err != nil || fixed.Changes == nil {
		return nil, a.complaint()
	}
	if a.status == exitOK || a.status == exitNotReady || a.status == exitUnknown {
		return fixed.Changes, nil
	}
	causes := []error{a.complaint()}
	for _, finding := range fixed.Findings {
		// The rest shows when the node is read again, but not what it makes of a served repository.
		aboutRepository := finding.ID == report.BundleLayout || finding.ID == report.ImageIntegrity || finding.ID == report.ImageName
		if aboutRepository && finding.Open() {
			causes = append(causes, errors.New(words.Clip(finding.Summary, maxReason)))
		}
	}
	return fixed.Changes, errors.Join(causes...)
}

// complaint is the error that gapready printed on the node.
func (a answer) complaint() error {
	text := strings.TrimPrefix(strings.TrimSpace(a.stderr), "gapready: ")
	if text == "" {
		return silentFailure(a.status)
	}
	return errors.New(words.Clip(text, maxComplaint))
}

func (r Repaired) hasApplied() bool {
	return slices.ContainsFunc(r.Changes, func(c report.Change) bool { return c.State == plan.Applied })
}
