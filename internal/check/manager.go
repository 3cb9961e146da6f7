package check

import (
	"slices"
	"strconv"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// managerFindings repairs nothing: only the package manager can finish its own work.
func (t target) managerFindings() []report.Finding {
	n := notes{id: report.PackageManager}
	state := t.node.System.Packaging
	for i, lock := range state.Locks {
		if !slices.ContainsFunc(state.Locks[:i], func(earlier facts.Lock) bool { return earlier.Holder == lock.Holder }) {
			t.judgeLock(&n, lock)
		}
	}
	// While the manager is at work, a half-done package is only the one that it is working on.
	if !slices.ContainsFunc(state.Locks, func(lock facts.Lock) bool { return !lock.Unchecked }) {
		t.judgeUnfinished(&n, state)
	}
	n.unread(state.Unread)
	return n.orElse(report.Pass, "No lock is held, and no transaction is unfinished.")
}

func (t target) judgeLock(n *notes, lock facts.Lock) {
	pid, holder := strconv.Itoa(lock.Holder.PID), lock.Holder.String()
	switch {
	case lock.Unchecked:
		n.add(report.Warn, lock.Path, "%s names process %s. If that is running on the node, it holds the lock; otherwise the file is harmless.", lock.Path, pid)
		return
	case lock.Holder.PID == 0:
		n.add(report.Fail, lock.Path, "A process that cannot be seen from here holds %s, so an install will wait or fail.", lock.Path).Next = "lslocks"
		return
	case lock.Holder.Command == "":
		holder = "Process " + pid
	}
	finding := n.add(report.Fail, lock.Path, "%s holds %s, so an install will wait or fail. Let it finish; do not delete the file.", holder, lock.Path)
	finding.Next = words.Command("tail", "--pid="+pid, "-f", "/dev/null")
}

func (t target) nodeCommand(args ...string) string {
	return words.Command(slices.Concat(t.enterNode(), args)...)
}

func (t target) judgeUnfinished(n *notes, state facts.PackageManager) {
	if t.node.System.Manager != deps.Apt {
		if len(state.Unfinished) > 0 {
			finding := n.add(report.Fail, "/var/lib/yum", "yum has %s, so some packages may be half upgraded or installed twice.", words.Count(len(state.Unfinished), "unfinished transaction"))
			finding.Evidence, finding.Next = append(slices.Clone(state.Unfinished), "The command comes with yum-utils."), t.nodeCommand("yum-complete-transaction")
		}
		return
	}
	var names, evidence, broken []string
	for _, p := range state.HalfDone {
		names, evidence = append(names, p.Name), append(evidence, p.Name+": "+p.State)
		if p.State == "reinstreq" || p.State == "half-installed" {
			broken = append(broken, p.Name)
		}
	}
	var finding *report.Finding
	switch {
	case len(names) > 0:
		finding = n.add(report.Fail, "dpkg", "dpkg was interrupted, and left %s half done: %s.", words.Count(len(names), "package"), words.List(names, 5))
	case len(state.Unfinished) > 0:
		finding = n.add(report.Fail, "dpkg", "dpkg was interrupted, and apt refuses to install until it has finished.")
	default:
		return
	}
	finding.Evidence, finding.Next = slices.Concat(evidence, state.Unfinished), t.nodeCommand("dpkg", "--configure", "-a")
	// Configuring cannot mend a package whose files are only partly there.
	if len(broken) > 0 {
		finding.Next += "; " + t.nodeCommand(append([]string{"apt-get", "install", "--reinstall", "--"}, broken...)...)
	}
}
