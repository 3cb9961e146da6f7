package run

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/repair"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// repairsNodes reports whether the inventory's nodes are to run a fix of their own.
func (o Options) repairsNodes() bool { return o.Inventory != "" && o.Repairs != report.Repairs{} }

// fixNodes has each node run its own fix, looks at them all again, and then makes the links here.
func (s *session) fixNodes(ctx context.Context, seen sight) (*report.Report, error) {
	nodes, err := s.repairNodes(ctx, seen.installs)
	if nodes == nil && ctx.Err() == nil { // it was refused before any node answered
		seen.report.NodeUnrepaired = true
		return seen.report, err
	}
	mayHaveChanged := !s.options.Journal.DryRun && slices.ContainsFunc(nodes, func(node fleet.Repaired) bool { return !node.Untouched })
	if err == nil && mayHaveChanged {
		seen, err = s.lookAtNodesAgain(ctx)
	}
	undo := s.options.UndoNodesCommand()
	if err != nil && s.options.Journal.DryRun {
		return nil, err
	}
	if err != nil {
		return nil, &Stopped{Cause: err, Undo: undo}
	}
	r, err := s.fixHere(ctx, seen)
	if stopped, found := errors.AsType[*Stopped](err); found {
		stopped.Undo = undo + "; " + stopped.Undo
		return nil, stopped
	}
	switch {
	case !mayHaveChanged:
	case slices.ContainsFunc(r.Changes, func(c report.Change) bool { return c.State == plan.Applied }):
		r.Undo = undo + "; " + r.Undo
	default:
		r.Undo = undo
	}
	showRepaired(r, nodes, s.options.Repairs)
	s.showWaitingNodes(r, seen.installs)
	return r, errors.Join(err, nodeFailures(nodes, mayHaveChanged, undo))
}

// repairNodes returns an outcome for every node that the installer works on. One that gave no facts is not asked, and has failed.
func (s *session) repairNodes(ctx context.Context, installs []*choose.Install) ([]fleet.Repaired, error) {
	if err := s.refuseToCleanUnderInstaller(installs); err != nil {
		return nil, err
	}
	dir, err := s.options.Journal.Dir()
	if err != nil {
		return nil, err
	}
	flags := commandLine(spellFlags(s.options.repairFlags()))
	flags.value("ignore", s.options.Ignore...) // an ignored journal lifts a refusal
	asked := fleet.Repair{
		Flags: flags, DryRun: s.options.Journal.DryRun, StateDir: dir, Command: s.options.Journal.Command,
	}
	if s.options.Repairs.AddSource {
		asked.OwnFlags = sourceFlags(s.options.Repo, installs)
	}
	var unreached []fleet.Repaired
	for _, node := range installersNodes(installs) {
		if node.Unreachable == "" {
			asked.Hosts = append(asked.Hosts, node.Name)
		} else {
			unreached = append(unreached, fleet.Repaired{Host: node.Name, Err: errors.New(node.Unreachable), Untouched: true})
		}
	}
	meter := Stages{Meter: s.progress.Items}
	defer meter.Finish()
	request := metered(s.fleet, &meter, words.Sprintf("Repairing the nodes"))
	request.Moves = absentSourcePaths(installs)
	nodes, err := fleet.Fix(ctx, request, asked)
	if err != nil {
		return nodes, err
	}
	return append(nodes, unreached...), nil
}

// installersNodes leaves out a host that only shares the inventory: nobody asked for it to be changed.
func installersNodes(installs []*choose.Install) (nodes []*facts.Node) {
	for _, install := range installs {
		if !install.PassedOver() {
			nodes = append(nodes, install.Node)
		}
	}
	return nodes
}

// absentSourcePaths are those that the installer will move, and that some node lacks.
func absentSourcePaths(installs []*choose.Install) (absent []manifests.Moved) {
	for _, install := range installs {
		absent = lists.AppendNew(absent, install.AbsentSourcePaths()...)
	}
	return absent
}

// sourceFlags tell each node the repository, and the packages whose signatures decide how its source is written.
func sourceFlags(repo string, installs []*choose.Install) map[string][]string {
	byNode := map[string][]string{}
	for _, install := range installs {
		var flags commandLine
		flags.value("repo", repo)
		flags.value("package", install.Required...)
		byNode[install.Node.Name] = flags
	}
	return byNode
}

// refuseToCleanUnderInstaller is the refusal that no node can make: the installer runs here, and works on them over SSH.
func (s *session) refuseToCleanUnderInstaller(installs []*choose.Install) error {
	if !s.options.Repairs.Clean || !slices.ContainsFunc(installersNodes(installs), hasLeftovers) {
		return nil
	}
	if running := gather.InstallerProcesses(s.manifest); len(running) > 0 {
		return words.Errorf("refused: the installer is running on this machine, and may be using what --clean would take from the nodes: %s", running[0])
	}
	return nil
}

func (s *session) lookAtNodesAgain(ctx context.Context) (sight, error) {
	if err := s.visitInventory(ctx); err != nil {
		return sight{}, err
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
				Summary:  words.Sprintf("A repair that was asked for was not made, or not confirmed."),
				Evidence: strings.Split(node.Err.Error(), "\n"),
			})
		}
	}
}

// showWaitingNodes says of which nodes a dry run lists no more than the changes of --clean.
func (s *session) showWaitingNodes(r *report.Report, installs []*choose.Install) {
	asked := s.options.Repairs
	cleansFirst := asked.Clean && asked != report.Repairs{Clean: true}
	for _, node := range installersNodes(installs) {
		if cleansFirst && hasLeftovers(node) {
			showWaiting(r, node.Name)
		}
	}
}

func hasLeftovers(node *facts.Node) bool { return len(repair.Clean(node.System)) > 0 }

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
	lines := []string{words.Plural(len(failed), "the repairs fell short on %d node:", "the repairs fell short on %d nodes:", len(failed))}
	lines = append(lines, causeLines(failed)...)
	if mayHaveChanged {
		lines = append(lines, words.Sprintf("To take back what was changed, also on a node that gave no answer: %s", undo))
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
