package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/fstab"
	"github.com/gapready/gapready/internal/report"
)

// leftoverCheck judges what any known installer left, not only the profile's: a node keeps the debris of each that was tried.
type leftoverCheck struct {
	target
	notes
	facts.Leftovers
}

func (t target) leftoverFindings() []report.Finding {
	l := &leftoverCheck{t, notes{id: report.Leftovers}, t.node.System.Leftovers}
	for _, folder := range l.Folders {
		for _, stack := range slices.Backward(stacks(folder.Active)) {
			l.judgeStack(folder, stack)
		}
	}
	l.judgeFstab()
	var replaced []string
	for _, swap := range l.Swaps {
		if l.judgeSwap(swap) {
			replaced = append(replaced, swap.Path)
		}
	}
	for _, file := range l.Files {
		if !slices.ContainsFunc(replaced, func(dir string) bool { return facts.Within(file.Real, dir) }) {
			finding := l.add(report.Fail, file.Path, "An installer's own source list, %s, is still in place.", file.Path)
			l.cure(finding, []plan.Change{plan.SetAside(t.node.System.Here(file.Real))}, "")
		}
	}
	for _, place := range l.Strays {
		finding := l.add(failIf(t.Manifest.Sources == "used"), placeName(place),
			"The source at %s points at an installer's own repository. Where that installer put the node's sources is not known, so restore them by hand.", placeName(place))
		finding.Next = t.editCommand(place)
	}
	l.unread(l.Unread)
	if slices.ContainsFunc(facts.Traces(t.Manifest.Leftovers), func(trace string) bool { return !slices.Contains(l.Searched, trace) }) {
		finding := l.add(report.Unknown, "profile", "The facts were gathered without this profile, so its leftovers were not looked for.")
		finding.Evidence = []string{"Gather them again on the node, or go without: --ignore leftovers:profile."}
		finding.Next = words.Command("gapready", "facts", "--profile", t.profileArgument(), "-o", t.node.Name+".json")
	}
	if !t.node.System.Live {
		return l.orElse(report.Pass, "No installer has left a backup, a source list or an fstab line.")
	}
	return l.orElse(report.Pass, "No installer has left a mount, a backup or a source list.")
}

// cure offers --clean, or carries it out.
func (l *leftoverCheck) cure(finding *report.Finding, changes []plan.Change, refusal string) {
	l.offerRepair(finding, "--clean")
	if len(l.Running) > 0 {
		refusal = "the installer is running: " + processList(l.Running)
	}
	switch {
	case refusal == "" && l.Repairs.Clean:
		finding.Changes = changes
	case l.Repairs.Clean:
		finding.Refused, finding.Partial = refusal, true
	case refusal != "":
		finding.Evidence, finding.Partial = append(finding.Evidence, "--clean will refuse for now: "+refusal+"."), true
	}
}

func processList(processes []facts.Process) string {
	const most = 10
	names := make([]string, len(processes))
	for i, process := range processes {
		names[i] = process.String()
	}
	return words.List(names, most)
}

// inTheWay is false only when the bundle is known to be for an installer that never goes to that folder.
func (l *leftoverCheck) inTheWay(folder facts.InstallerFolder) bool {
	return l.Manifest.Sources == "" || slices.Contains(l.Manifest.Leftovers.Mounts, folder.Path)
}

func (l *leftoverCheck) judgeStack(folder facts.InstallerFolder, stack []facts.Mount) {
	top := stack[len(stack)-1]
	finding := l.add(failIf(l.inTheWay(folder)), top.Target, "An earlier run left %s mounted on %s, where it stops a rerun.",
		words.List(mountedNames(stack), 3), top.Target)
	changes, refusal := unmountAll(stack)
	byHand := refusal != ""
	if len(top.Holders) > 0 {
		refusal = top.Target + " is busy, held by " + processList(top.Holders)
	}
	if l.cure(finding, changes, refusal); byHand {
		finding.Next = words.Command("umount", l.pathForCommand(top.Target))
	}
}

