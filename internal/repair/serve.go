package repair

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/fstab"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
)

// Mount makes the install's image a source of the node where it lies: an ISO is mounted, and a folder named as it is.
func Mount(install *choose.Install, serving facts.Serving) Plan {
	system, image := install.Node.System, install.Image
	cure := Cure{ID: report.Mount, Subject: "--mount"}
	if why := whyNotInPlace(install); why != "" && system.Sources.Diverted == nil {
		cure.Instead = report.Again(report.Here, report.Rerun{Verb: report.Fix, Repairs: report.Repairs{Extract: true}})
		return Plan{cure.refused(words.Sprintf("%s; --extract copies the files instead", why))}
	}
	if image.Folder {
		return Plan{serve(cure, install, serving, placement{dir: path.Join("/", strings.TrimPrefix(image.Path, system.Root))})}
	}
	if copyTo := install.Choice.CopyTo; copyTo != "" {
		// The same run copies the ISO into the bundle, and that copy is the one to mount.
		image, install = new(*image), new(*install)
		image.Path, install.Image = copyTo, image
	}
	return Plan{serve(cure, install, serving, placement{dir: path.Join(system.Mounts.Base, image.MountName()), mounted: true})}
}

// Extract makes a copy of the install's image a source of the node.
func Extract(install *choose.Install, serving facts.Serving) Plan {
	system, image := install.Node.System, install.Image
	cure := Cure{ID: report.Mount, Subject: "--extract"}
	if serving.Lost != "" && system.Sources.Diverted == nil {
		cure.Instead = report.PackThenFix(install.NewISO.Path, []string{image.Path}, report.Repairs{Extract: true})
		return Plan{cure.refused(words.Sprintf("in %s, %s is behind a link to outside the folder, and that link would break in a copy", image.Name, serving.Lost))}
	}
	return Plan{serve(cure, install, serving, placement{dir: image.CopyFolder(system.Mounts), copied: true})}
}

// placement is where the node's package manager is to find the image, and how it gets there.
type placement struct {
	dir             string
	mounted, copied bool
}

func whyNotInPlace(install *choose.Install) string {
	image := install.Image
	switch install.Hindrance() {
	case choose.FolderOutsideNode:
		return words.Sprintf("%s lies outside the node's tree", image.Path)
	case choose.NodeNotRunning:
		return words.Sprintf("nothing is mounted under --root")
	case choose.NoISO9660:
		return words.Sprintf("the kernel cannot mount an ISO: %s", install.Node.System.Mounts.WhyNoISO9660)
	case choose.DeniedToApt:
		if image.Folder {
			return deniedToApt(image.DeniedToApt)
		}
		return words.Sprintf("apt reads as the user _apt, who may not read the ISO's files (build the ISO with genisoimage -r)")
	}
	return ""
}

func deniedToApt(path string) string {
	return words.Sprintf("apt reads as the user _apt, who may not access %s", path)
}

// serve brings what fix keeps under its base folder, in fstab and in its source list in line with the image.
func serve(cure Cure, install *choose.Install, serving facts.Serving, place placement) Cure {
	system := install.Node.System
	if setting := system.Sources.Diverted; setting != nil {
		cure.Instead = report.Shell(report.Here, system.EditCommand(*setting))
		return cure.refused(words.Sprintf("%s, where fix writes its source", system.DescribeDiversion()))
	}
	if unread := slices.Concat(system.Mounts.Unread, system.Sources.Unread); len(unread) > 0 {
		return cure.refused(unread[0])
	}
	if closed := system.Mounts.BaseDeniedToApt; closed != "" && (place.mounted || place.copied) {
		return cure.refused(deniedToApt(closed))
	}
	mounts, mountRefusal := remount(install, place)
	table, tableRefusal := rewriteFstab(install, place)
	cure.Changes = slices.Concat(mounts, recopy(install, serving, place), table, rewriteSourceList(install, serving, place.dir))
	return cure.refused(cmp.Or(mountRefusal, tableRefusal))
}

