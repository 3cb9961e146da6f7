package check

import (
	"path"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/fstab"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
)

// howImageIsServed is the part of the mount check that says how the image reaches the node's package manager.
func howImageIsServed(install *choose.Install, whyUnverified string) []report.Finding {
	system := install.Node.System
	ours := system.OurFolders()
	switch {
	case waitsForBoot(system):
		return nil
	case len(ours) > 0 && (install.Image == nil || install.ServedBy(ours)):
		return append([]report.Finding{servedByFix(install, ours, whyUnverified)}, goneAfterReboot(install, ours)...)
	case !install.NeedsSource() || install.Image.OverHTTP:
		return nil
	case install.InstallerUsesSources() && install.MayUseMirror():
		return nil // repo.sources checks that
	}
	return notServed(install)
}

func notServed(install *choose.Install) []report.Finding {
	system, name := install.Node.System, install.Image.Name
	finding := warn(words.Sprintf("%s is not mounted, and is not a package source of this node. `fix --mount` or `fix --extract` makes it a source of %s.", name, system.Manager))
	finding.Subject = name
	finding = offerFix(finding, install.Node, serving(install))
	if !install.NeedsPackages() {
		return []report.Finding{finding}
	}
	if i := slices.IndexFunc(system.Sources.Folders, facts.Folder.Readable); i >= 0 {
		other := system.Sources.Folders[i]
		reason := words.Sprintf("%s will install from %s, whose packages were not checked.", install.Manifest.Title, other.Path)
		checkISO := report.Again(report.Here, report.Rerun{Verb: report.Check, ISO: system.Here(other.Real)})
		return []report.Finding{finding, report.NotChecked(report.Mount, reason, checkISO)}
	}
	finding.Status = report.Fail
	finding.Evidence = append(finding.Evidence, words.Sprintf("%s needs packages on this node, which has no usable package source. `gapready serve` can serve them to every node from one machine.", install.Manifest.Title))
	return []report.Finding{finding}
}

// waitsForBoot says that our source is empty only because the node is not running. It is asked once that source has passed.
func waitsForBoot(system facts.System) bool {
	ours := system.OurFolders()
	return len(ours) > 0 && ours[0].Fingerprint == ""
}

func servedByFix(install *choose.Install, ours []facts.Folder, whyUnverified string) report.Finding {
	system, dir := install.Node.System, commonFolder(ours)
	serves := words.Sprintf("%s serves an ISO to %s.", dir, system.Manager)
	if install.Image != nil {
		serves = words.Sprintf("%s serves %s to %s.", dir, install.Image.Name, system.Manager)
	}
	var signatures string
	switch {
	case !slices.ContainsFunc(ours, func(folder facts.Folder) bool { return folder.Unverified }):
		signatures = words.Sprintf("Signature checking is on.")
	case whyUnverified != "":
		signatures = words.Sprintf("Signature checking is off: %s.", whyUnverified)
	default:
		signatures = words.Sprintf("Signature checking is off.")
	}
	finding := report.Finding{Status: report.Pass, Subject: dir}
	if names := install.NamesToInstall(); len(names) > 0 {
		finding.Summary = words.Join(serves, signatures, words.Sprintf("To install from this source only:"))
		finding.Remedy = report.Shell(report.OnNode, sources.InstallCommand(system.Manager, system.Enter(), names))
	} else {
		finding.Summary = words.Join(serves, signatures, words.Sprintf("`%s` installs from this source only. To read the source's index:", sources.InstallHint(system.Manager)))
		finding.Remedy = report.Shell(report.OnNode, sources.IndexCommand(system.Manager, system.Enter()))
	}
	return finding
}

// commonFolder is the lowest folder that holds them all.
func commonFolder(folders []facts.Folder) string {
	dir := folders[0].Path
	for _, folder := range folders {
		for !facts.Within(folder.Path, dir) && dir != path.Dir(dir) {
			dir = path.Dir(dir)
		}
	}
	return dir
}

// goneAfterReboot reports a mount that fix made and whose line in fstab is gone.
func goneAfterReboot(install *choose.Install, ours []facts.Folder) []report.Finding {
	mounts, folder := install.Node.System.Mounts, ours[0].Real
	mounted := slices.ContainsFunc(mounts.Active, func(mount facts.Mount) bool {
		return mounts.InBase(mount.Target) && facts.Within(folder, mount.Target)
	})
	if !mounted || bootMountOver(mounts, folder) != nil || len(mounts.Unread) > 0 {
		return nil
	}
	finding := warn(words.Sprintf("%s has no line for %s, so that source will be empty after a reboot.", fstab.Path, commonFolder(ours)))
	finding.Subject = fstab.Path
	return []report.Finding{offerServing(finding, install, report.Repairs{Mount: true})}
}
