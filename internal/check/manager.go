package check

import (
	"path"
	"slices"
	"strconv"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// PackageManager checks locks and unfinished work. It offers no repair: only the manager can finish its own work.
func PackageManager(system facts.System) []report.Finding {
	state := system.Packaging
	var findings []report.Finding
	named := map[facts.Process]bool{}
	for _, lock := range state.Locks {
		if !named[lock.Holder] {
			named[lock.Holder] = true
			findings = append(findings, checkLock(lock))
		}
	}
	switch {
	case slices.ContainsFunc(state.Locks, func(lock facts.Lock) bool { return !lock.Unchecked }):
		// While the manager is at work, a half-done package is only the one that it is working on.
	case state.Damaged != nil:
		findings = append(findings, damagedStatus(system))
	case system.Manager == deps.Apt:
		findings = append(findings, interruptedDpkg(system)...)
	default:
		findings = append(findings, interruptedYum(system)...)
	}
	for _, name := range state.BadLocks {
		findings = append(findings, badLock(system, name))
	}
	findings = append(findings, unread(state.Unread)...)
	if len(findings) == 0 {
		findings = append(findings, pass(words.Sprintf("The package manager is not locked, and has no unfinished transaction.")))
	}
	return withID(report.PackageManager, findings...)
}

func checkLock(lock facts.Lock) report.Finding {
	holder := lock.Holder
	finding := report.Finding{Status: report.Fail, Subject: lock.Path}
	wait := onNode("tail", "--pid="+strconv.Itoa(holder.PID), "-f", "/dev/null")
	switch {
	case lock.Unchecked:
		finding.Status = report.Unknown
		finding.Summary = words.Sprintf("The lock file %s names process %d. If that process is running on the node, the install will wait or fail. Otherwise the file is harmless.", lock.Path, holder.PID)
	case holder.PID == 0:
		finding.Summary = words.Sprintf("An unknown process holds the lock %s, so the install will wait or fail.", lock.Path)
		finding.Remedy = onNode("lslocks")
	case holder.Command == "":
		finding.Summary = words.Sprintf("Process %d holds the lock %s, so the install will wait or fail. Let the process finish. Do not delete the file.", holder.PID, lock.Path)
		finding.Remedy = wait
	default:
		finding.Summary = words.Sprintf("%s holds the lock %s, so the install will wait or fail. Let the process finish. Do not delete the file.", holder, lock.Path)
		finding.Remedy = wait
	}
	return finding
}

func badLock(system facts.System, name string) report.Finding {
	return report.Finding{
		Status:  report.Fail,
		Subject: name,
		Summary: words.Sprintf("The lock file %s holds no process ID, as after a power cut. dnf will fail with \"Malformed lock file found\". Make sure that dnf is not running, and delete the file.", name),
		Remedy:  report.Shell(report.OnNode, nodesOwn(system, "rm", "-f", "--", path.Join("/", name))),
	}
}

// damagedStatus suggests no copy of a backup, since only the operator can tell which one matches the disk.
func damagedStatus(system facts.System) report.Finding {
	damage := system.Packaging.Damaged
	finding := report.Finding{
		Status:   report.Fail,
		Subject:  damage.File,
		Summary:  words.Sprintf("dpkg cannot read %s, so nothing can be installed: %s.", damage.Place, damage.Cause),
		Evidence: []string{words.Sprintf("The previous version is /var/lib/dpkg/status-old, and older ones are /var/backups/dpkg.status.*. Compare them, then fix or restore the file.")},
		Remedy:   edit(system, damage.Place),
	}
	finding.Remedy.Partial = true
	return finding
}

// nodesOwn is a command that runs the node's own program, also when the node is a tree.
func nodesOwn(system facts.System, args ...string) string {
	return words.Command(slices.Concat(system.Enter(), args)...)
}

func interruptedYum(system facts.System) []report.Finding {
	journals := system.Packaging.Unfinished
	if len(journals) == 0 {
		return nil
	}
	return []report.Finding{{
		Status:  report.Fail,
		Subject: "/var/lib/yum",
		Summary: words.Plural(len(journals),
			"yum has %d unfinished transaction, so some packages may be half upgraded or installed twice.",
			"yum has %d unfinished transactions, so some packages may be half upgraded or installed twice.", len(journals)),
		Evidence: append(slices.Clone(journals), words.Sprintf("The command comes with yum-utils.")),
		Remedy:   report.Shell(report.OnNode, nodesOwn(system, "yum-complete-transaction")),
	}}
}

func interruptedDpkg(system facts.System) []report.Finding {
	state := system.Packaging
	if len(state.HalfDone) == 0 && len(state.Unfinished) == 0 {
		return nil
	}
	finding := fail(words.Sprintf("dpkg was interrupted. apt installs nothing until dpkg has finished its work."))
	finding.Subject = "dpkg"
	var names, partlyThere []string
	for _, pkg := range state.HalfDone {
		names = append(names, pkg.Name)
		finding.Evidence = append(finding.Evidence, pkg.Name+": "+pkg.State)
		if pkg.State == "reinstreq" || pkg.State == "half-installed" {
			partlyThere = append(partlyThere, pkg.Name)
		}
	}
	if len(names) > 0 {
		finding.Summary = words.Plural(len(names),
			"dpkg was interrupted, and left %d package half installed: %s.",
			"dpkg was interrupted, and left %d packages half installed: %s.", len(names), words.List(names, 5))
	}
	finding.Evidence = append(finding.Evidence, state.Unfinished...)
	finding.Remedy = report.Shell(report.OnNode, nodesOwn(system, "dpkg", "--configure", "-a"))
	// Configuring cannot fix a package whose files are only partly there.
	if len(partlyThere) > 0 {
		reinstall := nodesOwn(system, append([]string{"apt-get", "install", "--reinstall", "--"}, partlyThere...)...)
		finding.Remedy.Commands = append(finding.Remedy.Commands, report.Command{Shell: reinstall, EvenAfterFailure: true})
	}
	return []report.Finding{finding}
}
