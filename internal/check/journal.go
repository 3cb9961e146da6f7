package check

import (
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// OwnJournal says whether a run in this run's own journal stopped part-way. It has no finding when none did.
func OwnJournal(journal *facts.Journal) []report.Finding {
	switch {
	case journal == nil:
		return nil
	case journal.Named:
		return checkJournal(journal, report.UndoIn(journal.Dir))
	}
	return checkJournal(journal, report.UndoOn(report.Here))
}

// NodeJournal is OwnJournal for root's journal on a node, unless that is this run's own.
func NodeJournal(node *facts.Node, own *facts.Journal) []report.Finding {
	isThisMachine := !node.Remote && node.System.Live
	switch {
	case node.Journal == nil:
		reason := words.Sprintf("The facts are from an older gapready, and do not tell whether a fix or undo stopped part-way on the node.")
		return []report.Finding{report.NotChecked(report.Journal, reason, gatherAgain(node))}
	case isThisMachine && own != nil && own.Dir == node.Journal.Dir:
		return nil
	case node.Remote || isThisMachine:
		return checkJournal(node.Journal, report.UndoOn(report.OnNode))
	}
	return checkJournal(node.Journal, report.Remedy{})
}

// checkJournal reports the unfinished runs in a journal. undo is the command that undoes the newest run. There is none for a node
// that is not running.
func checkJournal(journal *facts.Journal, undo report.Remedy) []report.Finding {
	var findings []report.Finding
	for _, run := range journal.Unfinished {
		findings = append(findings, unfinishedRun(run, undo))
	}
	if journal.Denied {
		reason := words.Sprintf("This user may not read %s, so interrupted runs of fix or undo were not checked. Check again as root (with -i, add --become).", journal.Dir)
		findings = append(findings, report.NotChecked(report.Journal, reason, report.Remedy{}))
	} else if journal.Unread != "" {
		finding := unknown(words.Sprintf("Could not check for an interrupted run of gapready: %s.", journal.Unread))
		finding.Evidence = []string{words.Sprintf("If you delete a journal file, its run can no longer be undone. Nothing else changes.")}
		findings = append(findings, finding)
	}
	for i := range findings {
		findings[i].Subject = journal.Dir
	}
	return withID(report.Journal, findings...)
}

func unfinishedRun(run facts.UnfinishedRun, undo report.Remedy) report.Finding {
	started := words.Sprintf("The run started at %s UTC, with the command: %s", run.Time.UTC().Format("2006-01-02 15:04"), run.Command)
	if run.Running {
		finding := fail(words.Sprintf("gapready's run %d is changing this machine now. Wait for it to end, and check again.", run.Number))
		finding.Evidence = []string{started}
		return finding
	}
	finding := fail(words.Sprintf("gapready's run %d was interrupted at change %d of %d. Undo it with `gapready undo`.", run.Number, run.Reached, run.Changes))
	if run.Undoing {
		finding.Summary = words.Sprintf("The undo of run %d was interrupted at change %d of %d. `gapready undo` continues from there.", run.Number, run.Reached, run.Changes)
	}
	finding.Evidence = []string{started}
	if run.Later > 0 {
		finding.Evidence = append(finding.Evidence, words.Plural(run.Later,
			"%d later run must be undone first, so run undo %d times.",
			"%d later runs must be undone first, so run undo %d times.", run.Later, run.Later+1))
	}
	if !undo.Any() {
		finding.Evidence = append(finding.Evidence, words.Sprintf("The run was made on the running node. Start the node, and run undo there."))
		return finding
	}
	finding.Remedy = undo
	finding.Remedy.Partial = true
	return finding
}
