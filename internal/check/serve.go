package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/fstab"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
)

// serveFlag is the repair that suits the node: the one that it had before, or the one that can work.
func (t target) serveFlag() string {
	system := t.node.System
	copied := slices.ContainsFunc(system.Sources.Folders, func(f facts.Folder) bool {
		return f.File == sources.OurFile(system.Manager) && strings.Contains(f.Path+"/", facts.CopySuffix+"/")
	})
	if copied || t.whyNotInPlace() != "" {
		return "--extract"
	}
	return "--mount"
}

// whyNotInPlace says why the node cannot use its image without a copy.
func (t target) whyNotInPlace() string {
	system := t.node.System
	isFolder := t.image != nil && t.image.Folder
	switch {
	case isFolder && !t.Remote && !facts.Within(t.image.Path, system.Root):
		return t.image.Path + " lies outside the node's tree"
	case !isFolder && !system.Live:
		return "nothing is mounted under --root"
	case !isFolder && system.Mounts.WhyNoISO9660 != "":
		return "the kernel cannot mount an ISO image: " + system.Mounts.WhyNoISO9660
	case t.image == nil || t.image.Serving == nil || t.image.Serving.DeniedToApt == "":
		return ""
	case isFolder:
		return "apt reads as the user _apt, to whom " + t.image.Serving.DeniedToApt + " is closed"
	}
	return "apt reads as the user _apt, and the modes in the image shut it out (genisoimage -r would open them)"
}

// repair gives the first finding the changes of --mount or --extract, or adds one that refuses them.
func (m *mountCheck) repair() {
	flag := "--mount"
	if m.Repairs.Extract {
		flag = "--extract"
	}
	var refusal, next string
	switch unread := slices.Concat(m.Unread, m.node.System.Sources.Unread); {
	case m.image == nil || m.image.Serving == nil:
		return // image.name says why there is none
	case m.node.System.Sources.Diverted != nil:
		refusal, next = m.whyDiverted()+", where fix writes its source", m.editCommand(*m.node.System.Sources.Diverted)
	case !m.Repairs.Extract && m.whyNotInPlace() != "":
		refusal, next = m.whyNotInPlace()+"; --extract copies the files instead", m.fixCommand("--extract")
	case m.image.Serving.Lost != "":
		refusal = "in " + m.image.Name + ", " + m.image.Serving.Lost + " is reached by a link that leaves the folder, and would lead nowhere in a copy"
		next = m.repackCommand() + " --extract"
	case len(unread) > 0:
		refusal = unread[0]
	case m.BaseDeniedToApt != "" && (m.Repairs.Extract || !m.image.Folder):
		refusal = "apt reads as the user _apt, to whom " + m.BaseDeniedToApt + " is closed"
	default:
		if m.findings[0].Changes, refusal = m.planServing(); refusal == "" {
			return
		}
	}
	finding := m.add(report.Warn, flag, "%s changed nothing.", flag)
	finding.Refused, finding.Next = refusal, next
}

// repackCommand makes a plain image of the node's image, and ends in the fix command that takes it.
func (t target) repackCommand() string {
	packed, _ := t.packPaths()
	return words.Command(t.Fix[0], "pack", "-o", packed, t.image.Path) + " && " + t.fixWithImage(packed)
}

// planServing brings what fix keeps under its base folder, in fstab and in its source list in line with the image.
func (m *mountCheck) planServing() (changes []plan.Change, refusal string) {
	system, image := m.node.System, m.image
	dir, mountPoint := path.Join(m.Base, image.MountName()), ""
	switch {
	case m.Repairs.Extract:
		dir += facts.CopySuffix
	case image.Folder:
		dir = path.Join("/", strings.TrimPrefix(image.Path, system.Root))
	default:
		mountPoint = dir
	}
	changes, stays, refusal := m.planUnmounts(mountPoint)
	table, tableRefusal := m.planFstab(mountPoint)
	if refusal = cmp.Or(refusal, tableRefusal); refusal != "" {
		return nil, refusal
	}
	if mountPoint != "" && !stays {
		changes = append(changes, plan.Mount(dir, image.Path))
	}
	if m.Repairs.Extract && !image.Serving.CopyCurrent {
		if image.Serving.Copied {
			changes = append(changes, plan.SetAside(system.Here(dir)))
		}
		changes = append(changes, plan.Extract(system.Here(dir), image.Path))
	}
	return slices.Concat(changes, table, m.planSourceList(dir)), ""
}