// remount takes away every mount of ours but a good one of the image at its place, and makes that one if it is lacking.
func remount(install *choose.Install, place placement) (changes []plan.Change, refusal string) {
	table := install.Node.System.Mounts
	lacking := place.mounted
	for _, stack := range slices.Backward(facts.Stacks(table.Active)) {
		if !table.InBase(stack[0].Target) {
			continue
		}
		if place.mounted && stack[0].Target == place.dir && restsOnImage(install, stack) {
			stack = stack[1:]
			lacking = false
		}
		unmounts, why := unmountAll(stack)
		changes = append(changes, unmounts...)
		refusal = cmp.Or(refusal, why)
	}
	if lacking {
		changes = append(changes, plan.Mount(place.dir, install.Image.Path))
	}
	return changes, refusal
}

// restsOnImage says that the bottom of a stack is a mount of the image as it is now.
func restsOnImage(install *choose.Install, stack facts.Stack) bool {
	bottom := stack[0]
	if bottom.Image != install.Image.Path || bottom.Deleted {
		return false
	}
	if len(stack) > 1 {
		return true // what it shows cannot be seen
	}
	// An image that was overwritten in place is still the same file, but the kernel shows what it cached.
	for _, folder := range install.Node.System.OurFolders() {
		whole := install.HasIndex(folder) && folder.Broken == "" && len(install.MissingIn(folder)) == 0
		if facts.Within(folder.Real, bottom.Target) && !whole {
			return false
		}
	}
	return true
}

func recopy(install *choose.Install, serving facts.Serving, place placement) []plan.Change {
	if !place.copied || serving.CopyCurrent {
		return nil
	}
	dir := install.Node.System.Here(place.dir)
	if serving.Copied {
		return []plan.Change{plan.SetAside(dir), plan.Extract(dir, install.Image.Path)}
	}
	return []plan.Change{plan.Extract(dir, install.Image.Path)}
}

// rewriteFstab leaves one line of ours for a mounted image, and none otherwise.
func rewriteFstab(install *choose.Install, place placement) (changes []plan.Change, refusal string) {
	system := install.Node.System
	var outdated []fstab.Entry
	lacking := place.mounted
	for _, line := range system.Mounts.Boot {
		isRight := line.Target == place.dir && line.Image == install.Image.Path && !line.Required
		switch {
		case lacking && isRight:
			lacking = false
		case line.Image != "" && system.Mounts.InBase(line.Target):
			outdated = append(outdated, line.Entry)
		}
	}
	if !lacking && len(outdated) == 0 {
		return nil, ""
	}
	if refusal := whyNotEdit(fstab.Path, system.Mounts.FstabFlaw); refusal != "" {
		return nil, refusal
	}
	table := fstab.Disable(system.Mounts.Fstab.Data, outdated)
	if lacking {
		table = fstab.Add(table, install.Image.Path, place.dir)
	}
	return write(system, system.Mounts.Fstab, table), ""
}

func rewriteSourceList(install *choose.Install, serving facts.Serving, dir string) []plan.Change {
	system := install.Node.System
	if keepsSourceList(install, dir) {
		return nil
	}
	repositories, _ := repositoriesIn(dir, install, serving)
	return write(system, system.Sources.Ours, sources.Write(system.Manager, repositories))
}

// keepsSourceList says that the sources which already name the image at dir should stay as they are.
func keepsSourceList(install *choose.Install, dir string) bool {
	system := install.Node.System
	var inDir []facts.Folder
	for _, folder := range system.Sources.Folders {
		if facts.Within(folder.Real, dir) {
			inDir = append(inDir, folder)
		}
	}
	switch {
	case !install.Image.IndexedIn(inDir):
		return false
	case !slices.ContainsFunc(inDir, system.IsOurs):
		return true // apt refuses a second source for one folder
	case slices.ContainsFunc(inDir, func(folder facts.Folder) bool { return folder.Untrusted != "" }):
		return false
	}
	// Once the install is done, nothing says any more which packages' signatures matter.
	return len(install.Prediction.Files) == 0
}
