package check

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// checkFolder is the part of the mount check for a repository that a source names on the node.
func checkFolder(install *choose.Install, folder facts.Folder) []mountFault {
	system := install.Node.System
	ours := system.IsOurs(folder)
	switch {
	case folder.Fingerprint == "":
		return emptyFolder(install, folder)
	case folder.DeniedToApt != "":
		finding := fail(words.Sprintf("apt reads %s as the user _apt, who may not access %s. apt will say \"File not found\".", folder.Path, folder.DeniedToApt))
		finding.Subject = folder.Path
		finding.Remedy = onNode("chmod", "o+rX", system.PathForCommand(folder.DeniedToApt))
		return []mountFault{{finding, ours}}
	case ours && install.Image != nil && !install.HasIndex(folder):
		return folderFault(install, folder,
			fail(words.Sprintf("The package source that fix added for %s, %s, no longer matches %s.", system.Manager, folder.Path, install.Image.Name)))
	case folder.Untrusted != "" && system.Manager != deps.Apt:
		return untrustedIndex(install, folder)
	case folder.Untrusted != "":
		return untrustedFolder(install, folder)
	case folder.Expired != "":
		return expiredFolder(install, folder)
	case install.HasIndex(folder):
		return slices.Concat(incompleteFolder(install, folder), withheldInFolder(install, folder))
	}
	return nil
}

// folderFault gives a finding its subject and, for someone else's source, the remedy of editing that.
func folderFault(install *choose.Install, folder facts.Folder, finding report.Finding) []mountFault {
	system := install.Node.System
	finding.Subject = folder.Path
	if !finding.Remedy.Any() {
		finding.Remedy = edit(system, folder.Place)
	}
	return faultOfEither(install, finding, system.IsOurs(folder))
}

// incompleteFolder reports a folder that has the ISO's index, but is a partial copy or a copy of an older ISO.
func incompleteFolder(install *choose.Install, folder facts.Folder) []mountFault {
	image := install.Image.Name
	missing, needed := install.MissingIn(folder), install.NeededButMissingIn(folder)
	var finding report.Finding
	switch {
	case folder.Broken != "":
		passedOver := folder.Optional && install.Served()
		finding.Status = failIf(!install.PutsAside(folder.File) && !passedOver)
		finding.Summary = words.Sprintf("%s, the source at %s, has an incomplete copy of the index of %s: %s.", folder.Path, folder.Place, image, folder.Broken)
	case len(needed) > 0:
		finding.Status = failIf(takesFilesFrom(install, folder))
		finding.Summary = words.Sprintf("%s, the source at %s, has the index of %s, but files that the install needs are missing or damaged: %s.", folder.Path, folder.Place, image, words.List(needed, 3))
	case folder.Unchecked != "" && takesFilesFrom(install, folder):
		finding = unknown(words.Sprintf("%s, the source at %s, has the index of %s, but its files could not be checked: %s.", folder.Path, folder.Place, image, folder.Unchecked))
		finding.Subject = folder.Path
		return []mountFault{{Finding: finding}}
	case len(missing) > 0:
		finding = warn(words.Sprintf("%s, the source at %s, has the index of %s, but files are missing or damaged: %s.", folder.Path, folder.Place, image, words.List(missing, 3)))
	default:
		return nil
	}
	if !install.Node.System.IsOurs(folder) {
		finding.Evidence = []string{words.Sprintf("Copy or mount the ISO there again, or disable the source.")}
	}
	return folderFault(install, folder, finding)
}

// takesFilesFrom says that the install depends on this source's files. apt turns to another source that has a file, and yum does not.
func takesFilesFrom(install *choose.Install, folder facts.Folder) bool {
	system := install.Node.System
	if install.PutsAside(folder.File) {
		return false
	}
	checked := slices.DeleteFunc(slices.Clone(system.Sources.Folders), func(other facts.Folder) bool { return other.Unchecked != "" })
	return system.Manager != deps.Apt || !install.ServedBy(checked)
}

func untrustedFolder(install *choose.Install, folder facts.Folder) []mountFault {
	stays := !install.PutsAside(folder.File)
	var finding report.Finding
	if folder.Listed {
		finding.Status = failIf(stays && install.HasIndex(folder))
		finding.Summary = words.Sprintf("apt does not trust %s, the source at %s: %s. So apt-get install -y refuses its packages.", folder.Path, folder.Place, folder.Untrusted)
	} else {
		finding.Status = failIf(stays)
		finding.Summary = words.Sprintf("apt does not trust %s, the source at %s: %s. So apt-get update fails.", folder.Path, folder.Place, folder.Untrusted)
	}
	if !install.Node.System.IsOurs(folder) {
		finding.Evidence = []string{words.Sprintf("If you trust the source, add [trusted=yes] to the line, or Trusted: yes to the stanza.")}
	}
	return folderFault(install, folder, finding)
}

func emptyFolder(install *choose.Install, folder facts.Folder) []mountFault {
	system := install.Node.System
	hasVariable := strings.Contains(folder.Path, "$") && system.Manager != deps.Apt
	if hasVariable || strings.Contains(folder.Path, "$(ARCH)") {
		finding := unknown(words.Sprintf("The package source at %s uses %s, which has a variable whose value is not known.", folder.Place, folder.Path))
		finding.Subject = folder.Path
		return []mountFault{{Finding: finding}}
	}
	toMount := notYetMounted(system.Mounts, folder.Real)
	if toMount != "" && !system.Live {
		return nil // the node mounts it when it runs
	}
	finding := report.Finding{Status: failIf(emptyFolderStops(install, folder))}
	if system.Manager == deps.Apt {
		finding.Summary = words.Sprintf("The package source at %s is empty: %s has no Packages or Release file.", folder.Place, folder.Path)
	} else {
		finding.Summary = words.Sprintf("The package source at %s is empty: %s has no repodata/repomd.xml.", folder.Place, folder.Path)
	}
	if folder.FallsOnline {
		finding.Summary = words.Join(finding.Summary, words.Sprintf("The source's other addresses are on the internet."))
	}
	if toMount != "" {
		finding.Evidence = []string{words.Sprintf("fstab has a line for %s.", toMount)}
		finding.Remedy = onNode("mount", system.PathForCommand(toMount))
	}
	return folderFault(install, folder, finding)
}

// emptyFolderStops says that a source with no index will stop the install.
func emptyFolderStops(install *choose.Install, folder facts.Folder) bool {
	switch {
	case folder.FallsOnline && install.PutsAside(folder.File):
		return false
	case folder.Optional: // the manager goes on, but needs the packages from somewhere
		return !install.InstallerReplacesSources() && !install.Served()
	}
	return true
}

// notYetMounted returns the target of the line of fstab that would fill a folder, if that line can be mounted and is not.
func notYetMounted(mounts facts.Mounts, dir string) string {
	line := bootMountOver(mounts, dir)
	if line == nil || (line.Image != "" && line.RealImage == "") {
		return ""
	}
	if slices.ContainsFunc(mounts.Active, func(mount facts.Mount) bool { return mount.Target == line.Target }) {
		return ""
	}
	return line.Target
}
