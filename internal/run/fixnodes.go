package run

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/repair"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// repairsNodes reports whether the inventory's nodes are to run a fix of their own.
func (o Options) repairsNodes() bool { return o.Inventory != "" && o.Repairs != report.Repairs{} }

// fixNodes has each node run its own fix, looks at them all again, and then makes the links here.
func (s *session) fixNodes(ctx context.Context, seen snapshot) (*report.Report, error) {
	if err := s.refuseToCleanUnderInstaller(seen.installs); err != nil {
		seen.report.NodeUnrepaired = true
		return seen.report, err
	}
	id := rand.Text()
	nodes, err := s.repairNodes(ctx, id, seen.installs)
	if nodes == nil && err != nil && ctx.Err() == nil { // it was refused before any node was asked
		seen.report.NodeUnrepaired = true
		return seen.report, err
	}
	mayHaveChanged := !s.options.Journal.DryRun && slices.ContainsFunc(nodes, func(node fleet.Repaired) bool { return !node.Untouched })
	if err == nil && mayHaveChanged {
		seen, err = s.lookAtNodesAgain(ctx)
	}
	undo := s.options.Journal.UndoCommand(s.options.Program)
	switch {
	case err != nil && mayHaveChanged:
		return nil, stoppedOnNodes(&Stopped{Cause: describeStop(ctx, err), Undo: undo}, nodes)
	case err != nil:
		return nil, err
	}
	s.options.Journal.FleetRun = fleet.ControllerTag(id)
	r, err := s.fixHere(ctx, seen)
	s.options.Journal.FleetRun = ""
	if stopped, found := errors.AsType[*Stopped](err); found {
		return nil, stoppedOnNodes(stopped, nodes)
	}
	showRepaired(r, nodes, s.options.Repairs)
	s.showWaitingNodes(r, seen.installs)
	return r, errors.Join(err, nodeFailures(nodes, mayHaveChanged, undo))
}

// stoppedOnNodes is the error of a run that has no report, although it may have changed nodes. It names them.
func stoppedOnNodes(stopped *Stopped, nodes []fleet.Repaired) error {
	var changed, unconfirmed []string
	for _, node := range nodes {
		if node.Changed() {
			changed = append(changed, node.Host)
		} else if !node.Untouched {
			unconfirmed = append(unconfirmed, node.Host)
		}
	}
	errs := []error{stopped}
	if len(changed) > 0 {
		errs = append(errs, words.Errorf("Changed: %s", words.List(changed, len(changed))))
	}
	if len(unconfirmed) > 0 {
		errs = append(errs, words.Errorf("No answer, so possibly changed: %s", words.List(unconfirmed, len(unconfirmed))))
	}
	return errors.Join(errs...)
}

// repairNodes returns an outcome for every node that the installer works on. One that gave no facts is not asked, and has failed.
func (s *session) repairNodes(ctx context.Context, id string, installs []*choose.Install) ([]fleet.Repaired, error) {
	asked := fleet.Repair{
		ID: id, DryRun: s.options.Journal.DryRun, Command: s.options.Journal.Command,
		Flags: append(spellFlags(s.options.repairFlags()), s.options.Args("ignore")...), // an ignored journal lifts a refusal
		Hosts: map[string][]string{}, Moves: absentSourcePaths(installs),
	}
	var unreached []fleet.Repaired
	for _, install := range s.toRepair(installs) {
		switch node := install.Node; {
		case node.Unreachable != "":
			unreached = append(unreached, fleet.Repaired{Host: node.Name, Err: errors.New(node.Unreachable), Untouched: true})
		case s.options.Repairs.AddSource:
			// The signatures of these packages decide how the node's source is written.
			asked.Hosts[node.Name] = Options{Repo: s.options.Repo, Packages: install.Required}.Args("repo", "package")
		default:
			asked.Hosts[node.Name] = nil
		}
	}
	show, finish := nodeProgress(s.progress, words.Sprintf("Repairing the nodes"))
	defer finish()
	nodes, err := s.fleet.Fix(ctx, asked, show)
	if err != nil {
		return nodes, err
	}
	return append(nodes, unreached...), nil
}

