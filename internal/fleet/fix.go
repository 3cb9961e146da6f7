package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// RunFlag is the flag of fix and undo by which a node is told which of the controller's runs is meant.
const RunFlag = "fleet-run"

// maxComplaint has room for every refusal of one node.
const maxComplaint = 4000

// Repair is a fix for each node to run by itself.
type Repair struct {
	// ID names the run in the nodes' journals.
	ID string
	// Flags are those of `gapready fix` that ask for the repairs.
	Flags  []string
	DryRun bool
	// Hosts has the nodes to repair, each with the flags that it gets besides.
	Hosts map[string][]string
	// Moves are the source lists and folders that --clean makes on a node that lacks them.
	Moves []manifests.Moved
	// Command is what the controller's record shows for the run.
	Command string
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

// errNoAnswer is the outcome on a node that was not heard of before the run stopped.
const errNoAnswer = words.Error("the run stopped before this node answered")

// Fix runs `gapready fix` on each node, and returns what they did, by name. The failure of one stops no other.
// The run is recorded before any node hears of it, so that Undo finds it however this ends.
func (f *Fleet) Fix(ctx context.Context, repair Repair, progress Progress) ([]Repaired, error) {
	if len(repair.Hosts) == 0 {
		return nil, nil
	}
	if repair.DryRun {
		return f.repair(ctx, repair, progress)
	}
	lock, err := change.Open(recordsDir(f.request.StateDir))
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	run, err := f.startRecord(repair)
	if err != nil {
		return nil, err
	}
	nodes, err := f.repair(ctx, repair, progress)
	for _, node := range nodes {
		switch {
		case node.Changed():
			run.Nodes[node.Host] = stateChanged
		case node.Untouched:
			delete(run.Nodes, node.Host)
		}
	}
	return nodes, errors.Join(err, run.save())
}

func (f *Fleet) startRecord(repair Repair) (*Run, error) {
	r := f.request
	path, err := nextRecordFile(recordsDir(r.StateDir))
	if err != nil {
		return nil, err
	}
	last, err := change.LastNumber(r.StateDir)
	if err != nil {
		return nil, err
	}
	_, direct := f.runner.(*sshRunner)
	run := &Run{
		Schema: recordSchema, ID: repair.ID, Command: repair.Command, Time: time.Now().UTC().Truncate(time.Second), After: &last,
		Inventory: inventoryKey(r.Inventory), Dir: r.Dir, Bundle: r.Bundle, JumpHost: r.JumpHost, Become: r.Become, Direct: direct,
		ExtraVars: r.ExtraVars, VaultPasswordFile: r.VaultPasswordFile,
		Nodes: map[string]nodeState{}, path: path,
	}
	for host := range repair.Hosts {
		run.Nodes[host] = stateSent
	}
	return run, run.save()
}

// repair has an outcome for every host, also when it is stopped.
func (f *Fleet) repair(ctx context.Context, repair Repair, progress Progress) ([]Repaired, error) {
	profile, err := f.request.profile(repair.Moves)
	if err != nil {
		return nil, err
	}
	arguments := []string{"fix", "--node-only", "--deep=false", "--probe=false", "--format=json", "--profile", profileOnNode, "--" + RunFlag + "=" + repair.ID}
	if repair.DryRun {
		arguments = append(arguments, "--dry-run")
	}
	own, outcomes := map[string]share{}, map[string]Repaired{}
	for host, flags := range repair.Hosts {
		own[host] = share{arguments: flags}
		outcomes[host] = Repaired{Host: host, Err: errNoAnswer}
	}
	_, err = f.runner.visit(ctx, job{
		arguments: append(arguments, repair.Flags...), input: profile, own: own, needsRoot: true, progress: progress,
		take: func(host string, answer answer, err error) {
			node := Repaired{Host: host, Err: err}
			if err == nil {
				node.Changes, node.Err = answer.changes()
			}
			reportedNone := node.Changes != nil && len(node.Changes) == 0
			_, notSent := errors.AsType[notSentError](err)
			node.Untouched = reportedNone || notSent || errors.Is(err, errNeedsRoot)
			outcomes[host] = node
		},
	})
	return slices.SortedFunc(maps.Values(outcomes), func(a, b Repaired) int { return facts.CompareNames(a.Host, b.Host) }), err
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

// Changed reports whether the node said that it made a change.
func (r Repaired) Changed() bool {
	return slices.ContainsFunc(r.Changes, func(c report.Change) bool { return c.State == plan.Applied })
}
