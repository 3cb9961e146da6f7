package repair

import (
	"path"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/fstab"
	"github.com/gapready/gapready/internal/report"
)

// Clean takes away what installers left, and restores the sources that they moved. It has a cure for each leftover.
func Clean(system facts.System) Plan {
	leftovers := system.Leftovers
	var cures Plan
	var bootLines []fstab.Entry
	for _, folder := range leftovers.Folders {
		for _, stack := range slices.Backward(facts.Stacks(folder.Active)) {
			cures = append(cures, cleanStack(stack))
		}
		bootLines = append(bootLines, folder.Boot...)
	}
	if len(bootLines) > 0 {
		cures = append(cures, cleanFstab(system, bootLines))
	}
	for _, swap := range leftovers.Swaps {
		cures = append(cures, cleanSwap(system, swap))
	}
	for _, file := range choose.LooseInstallerFiles(leftovers) {
		cures = append(cures, Cure{ID: report.Leftovers, Subject: file.Path, Changes: []plan.Change{plan.SetAside(system.Here(file.Real))}})
	}
	if len(leftovers.Running) > 0 {
		for i, cure := range cures {
			cures[i] = cure.refused(words.Sprintf("the installer is running: %s", listProcesses(leftovers.Running)))
		}
	}
	return cures
}

func listProcesses(processes []facts.Process) string {
	const most = 10
	names := make([]string, len(processes))
	for i, process := range processes {
		names[i] = process.String()
	}
	return words.List(names, most)
}

func cleanStack(stack facts.Stack) Cure {
	top := stack.Top()
	cure := Cure{ID: report.Leftovers, Subject: top.Target}
	if len(top.Holders) > 0 {
		return cure.refused(words.Sprintf("%s is busy, held by %s", top.Target, listProcesses(top.Holders)))
	}
	cure.Changes, cure.Refusal = unmountAll(stack)
	return cure
}

func cleanFstab(system facts.System, lines []fstab.Entry) Cure {
	cure := Cure{ID: report.Leftovers, Subject: fstab.Path, Refusal: whyNotEdit(fstab.Path, system.Mounts.FstabFlaw)}
	// The facts of another machine do not have the file's content.
	if table := system.Mounts.Fstab; table.Exists && cure.Refusal == "" {
		cure.Changes = write(system, table, fstab.Disable(table.Data, lines))
	}
	return cure
}

func cleanSwap(system facts.System, swap facts.Swap) Cure {
	cure := Cure{ID: report.Leftovers, Subject: swap.Path}
	if unread := system.Leftovers.Unread; len(unread) > 0 {
		return cure.refused(words.Sprintf("cannot tell which backup is the original: %s", unread[0]))
	}
	if original, found := choose.TrueBackup(swap); found {
		cure.Changes = restore(system, swap, original)
	} else {
		cure.Changes = setBackupsAside(system, swap)
	}
	return cure
}

// restore moves the original back to its place, and sets all else aside.
func restore(system facts.System, swap facts.Swap, original facts.Backup) []plan.Change {
	beside := system.Here(path.Dir(swap.Path))
	var before, after []plan.Change
	for _, name := range original.Written {
		before = append(before, plan.SetAsideIn(system.Here(name), beside))
	}
	for _, backup := range swap.Backups {
		outer := outerBackup(swap, backup)
		switch {
		case backup.Path == original.Path:
		case outer == original.Path:
			before = append(before, plan.SetAsideIn(system.Here(backup.Path), beside))
		case outer != "" || facts.Within(backup.Path, swap.Path):
			// It goes with the folder around it.
		default:
			after = append(after, plan.SetAside(system.Here(backup.Path)))
		}
	}
	from := system.Here(original.Path)
	if facts.Within(original.Path, swap.Path) {
		lifted := path.Join(beside, "gapready-restoring."+path.Base(swap.Path))
		before = append(before, plan.Move(from, lifted))
		from = lifted
	}
	if swap.Exists {
		before = append(before, plan.SetAside(system.Here(swap.Path)))
	}
	return slices.Concat(before, []plan.Change{plan.Move(from, system.Here(swap.Path))}, after)
}

// setBackupsAside is for backups that hold nothing of the node's own.
func setBackupsAside(system facts.System, swap facts.Swap) []plan.Change {
	var changes []plan.Change
	for _, backup := range swap.Backups {
		switch {
		case outerBackup(swap, backup) != "":
			// It goes with the backup around it.
		case facts.Within(backup.Path, swap.Path):
			changes = append(changes, plan.SetAsideIn(system.Here(backup.Path), system.Here(path.Dir(swap.Path))))
		default:
			changes = append(changes, plan.SetAside(system.Here(backup.Path)))
		}
	}
	return changes
}

// outerBackup returns the backup that this one lies directly in, if any.
func outerBackup(swap facts.Swap, inner facts.Backup) string {
	dir := path.Dir(inner.Path)
	if slices.ContainsFunc(swap.Backups, func(backup facts.Backup) bool { return backup.Path == dir }) {
		return dir
	}
	return ""
}
