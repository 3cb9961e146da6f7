package check

import (
	"path"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/fstab"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// Mount checks the images that a node mounts, and the local repositories that its sources name.
// What fix made is repaired by fix. What someone else made is only reported.
func Mount(install *choose.Install, whyUnverified string) []report.Finding {
	system := install.Node.System
	var faults []mountFault
	for _, stack := range facts.Stacks(system.Mounts.Active) {
		faults = append(faults, checkStack(install, stack)...)
	}
	for _, folder := range system.Sources.Folders {
		// One fault in what fix made is enough: the same repair fixes them all.
		if !system.IsOurs(folder) || !anyIsOurs(faults) {
			faults = append(faults, checkFolder(install, folder)...)
		}
	}
	faults = append(faults, checkFstab(install)...)

	findings := slices.Concat(unread(system.Mounts.Unread), nodeKernel(install), closedToInstaller(install))
	for _, fault := range faults {
		findings = append(findings, fault.Finding)
	}
	if !anyIsOurs(faults) {
		findings = append(findings, howImageIsServed(install, whyUnverified)...)
	}
	if len(findings) == 0 {
		findings = append(findings, mountsInOrder(install))
	}
	if !system.Live {
		findings = append(findings, mountsOfATree())
	}
	return withID(report.Mount, findings...)
}

func mountsInOrder(install *choose.Install) report.Finding {
	system := install.Node.System
	switch {
	case install.Served() && !waitsForBoot(system):
		finding := pass(words.Sprintf("The node's own sources serve %s.", install.Image.Name))
		finding.Subject = install.Image.Name
		return finding
	case system.Live:
		return pass(words.Sprintf("No ISO is mounted wrongly, and no local source is empty."))
	}
	return pass(words.Sprintf("The node's fstab and local sources are in order."))
}

// mountFault is a finding about a mount, a local source or a line of fstab.
type mountFault struct {
	report.Finding
	// ours is set when fix made the thing.
	ours bool
}

func anyIsOurs(faults []mountFault) bool {
	return slices.ContainsFunc(faults, func(fault mountFault) bool { return fault.ours })
}

// faultOfEither turns a finding into a mount fault. If fix made the mount or source, the finding fails and its remedy becomes
// fix. For one of ours, fix is the remedy.
func faultOfEither(install *choose.Install, finding report.Finding, ours bool) []mountFault {
	if !ours {
		return []mountFault{{Finding: finding}}
	}
	finding.Status = report.Fail
	return []mountFault{{offerServing(finding, install, serving(install)), true}}
}

// offerServing is offerFix for a repair that takes from the bundle, which this run may not have.
func offerServing(finding report.Finding, install *choose.Install, repairs report.Repairs) report.Finding {
	if install.Choice != nil {
		return offerFix(finding, install.Node, repairs)
	}
	finding.Evidence = append(finding.Evidence, words.Sprintf("Run the command in the bundle's folder. To remove the source later, run `gapready undo`."))
	finding.Remedy = report.Again(report.OnNode, report.Rerun{Verb: report.Fix, Bundle: ".", Repairs: repairs})
	return finding
}

// closedToInstaller reports an ISO that the installer mounts and whose file modes keep apt out. Where fix serves it, it offers a
// copy instead.
func closedToInstaller(install *choose.Install) []report.Finding {
	system, image := install.Node.System, install.Image
	if image == nil || image.Private == "" {
		return nil
	}
	if !install.InstallerMounts() || system.Manager != deps.Apt {
		return nil
	}
	closed := path.Join("/", image.Private)
	var finding report.Finding
	switch {
	case len(install.Manifest.Leftovers.Ports) > 0:
		finding = unknown(words.Sprintf("In %s, other users may not read %s. gapready cannot tell which user %s runs its file server as.", image.Name, closed, install.Manifest.Title))
	case system.Sources.AptAsRoot:
		return nil
	default:
		finding = fail(words.Sprintf("%s will mount %s, in which apt's user _apt may not read %s. apt will say \"File not found\".", install.Manifest.Title, image.Name, closed))
	}
	finding.Subject = image.Name
	finding.Evidence = []string{words.Sprintf("Build the ISO with genisoimage -r. Unlike -R, it makes every file readable.")}
	finding.Remedy = repack(install)
	return []report.Finding{finding}
}

func mountNames(stack facts.Stack) []string {
	names := make([]string, len(stack))
	for i, mount := range stack {
		names[i] = mount.String()
	}
	return names
}

func checkStack(install *choose.Install, stack facts.Stack) []mountFault {
	system, top := install.Node.System, stack.Top()
	ours := system.Mounts.InBase(top.Target)
	used := slices.ContainsFunc(system.Sources.Folders, func(folder facts.Folder) bool { return facts.Within(folder.Real, top.Target) })
	finding := report.Finding{Status: failIf(used), Subject: top.Target, Remedy: onNode("umount", system.PathForCommand(top.Target))}
	switch atBoot := imageAtBoot(system.Mounts, top.Target); {
	case len(stack) > 1:
		finding.Summary = words.Sprintf("%d mounts are stacked on %s, and only the last, of %s, can be seen.", len(stack), top.Target, top)
		finding.Evidence = mountNames(stack)
	case top.Deleted:
		finding.Summary = words.Sprintf("%s still shows the old %s, which was deleted or replaced after it was mounted.", top.Target, top.Image)
	case isWrongImage(install, top, ours, used):
		finding.Status = failIf(harms(install, top.Image))
		finding.Summary = words.Sprintf("%s is a mount of %s, but the ISO for this node is %s.", top.Target, top, install.Image.Path)
	case atBoot != "" && atBoot != top.Image:
		finding.Status = report.Warn
		finding.Summary = words.Sprintf("%s is a mount of %s, but fstab now names %s. `mount -a` would mount that ISO on top.", top.Target, top, atBoot)
	default:
		return nil
	}
	return faultOfEither(install, finding, ours)
}

// isWrongImage minds someone else's mount only when a source uses it, and it is of another image in the bundle.
func isWrongImage(install *choose.Install, mount facts.Mount, ours, used bool) bool {
	switch {
	case install.Node.Remote || install.Image == nil || mount.Image == install.Image.Path:
		return false
	case ours:
		return true
	case !used || optionAt(install.Choice, mount.Image) == nil:
		return false
	}
	return harms(install, mount.Image) || !install.Served()
}

func optionAt(choice *choose.Choice, file string) *choose.Option {
	for _, option := range choice.Options {
		if option.Image.Path == file {
			return option
		}
	}
	return nil
}

// harms says that an image is of no use to the local node, or that the install would rest on it alone and fail.
func harms(install *choose.Install, file string) bool {
	option := optionAt(install.Choice, file)
	if option == nil || option.Fit == identity.Unusable || option.Fault.Any() {
		return true
	}
	return option.Fails() && !install.Served()
}

// bootMountOver returns the line of fstab that mounts something at or above a folder.
func bootMountOver(mounts facts.Mounts, dir string) *facts.BootMount {
	for _, line := range slices.Backward(mounts.Boot) {
		if !line.Broken && facts.Within(dir, line.Target) {
			return &line
		}
	}
	return nil
}

// imageAtBoot returns the file that fstab mounts on that very target, if any.
func imageAtBoot(mounts facts.Mounts, target string) string {
	if line := bootMountOver(mounts, target); line != nil && line.Target == target {
		return line.RealImage
	}
	return ""
}

func checkFstab(install *choose.Install) []mountFault {
	system := install.Node.System
	var faults []mountFault
	if system.Mounts.FstabFlaw != "" {
		faults = append(faults, mountFault{Finding: flawedFstab(system)})
	}
	for _, line := range system.Mounts.Boot {
		place := facts.Place{File: fstab.Path, Line: line.Line}
		finding := report.Finding{Status: failIf(line.Required), Subject: line.Target, Remedy: edit(system, place)}
		switch {
		case line.Broken:
			finding.Status = report.Warn
			finding.Subject = place.String()
			finding.Summary = words.Sprintf("mount skips %s, which is malformed. A space in a name must be written \\040.", place)
		case line.Image == "" || line.RealImage != "":
			continue
		case line.Required:
			finding.Summary = words.Sprintf("%s mounts %s, which does not exist. The line has no nofail, so the next boot will stop in emergency mode.", place, line.Image)
		default:
			finding.Summary = words.Sprintf("%s mounts %s, which does not exist.", place, line.Image)
		}
		faults = append(faults, faultOfEither(install, finding, !line.Broken && system.Mounts.InBase(line.Target))...)
	}
	return faults
}

func flawedFstab(system facts.System) report.Finding {
	flaw, place := system.Mounts.FstabFlaw, facts.Place{File: fstab.Path}
	finding := warn(words.Sprintf("%s, so mount cannot read any of it.", facts.DescribeFlaw(flaw, place)))
	if flaw.Editable() {
		finding.Summary = words.Sprintf("%s, so mount cannot read its first line.", facts.DescribeFlaw(flaw, place))
	}
	finding.Subject = fstab.Path
	finding.Remedy = fixFlaw(system, flaw, place)
	return finding
}