// planUnmounts takes away every mount of ours but a good one of the image at the mount point.
func (m *mountCheck) planUnmounts(mountPoint string) (changes []plan.Change, stays bool, refusal string) {
	for _, stack := range slices.Backward(stacks(m.Active)) {
		bottom := stack[0]
		if !m.inBase(bottom.Target) {
			continue
		}
		// An image that was overwritten in place is still the same file, but the kernel shows what it cached.
		stale := len(stack) == 1 && slices.ContainsFunc(m.ourFolders(), func(f facts.Folder) bool {
			return facts.Within(f.Real, bottom.Target) && (!m.hasIndex(f) || f.Broken != "" || len(m.lacks(f)) > 0)
		})
		if bottom.Target == mountPoint && bottom.Image == m.image.Path && !bottom.Deleted && !stale {
			stack, stays = stack[1:], true
		}
		unmounts, why := unmountAll(stack)
		changes, refusal = append(changes, unmounts...), cmp.Or(refusal, why)
	}
	return changes, stays, refusal
}

// unmountAll unmounts a stack from the top, unless that could not be undone.
func unmountAll(stack []facts.Mount) (changes []plan.Change, refusal string) {
	for _, mount := range slices.Backward(stack) {
		if mount.Image == "" {
			return nil, fmt.Sprintf("%s is mounted on %s, and undo can put back only the mount of an image file", mountedNames([]facts.Mount{mount})[0], mount.Target)
		}
		changes = append(changes, plan.Unmount(mount.Target, mount.Image))
	}
	return changes, ""
}

func (m *mountCheck) planFstab(mountPoint string) (changes []plan.Change, refusal string) {
	var outdated []fstab.Entry
	missing := mountPoint != ""
	for _, line := range m.Boot {
		if missing && line.Target == mountPoint && line.Image == m.image.Path && !line.Required {
			missing = false
		} else if line.Image != "" && m.inBase(line.Target) {
			outdated = append(outdated, line.Entry)
		}
	}
	if !missing && len(outdated) == 0 {
		return nil, ""
	}
	if refusal := m.whyNotEdit(fstab.Path, m.FstabFlaw); refusal != "" {
		return nil, refusal
	}
	table := fstab.Disable(m.Fstab.Data, outdated)
	if missing {
		table = fstab.Add(table, m.image.Path, mountPoint)
	}
	return m.write(m.Fstab, table), ""
}

func (m *mountCheck) planSourceList(dir string) []plan.Change {
	inDir := slices.DeleteFunc(slices.Clone(m.folders), func(f facts.Folder) bool { return !facts.Within(f.Real, dir) })
	isOurs := slices.ContainsFunc(inDir, m.isOurs)
	// apt refuses a second source for one folder. And ours is left as it is once the install is done,
	// when nothing says any more which packages' signatures matter.
	trusted := !slices.ContainsFunc(inDir, func(f facts.Folder) bool { return f.Untrusted != "" })
	if m.namesImage(inDir) && (!isOurs || trusted && len(m.neededFiles()) == 0) {
		return nil
	}
	repositories, _ := m.repositories(dir)
	return m.write(m.node.System.Sources.Ours, sources.Write(m.node.System.Manager, repositories))
}

// neededFiles are the packages in the image that the install takes.
func (t target) neededFiles() []string {
	if !t.wantsPackages() {
		return nil
	}
	return t.predict().Files
}

// installNames is what to ask the package manager for. It is empty when that would do harm, or nothing.
func (t target) installNames() []string {
	if t.image == nil || !t.wantsPackages() {
		return nil
	}
	result, names := t.predict(), t.wanted()
	switch {
	case result.Verdict == deps.Unknown:
		return names
	case result.Verdict != deps.Installable || len(result.Files) == 0:
		return nil
	case t.Manifest.Packages.SkipInstalled:
		lacking := stepNames(target{Input: t.Input, node: t.node}.predict().Missing)
		names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(lacking, name) })
	}
	planned := stepNames(slices.Concat(result.Install, result.Upgrade))
	for _, name := range t.Manifest.Packages.Optional.For(t.node.OS.Family) {
		if slices.Contains(planned, name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
