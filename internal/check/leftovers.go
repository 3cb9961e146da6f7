package check

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/fstab"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// Leftovers checks what any known installer left, not only the profile's: a node keeps the debris of each that was tried.
func Leftovers(install *choose.Install) []report.Finding {
	manifest, node := install.Manifest, install.Node
	leftovers := node.System.Leftovers
	var findings []report.Finding
	for _, folder := range leftovers.Folders {
		for _, stack := range slices.Backward(facts.Stacks(folder.Active)) {
			findings = append(findings, leftMounted(node, stack, inTheWay(manifest, folder)))
		}
	}
	findings = append(findings, leftInFstab(manifest, node)...)
	for _, swap := range leftovers.Swaps {
		findings = append(findings, offerClean(leftBackedUp(swap, leftovers.Files), node))
	}
	for _, file := range choose.LooseInstallerFiles(leftovers) {
		finding := fail(words.Sprintf("An earlier install left its package source list, %s.", file.Path))
		finding.Subject = file.Path
		findings = append(findings, offerClean(finding, node))
	}
	for _, place := range leftovers.Strays {
		findings = append(findings, report.Finding{
			Status:  failIf(install.Sources() == "used"),
			Subject: place.String(),
			Summary: words.Sprintf("The package source at %s was left by an installer. No backup of the node's own sources was found, so restore them by hand.", place),
			Remedy:  edit(node.System, place),
		})
	}
	findings = slices.Concat(findings, unread(leftovers.Unread), notSearched(manifest, node))
	switch {
	case len(findings) > 0:
	case node.System.Live:
		findings = append(findings, pass(words.Sprintf("No installer has left a mount, a backup or a source list.")))
	default:
		findings = append(findings, pass(words.Sprintf("No installer has left a backup, a source list or an fstab line.")))
	}
	return withID(report.Leftovers, findings...)
}

func offerClean(finding report.Finding, node *facts.Node) report.Finding {
	return offerFix(finding, node, report.Repairs{Clean: true})
}

// inTheWay reports whether the installer may use the folder. An unknown installer may use any.
func inTheWay(manifest *manifests.Manifest, folder facts.InstallerFolder) bool {
	return manifest.Sources == "" || slices.Contains(manifest.Leftovers.Mounts, folder.Path)
}

func leftMounted(node *facts.Node, stack facts.Stack, inTheWay bool) report.Finding {
	target := stack.Top().Target
	finding := offerClean(report.Finding{
		Status:  failIf(inTheWay),
		Subject: target,
		Summary: words.Sprintf("An earlier install left %s mounted on %s, which makes the next install fail.", words.List(mountNames(stack), 3), target),
	}, node)
	// fix unmounts only what undo can mount again.
	if slices.ContainsFunc(stack, func(mount facts.Mount) bool { return mount.Image == "" }) {
		finding.Remedy = onNode("umount", node.System.PathForCommand(target))
	}
	return finding
}

func leftInFstab(manifest *manifests.Manifest, node *facts.Node) []report.Finding {
	var lines []string
	fails := false
	for _, folder := range node.System.Leftovers.Folders {
		for _, line := range folder.Boot {
			lines = append(lines, words.Sprintf("line %d mounts %s", line.Line, line.Target))
			fails = fails || inTheWay(manifest, folder)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return []report.Finding{offerClean(report.Finding{
		Status:  failIf(fails),
		Subject: fstab.Path,
		Summary: words.Plural(len(lines),
			"An earlier install left %d line in %s, for a mount in the installer's folder.",
			"An earlier install left %d lines in %s, for mounts in the installer's folder.", len(lines), fstab.Path),
		Evidence: lines,
	}, node)}
}

func leftBackedUp(swap facts.Swap, installerFiles []facts.InstallerFile) report.Finding {
	original, found := choose.TrueBackup(swap)
	var finding report.Finding
	switch {
	case !found:
		finding = fail(words.Sprintf("An earlier install left a backup of %s, which makes the next install fail. The backup holds only the installer's own source.", swap.Path))
	case swap.Exists:
		finding = fail(words.Sprintf("An earlier install replaced %s and never restored it. The original is %s.", swap.Path, original.Path))
	default:
		finding = fail(words.Sprintf("%s is missing: an earlier install moved it to %s and never restored it.", swap.Path, original.Path))
	}
	finding.Subject = swap.Path
	for _, backup := range swap.Backups {
		if backup.Path != original.Path {
			finding.Evidence = append(finding.Evidence, words.Sprintf("backup that will not be restored: %s", backup.Path))
		}
	}
	for _, file := range installerFiles {
		if found && facts.Within(file.Real, swap.Path) {
			finding.Evidence = append(finding.Evidence, words.Sprintf("the installer's own source list: %s", file.Path))
		}
	}
	return finding
}

// notSearched reports facts that were gathered without the user's own profile, so that its leftovers were not searched for.
func notSearched(manifest *manifests.Manifest, node *facts.Node) []report.Finding {
	unsought := func(trace string) bool { return !slices.Contains(node.System.Leftovers.Searched, trace) }
	if !slices.ContainsFunc(facts.Traces(manifest.Leftovers), unsought) {
		return nil
	}
	return []report.Finding{{
		Status:   report.Unknown,
		Subject:  "profile",
		Summary:  words.Sprintf("The facts were gathered without this profile, so this installer's leftovers were not checked."),
		Evidence: []string{words.Sprintf("Gather the facts again on the node. To skip this check, add --ignore leftovers:profile.")},
		Remedy:   gatherAgain(node),
	}}
}