func (l *leftoverCheck) judgeFstab() {
	var lines []fstab.Entry
	var evidence []string
	fails := false
	for _, folder := range l.Folders {
		for _, line := range folder.Boot {
			lines, fails = append(lines, line), fails || l.inTheWay(folder)
			evidence = append(evidence, fmt.Sprintf("line %d mounts %s", line.Line, line.Target))
		}
	}
	if len(lines) == 0 {
		return
	}
	finding := l.add(failIf(fails), fstab.Path, "An earlier run left %s in %s, to mount in an installer's folder at every boot.", words.Count(len(lines), "line"), fstab.Path)
	finding.Evidence = evidence
	table := l.node.System.Mounts
	var changes []plan.Change
	refusal := l.whyNotEdit(fstab.Path, table.FstabFlaw)
	if l.Repairs.Clean && refusal == "" {
		changes = l.write(table.Fstab, fstab.Disable(table.Fstab.Data, lines))
	}
	l.cure(finding, changes, refusal)
}

// judgeSwap says whether a backup is to take the place of what is there now.
func (l *leftoverCheck) judgeSwap(swap facts.Swap) bool {
	original, found := trueBackup(swap.Backups)
	var finding *report.Finding
	switch {
	case !found:
		finding = l.add(report.Fail, swap.Path, "An earlier run left a backup of %s, which stops a rerun. It holds only the installer's own source.", swap.Path)
	case swap.Exists:
		finding = l.add(report.Fail, swap.Path, "An earlier run put %s aside and never restored it. The node's own is %s.", swap.Path, original.Path)
	default:
		finding = l.add(report.Fail, swap.Path, "%s is gone: an earlier run moved it to %s and never restored it.", swap.Path, original.Path)
	}
	for _, backup := range swap.Backups {
		if backup.Path != original.Path {
			finding.Evidence = append(finding.Evidence, "backup that will not be restored: "+backup.Path)
		}
	}
	for _, file := range l.Files {
		if found && facts.Within(file.Real, swap.Path) {
			finding.Evidence = append(finding.Evidence, "the installer's own source list: "+file.Path)
		}
	}
	var refusal string
	if len(l.Unread) > 0 {
		refusal = "the true backup cannot be told: " + l.Unread[0]
	}
	l.cure(finding, l.planRestore(swap, original), refusal)
	return found
}

// trueBackup returns the oldest backup of the node's own sources. A rerun backs up what the run before it wrote,
// and an empty folder may be either. A name without a time is from an older installer.
func trueBackup(backups []facts.Backup) (facts.Backup, bool) {
	backups = slices.SortedStableFunc(slices.Values(backups), func(a, b facts.Backup) int {
		return cmp.Or(cmp.Compare(a.Stamp, b.Stamp), cmp.Compare(a.Path, b.Path))
	})
	for _, kind := range []struct{ own, written bool }{{true, false}, {true, true}, {false, false}} {
		if i := slices.IndexFunc(backups, func(b facts.Backup) bool { return b.Own == kind.own && len(b.Written) > 0 == kind.written }); i >= 0 {
			return backups[i], true
		}
	}
	return facts.Backup{}, false
}

// planRestore moves the original, if there is one, back to its place, and sets all else aside.
func (l *leftoverCheck) planRestore(swap facts.Swap, original facts.Backup) []plan.Change {
	here, beside := l.node.System.Here, l.node.System.Here(path.Dir(swap.Path))
	var first, last []plan.Change
	for _, name := range original.Written {
		first = append(first, plan.SetAsideIn(here(name), beside))
	}
	for _, backup := range swap.Backups {
		switch outer := outerBackup(swap, backup); {
		case backup.Path == original.Path:
		case outer != "" && outer == original.Path:
			first = append(first, plan.SetAsideIn(here(backup.Path), beside))
		case outer != "":
			// It goes with the backup around it.
		case !facts.Within(backup.Path, swap.Path):
			last = append(last, plan.SetAside(here(backup.Path)))
		case original.Path == "":
			last = append(last, plan.SetAsideIn(here(backup.Path), beside))
		}
	}
	if original.Path == "" {
		return last
	}
	from := here(original.Path)
	if facts.Within(original.Path, swap.Path) {
		lifted := path.Join(beside, "gapready-restoring."+path.Base(swap.Path))
		first, from = append(first, plan.Move(from, lifted)), lifted
	}
	if swap.Exists {
		first = append(first, plan.SetAside(here(swap.Path)))
	}
	return slices.Concat(first, []plan.Change{plan.Move(from, here(swap.Path))}, last)
}

// outerBackup returns the backup that this one lies directly in, if any.
func outerBackup(swap facts.Swap, inner facts.Backup) string {
	if dir := path.Dir(inner.Path); slices.ContainsFunc(swap.Backups, func(b facts.Backup) bool { return b.Path == dir }) {
		return dir
	}
	return ""
}
