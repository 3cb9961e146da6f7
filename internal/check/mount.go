package check

import (
	"path"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/fstab"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// mountCheck judges the images that a node mounts, and the local repositories that its sources name.
// What fix made is repaired by fix. What someone else made is only reported.
type mountCheck struct {
	target
	notes
	facts.Mounts
	folders []facts.Folder
	// oursBroken is set once a finding has named a fault in what fix made.
	oursBroken bool
}

func (t target) mountFindings() []report.Finding {
	m := &mountCheck{target: t, notes: notes{id: report.Mount}, Mounts: t.node.System.Mounts, folders: t.node.System.Sources.Folders}
	m.unread(m.Unread)
	m.judgeKernel()
	m.judgeModes()
	for _, stack := range stacks(m.Active) {
		m.judgeStack(stack)
	}
	for _, folder := range m.folders {
		m.judgeFolder(folder)
	}
	m.judgeFstab()
	if !m.oursBroken {
		m.judgeServing()
	}
	if t.node.System.Live {
		m.orElse(report.Pass, "No image is mounted wrongly, and no local source is empty.")
	} else {
		m.orElse(report.Skip, "The node is not running, so its mounts cannot be seen. Its fstab and local sources are in order.")
	}
	if t.Repairs.Mount || t.Repairs.Extract {
		m.repair()
	}
	return m.findings
}

// stacks groups mounts by target, each group from the bottom up.
func stacks(mounts []facts.Mount) [][]facts.Mount {
	var all [][]facts.Mount
	at := map[string]int{}
	for _, mount := range mounts {
		if _, seen := at[mount.Target]; !seen {
			at[mount.Target], all = len(all), append(all, nil)
		}
		all[at[mount.Target]] = append(all[at[mount.Target]], mount)
	}
	return all
}

func mountedNames(stack []facts.Mount) []string {
	names := make([]string, len(stack))
	for i, mount := range stack {
		if names[i] = mount.Image; mount.Image == "" {
			names[i] = "a filesystem of type " + mount.Type
		} else if mount.Deleted {
			names[i] += " (deleted)"
		}
	}
	return names
}

func (m *mountCheck) inBase(name string) bool { return facts.Within(name, m.Base) }

func (m *mountCheck) isOurs(folder facts.Folder) bool {
	return folder.File == sources.OurFile(m.node.System.Manager)
}

func (m *mountCheck) ourFolders() []facts.Folder {
	return slices.DeleteFunc(slices.Clone(m.folders), func(f facts.Folder) bool { return !m.isOurs(f) })
}

// settle gives a finding its next step: fix for what is ours, and otherwise the command.
func (m *mountCheck) settle(finding *report.Finding, ours bool, command string) {
	if !ours {
		finding.Next = command
		return
	}
	m.oursBroken, finding.Status = true, report.Fail
	m.offerRepair(finding, m.serveFlag())
	if m.Bundle == nil {
		finding.Evidence = append(finding.Evidence, "The repair needs the bundle: run the command in its folder. `gapready undo` takes the source away.")
		finding.Next, finding.Partial = words.Command("gapready", "fix", m.serveFlag()), true
	}
}

func (m *mountCheck) judgeKernel() {
	if m.WhyNoISO9660 == "" || !m.installerMounts() {
		return
	}
	// An installer that serves every node from one image mounts it only where the bundle is.
	elsewhere := m.Manifest.Images.OneForAll && (m.Remote || m.Bundle == nil)
	finding := m.add(failIf(!elsewhere), "kernel", "The kernel cannot mount an ISO image, which %s will try: %s.", m.Manifest.Title, m.WhyNoISO9660)
	finding.Next, finding.Partial = "modprobe -a loop isofs", true
	if elsewhere {
		finding.Evidence = []string{"That matters only on the machine that runs the installer."}
	}
}

// judgeModes is for an image that the installer mounts. Where fix does, it refuses --mount and offers --extract.
func (m *mountCheck) judgeModes() {
	system := m.node.System
	if m.image == nil || m.image.Private == "" || !m.installerMounts() || system.Manager != deps.Apt {
		return
	}
	closed := path.Join("/", m.image.Private)
	var finding *report.Finding
	switch {
	case len(m.Manifest.Leftovers.Ports) > 0:
		finding = m.add(report.Unknown, m.image.Name, "In %s, %s is closed to other users, and it is not known as whom %s serves it.", m.image.Name, closed, m.Manifest.Title)
	case system.Sources.AptAsRoot:
		return
	default:
		finding = m.add(report.Fail, m.image.Name, "%s will mount %s, in which %s is closed to _apt, the user as whom apt reads. It will say \"File not found\".", m.Manifest.Title, m.image.Name, closed)
	}
	finding.Evidence = []string{"genisoimage -R keeps the modes of a private folder, and -r opens them."}
	finding.Next = m.repackCommand()
}

func (m *mountCheck) judgeStack(stack []facts.Mount) {
	top := stack[len(stack)-1]
	ours, name := m.inBase(top.Target), mountedNames(stack)[len(stack)-1]
	used := slices.ContainsFunc(m.folders, func(f facts.Folder) bool { return facts.Within(f.Real, top.Target) })
	atBoot := m.bootMountOver(top.Target)
	var finding *report.Finding
	switch {
	case len(stack) > 1:
		finding = m.add(failIf(used), top.Target, "%d mounts are stacked on %s, and only the last, of %s, can be seen.", len(stack), top.Target, name)
		finding.Evidence = mountedNames(stack)
	case top.Deleted:
		finding = m.add(failIf(used), top.Target, "%s still shows the old %s, which was deleted or replaced after it was mounted.", top.Target, top.Image)
	case m.isWrongImage(top, ours, used):
		finding = m.add(failIf(m.harms(top.Image)), top.Target, "%s is a mount of %s, but the image for this node is %s.", top.Target, name, m.image.Path)
	case atBoot != nil && atBoot.Target == top.Target && atBoot.RealImage != "" && atBoot.RealImage != top.Image:
		finding = m.add(report.Warn, top.Target, "%s is a mount of %s, but fstab now leads to %s, which `mount -a` would stack on it.", top.Target, name, atBoot.RealImage)
	default:
		return
	}
	finding.Partial = !ours && used && len(stack) == 1
	m.settle(finding, ours, words.Command("umount", m.pathForCommand(top.Target)))
}

// isWrongImage minds someone else's mount only when a source uses it, and it is of another image in the bundle.
func (m *mountCheck) isWrongImage(mount facts.Mount, ours, used bool) bool {
	if m.Remote || m.image == nil || mount.Image == m.image.Path {
		return false
	}
	return ours || used && m.bundleImage(mount.Image) != nil && (m.harms(mount.Image) || !m.served())
}

func (m *mountCheck) bundleImage(file string) *facts.Image {
	if i := slices.IndexFunc(m.Bundle.Images, func(image *facts.Image) bool { return image.Path == file }); i >= 0 {
		return m.Bundle.Images[i]
	}
	return nil
}

// harms says that an image is of no use to the node, or that the install would rest on it alone and fail.
func (m *mountCheck) harms(file string) bool {
	image := m.bundleImage(file)
	if image == nil {
		return true
	}
	weighed := m.weigh(image, []*facts.Node{m.node})
	return weighed.fit == identity.Unusable || weighed.fault.Any() || weighed.fails() && !m.served()
}

// bootMountOver returns the line of fstab that mounts something at or above a folder.
func (m *mountCheck) bootMountOver(dir string) *facts.BootMount {
	for _, line := range slices.Backward(m.Boot) {
		if !line.Broken && facts.Within(dir, line.Target) {
			return &line
		}
	}
	return nil
}

func (m *mountCheck) judgeFstab() {
	if m.FstabFlaw != "" {
		fault, next := m.explainFlaw(m.FstabFlaw, facts.Place{File: fstab.Path})
		lost := "any of it"
		if m.FstabFlaw.Editable() {
			lost = "its first line"
		}
		m.add(report.Warn, fstab.Path, "%s %s, so mount cannot read %s.", fstab.Path, fault, lost).Next = next
	}
	for _, line := range m.Boot {
		place := facts.Place{File: fstab.Path, Line: line.Line}
		switch {
		case line.Broken:
			m.add(report.Warn, placeName(place), `mount passes over %s, which is malformed. A space in a name must be written \040.`, placeName(place)).Next = m.editCommand(place)
		case line.Image != "" && line.RealImage == "":
			finding := m.add(failIf(line.Required), line.Target, "%s mounts %s, which does not exist.", placeName(place), line.Image)
			if line.Required {
				finding.Summary += " The line lacks nofail, so the next boot will stop in emergency mode."
			}
			m.settle(finding, m.inBase(line.Target), m.editCommand(place))
		}
	}
}

// needsSource says that the packages can reach the node only through a source of its own, and that it has none.
func (t target) needsSource() bool {
	return t.image != nil && !t.installerMounts() && !t.listReplaced() && !t.served() && (t.Manifest.InstallsOn(t.node.OS) || !t.hasEverything())
}

// judgeServing says how the image reaches the node's package manager.
func (m *mountCheck) judgeServing() {
	ours, manager := m.ourFolders(), m.node.System.Manager
	switch {
	case len(ours) > 0 && ours[0].Fingerprint == "":
		// The node is not running, and mounts it at boot.
	case len(ours) > 0 && (m.image == nil || m.serves(ours)):
		m.sayServed(ours)
	case m.served():
		if len(m.findings) == 0 {
			m.add(report.Pass, m.image.Name, "The node's own sources serve %s.", m.image.Name)
		}
	case m.needsSource():
		finding := m.add(report.Warn, m.image.Name, "Nothing will mount %s, and no source of this node serves it. `fix --mount` or `fix --extract` makes it a source of %s.", m.image.Name, manager)
		m.offerRepair(finding, m.serveFlag())
	}
}

func (m *mountCheck) sayServed(ours []facts.Folder) {
	manager, what := m.node.System.Manager, "an image"
	if m.image != nil {
		what = m.image.Name
	}
	signatures := "on"
	if slices.ContainsFunc(ours, func(f facts.Folder) bool { return f.Unverified }) {
		signatures = "off" + m.whyUnverified()
	}
	dir := ours[0].Path
	for slices.ContainsFunc(ours, func(f facts.Folder) bool { return !facts.Within(f.Path, dir) }) && dir != path.Dir(dir) {
		dir = path.Dir(dir)
	}
	finding := m.add(report.Pass, dir, "%s serves %s to %s. Signature checking is %s.", dir, what, manager, signatures)
	if names := m.installNames(); len(names) > 0 {
		finding.Summary += " This installs from it alone:"
		finding.Next = sources.InstallCommand(manager, m.enterNode(), names)
	} else {
		finding.Summary += " `" + sources.InstallHint(manager) + "` installs from it alone. This reads its index:"
		finding.Next = sources.IndexCommand(manager, m.enterNode())
	}
	mounted := slices.ContainsFunc(m.Active, func(mount facts.Mount) bool {
		return m.inBase(mount.Target) && facts.Within(ours[0].Real, mount.Target)
	})
	if mounted && m.bootMountOver(ours[0].Real) == nil && len(m.Unread) == 0 {
		m.offerRepair(m.add(report.Warn, fstab.Path, "%s has no line for %s, so that source will be empty after a reboot.", fstab.Path, dir), "--mount")
	}
}