// toRepair returns the installs whose nodes may be repaired. A host that only shares the inventory is left out.
func (s *session) toRepair(installs []*choose.Install) []*choose.Install {
	return slices.DeleteFunc(slices.Clone(installs), func(install *choose.Install) bool {
		return install.PassedOver() || s.fleet.IsIdle(install.Node.Name)
	})
}

// absentSourcePaths are those that the installer will move, and that some node lacks.
func absentSourcePaths(installs []*choose.Install) (absent []manifests.Moved) {
	for _, install := range installs {
		absent = lists.AppendNew(absent, install.AbsentSourcePaths()...)
	}
	return absent
}

// refuseToCleanUnderInstaller is the refusal that no node can make: the installer runs here, and works on them over SSH.
func (s *session) refuseToCleanUnderInstaller(installs []*choose.Install) error {
	if !s.options.Repairs.Clean || !slices.ContainsFunc(s.toRepair(installs), hasLeftovers) {
		return nil
	}
	if running := gather.InstallerProcesses(s.manifest); len(running) > 0 {
		return words.Errorf("refused: the installer is running on this machine, and may be using what --clean would remove from the nodes: %s", running[0])
	}
	return nil
}

func (s *session) lookAtNodesAgain(ctx context.Context) (snapshot, error) {
	if err := s.visitInventory(ctx); err != nil {
		return snapshot{}, err
	}
	return s.look(ctx)
}

// showRepaired adds each node's changes to the report, and a finding for a node whose own fix fell short.
func showRepaired(r *report.Report, nodes []fleet.Repaired, asked report.Repairs) {
	id := report.RepoSources
	if asked.Clean {
		id = report.Leftovers
	}
	for _, node := range nodes {
		for _, change := range node.Changes {
			change.Node = node.Host
			r.Changes = append(r.Changes, change)
		}
		if node.Err != nil {
			r.NodeUnrepaired = true
			r.Findings = append(r.Findings, report.Finding{
				ID: id, Status: report.Warn, Node: node.Host,
				Summary:  words.Sprintf("A requested repair was not made, or not confirmed."),
				Evidence: strings.Split(node.Err.Error(), "\n"),
			})
		}
	}
}

// showWaitingNodes says of which nodes a dry run lists no more than the changes of --clean.
func (s *session) showWaitingNodes(r *report.Report, installs []*choose.Install) {
	asked := s.options.Repairs
	cleansFirst := asked.Clean && asked != report.Repairs{Clean: true}
	for _, install := range s.toRepair(installs) {
		if cleansFirst && hasLeftovers(install) {
			showWaiting(r, install.Node.Name)
		}
	}
}

func hasLeftovers(install *choose.Install) bool { return len(repair.Clean(install.Node.System)) > 0 }

// nodeFailures names the nodes that did not make every repair, or is nil.
func nodeFailures(nodes []fleet.Repaired, mayHaveChanged bool, undo string) error {
	var failed []report.NodeLines
	for _, node := range nodes {
		if node.Err != nil {
			failed = append(failed, report.NodeLines{Nodes: node.Host, Lines: []string{node.Err.Error()}})
		}
	}
	if len(failed) == 0 {
		return nil
	}
	lines := []string{words.Plural(len(failed), "the repairs did not finish on %d node:", "the repairs did not finish on %d nodes:", len(failed))}
	lines = append(lines, causeLines(failed)...)
	if mayHaveChanged {
		lines = append(lines, words.Sprintf("To undo the changes, also on a node that did not answer: %s", undo))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// causeLines has each cause once, after the nodes that it is for.
func causeLines(failed []report.NodeLines) []string {
	var lines []string
	for _, group := range report.GroupAlike(failed) {
		lines = append(lines, group.Nodes+": "+strings.ReplaceAll(group.Lines[0], "\n", "\n  "))
	}
	return lines
}
