package check

import (
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// This file checks that a hardened node lets the installer change its files and run its programs.

func (n liveNode) checkLockedFiles() []report.Finding {
	edited := slices.Clone(n.demands.Edits)
	if slices.ContainsFunc(n.demands.Users, func(user string) bool { return !slices.Contains(n.state.Users, user) }) {
		edited = append(edited, facts.AccountFiles()...)
	}
	locked := slices.DeleteFunc(edited, func(file string) bool { return !slices.Contains(n.state.Locked, file) })
	if len(locked) == 0 {
		return nil
	}
	summary := words.Sprintf("%s must change %s, and even root cannot write there. The usual cause is chattr +i.", n.title, words.List(locked, len(locked)))
	return unmet(report.Fail, "locked-files", summary, onNode(append([]string{"chattr", "-i"}, locked...)...))
}

// checkMountOptions has one finding for each disk.
func (n liveNode) checkMountOptions() (findings []report.Finding) {
	folders := slices.Clone(n.demands.RunsFrom)
	for _, room := range n.demands.Room {
		folders = lists.AppendNew(folders, room.Folder)
	}
	seen := map[string]bool{}
	for _, folder := range folders {
		disk, _ := n.state.DiskOf(folder)
		switch {
		case seen[disk.Path]:
			continue
		case disk.ReadOnly:
			summary := words.Sprintf("%s is mounted read-only, and %s writes to %s.", disk.Path, n.title, folder)
			findings = append(findings, unmet(report.Fail, "mount-options", summary, onNode("mount", "-o", "remount,rw", disk.Path))...)
		case disk.NoExec && slices.Contains(n.demands.RunsFrom, folder):
			summary := words.Sprintf("%s is mounted noexec, and the cluster runs programs from %s. Take that option out of /etc/fstab too.", disk.Path, folder)
			findings = append(findings, unmet(report.Fail, "mount-options", summary, onNode("mount", "-o", "remount,exec", disk.Path))...)
		default:
			continue
		}
		seen[disk.Path] = true
	}
	return findings
}
