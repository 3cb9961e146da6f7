package check

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
)

// Prerequisites asks whether the node meets what the installer demands of it.
func Prerequisites(install *choose.Install, plan installer.Plan, gaps []need.Gap) []report.Finding {
	if install.PassedOver() || !hasKnownManager(install.Node) {
		return nil
	}
	if install.Planned.Demands == nil {
		return withID(report.Prerequisites, ignoredISO(install, plan)...)
	}
	found := install.Node.System.Prerequisites
	if found == nil {
		reason := words.Sprintf("These facts are from an older gapready, which did not read what the installer requires of a node.")
		return []report.Finding{report.NotChecked(report.Prerequisites, reason, gatherAgain(install.Node))}
	}
	findings := slices.Concat(
		missingPrograms(install), oldSystemd(install), securePath(install), nodeState(install.Node, install.Planned.Demands, install.Manifest.Title),
		absentSourcePaths(install), roomForCopies(install, gaps), aptQuestions(install),
		ignoredISO(install, plan), runtimeDropIns(install, plan), unread(found.Unread))
	if len(findings) == 0 && len(Login(install)) == 0 {
		findings = append(findings, pass(words.Sprintf("The node meets the requirements of %s.", install.Manifest.Title)))
	}
	return withID(report.Prerequisites, findings...)
}

func securePath(install *choose.Install) []report.Finding {
	isSet := install.Node.System.Prerequisites.SecurePath
	switch {
	case !install.Planned.Demands.SecurePath:
	case isSet == nil:
		return []report.Finding{report.NotChecked(report.Prerequisites, words.Sprintf("/etc/sudoers was not checked, because only root may read it."), gatherAgain(install.Node))}
	case !*isSet:
		finding := fail(words.Sprintf("/etc/sudoers sets no secure_path. %s would set it to /usr/local/bin alone, and sudo would find no other program.", install.Manifest.Title))
		finding.Subject = "/etc/sudoers"
		finding.Evidence = []string{words.Sprintf("Put this into %s:", "/etc/sudoers"), facts.SecurePathLine}
		finding.Remedy = onNode("visudo", "-f", install.Node.System.FileForCommand("/etc/sudoers"))
		return []report.Finding{finding}
	}
	return nil
}

func absentSourcePaths(install *choose.Install) (findings []report.Finding) {
	for _, moved := range install.AbsentSourcePaths() {
		finding := fail(words.Sprintf("%s does not exist, and %s fails when it tries to back that up.", moved.Path, install.Manifest.Title))
		finding.Subject = moved.Path
		findings = append(findings, offerFix(finding, install.Node, report.Repairs{Clean: true}))
	}
	return findings
}

// roomForCopies fails when the largest file does not fit, and warns when they would not all fit at once.
func roomForCopies(install *choose.Install, gaps []need.Gap) []report.Finding {
	folder := install.Planned.Demands.CopiesTo
	if folder == "" {
		return nil
	}
	freeMiB, measured := install.Node.System.Prerequisites.FreeMiB[folder]
	if !measured {
		return []report.Finding{report.NotChecked(report.Prerequisites, words.Sprintf("The free space in %s could not be measured.", folder), gatherAgain(install.Node))}
	}
	sizes := []int64{0}
	if install.Image != nil && install.InstallerMounts() {
		sizes = append(sizes, install.Image.Size)
	}
	for _, binary := range gaps {
		if binary.Kind == need.File && binary.Arch == install.Node.OS.Arch {
			sizes = append(sizes, binary.Size)
		}
	}
	var total int64
	for _, size := range sizes {
		total += size
	}
	free := freeMiB << 20
	var finding report.Finding
	switch {
	case freeMiB >= facts.AmpleMiB || free >= total:
		return nil
	case free < slices.Max(sizes):
		finding = fail(words.Sprintf("%s has %s free, and %s copies a file of %s there.", folder, words.Size(free), install.Manifest.Title, words.Size(slices.Max(sizes))))
	default:
		finding = warn(words.Sprintf("%s has %s free, and %s copies %s there in all.", folder, words.Size(free), install.Manifest.Title, words.Size(total)))
	}
	finding.Subject = folder
	finding.Remedy = onNode("df", "-h", folder)
	return []report.Finding{finding}
}

// aptQuestions finds what would wait for an answer on a terminal at which nobody sits.
func aptQuestions(install *choose.Install) (findings []report.Finding) {
	demands := install.Planned.Demands
	system := install.Node.System
	if !demands.Terminal || install.Manager != deps.Apt || !install.InstallerInstalls() {
		return nil
	}
	isNew := len(install.Node.Installed.Named("chrony")) == 0
	if isNew && system.Prerequisites.Has[facts.ChronyConf] && !system.Prerequisites.ConffilesSettled {
		finding := fail(words.Sprintf("%s exists, but its package %s is not installed. dpkg will ask which file to keep, and %s will hang.", facts.ChronyConf, "chrony", install.Manifest.Title))
		file := system.FileForCommand(facts.ChronyConf)
		finding.Subject = facts.ChronyConf
		finding.Remedy = onNode("mv", "-n", file, file+".before")
		findings = append(findings, finding)
	}
	if system.Prerequisites.NeedrestartAsks {
		finding := warn(words.Sprintf("needrestart may ask which services to restart, and %s would then hang.", install.Manifest.Title))
		file := system.FileForCommand("/etc/needrestart/conf.d/99-list-only.conf")
		finding.Subject = "needrestart"
		finding.Remedy = report.Shell(report.OnNode, words.Command("echo", `$nrconf{restart} = "l"; $nrconf{kernelhints} = -1;`)+" > "+words.Quote(file))
		findings = append(findings, finding)
	}
	return findings
}

// ignoredISO reports missing packages for a release that installs only from the node's own sources, and continues when that
// fails.
func ignoredISO(install *choose.Install, plan installer.Plan) []report.Finding {
	if !plan.IgnoresISO || !install.InstallerInstalls() || install.HasEverything {
		return nil
	}
	if install.Image != nil && install.Image.IndexedIn(install.Node.System.Sources.Folders) {
		return nil
	}
	finding := fail(words.Sprintf("%s %s never uses the ISO, and none of the node's package sources is known to have the missing packages.", install.Manifest.Recognise.Program, plan.Release))
	finding.Subject = "release"
	if install.CanBeServed() {
		finding = offerFix(finding, install.Node, serving(install))
	}
	return []report.Finding{finding}
}
