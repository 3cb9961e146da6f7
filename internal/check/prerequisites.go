package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// Prerequisites asks whether the node meets what the installer demands of it. Nearly all of that takes a config.
func Prerequisites(install *choose.Install, installer *facts.Install) []report.Finding {
	if installer == nil || install.PassedOver() || !hasKnownManager(install.Node) {
		return nil
	}
	if !installer.Configured() {
		return withID(report.Prerequisites, ignoredISO(install, installer.Program)...)
	}
	found := install.Node.System.Prerequisites
	if found == nil {
		reason := words.Sprintf("These facts are from an earlier gapready, which did not look.")
		return []report.Finding{report.NotChecked(report.Prerequisites, reason, gatherAgain(install.Node))}
	}
	findings := slices.Concat(
		absentPrograms(install), absentTools(install, installer), securePath(install), foreignAddresses(install, installer),
		absentSourcePaths(install), roomForCopies(install, installer), aptQuestions(install),
		allowedSystem(install, installer), ignoredISO(install, installer.Program), unread(found.Unread))
	if len(findings) == 0 {
		findings = append(findings, pass(words.Sprintf("The node meets what %s demands.", install.Manifest.Title)))
	}
	return withID(report.Prerequisites, findings...)
}

func absentPrograms(install *choose.Install) (findings []report.Finding) {
	for _, program := range install.Manifest.Install.Prerequisites.Programs {
		absent := words.Sprintf("%s is not installed, and %s runs it before it installs anything, even as root.", program, install.Manifest.Title)
		findings = append(findings, demandProgram(install.Node, program, absent)...)
	}
	return findings
}

// absentTools is for a minimal system, such as EL8's, which has no tar.
func absentTools(install *choose.Install, installer *facts.Install) (findings []report.Finding) {
	host := installer.HostOf(install.Node)
	for _, tool := range install.Manifest.Install.Prerequisites.Tools {
		runsEarly := host != nil && slices.Contains(host.Roles, tool.EarlyOn)
		comesAlong := install.InstallerInstalls() && slices.ContainsFunc(install.Prediction.Install, func(step deps.Step) bool { return step.Name == tool.Name })
		if runsEarly || !comesAlong {
			absent := words.Sprintf("%s is not installed, and %s runs it on this node. Install the package of that name first.", tool.Name, install.Manifest.Title)
			findings = append(findings, demandProgram(install.Node, tool.Name, absent)...)
		}
	}
	return findings
}

// demandProgram fails with that sentence if the node lacks the program.
func demandProgram(node *facts.Node, program, absent string) []report.Finding {
	has, searched := node.System.Prerequisites.Has[program]
	switch {
	case !searched:
		return []report.Finding{report.NotChecked(report.Prerequisites, words.Sprintf("These facts do not say whether the node has %s.", program), gatherAgain(node))}
	case !has:
		finding := fail(absent)
		finding.Subject = program
		return []report.Finding{finding}
	}
	return nil
}

func securePath(install *choose.Install) []report.Finding {
	isSet := install.Node.System.Prerequisites.SecurePath
	switch {
	case !install.Manifest.Install.Prerequisites.SecurePath:
	case isSet == nil:
		return []report.Finding{report.NotChecked(report.Prerequisites, words.Sprintf("/etc/sudoers could not be read, which takes root."), gatherAgain(install.Node))}
	case !*isSet:
		finding := fail(words.Sprintf("/etc/sudoers sets no secure_path. %s would set it to /usr/local/bin alone, and sudo would find no other program.", install.Manifest.Title))
		finding.Subject = "/etc/sudoers"
		finding.Evidence = []string{words.Sprintf("Put this into %s:", "/etc/sudoers"), `Defaults secure_path="/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"`}
		finding.Remedy = onNode("visudo", "-f", install.Node.System.FileForCommand("/etc/sudoers"))
		return []report.Finding{finding}
	}
	return nil
}

// foreignAddresses finds an address that the config gives the node and that it lacks, such as a cloud's public one.
func foreignAddresses(install *choose.Install, installer *facts.Install) (findings []report.Finding) {
	host := installer.HostOf(install.Node)
	if host == nil || len(host.Addresses) == 0 {
		return nil
	}
	own := install.Node.System.Prerequisites.Addresses
	if len(own) == 0 {
		return []report.Finding{report.NotChecked(report.Prerequisites, words.Sprintf("Only a running node tells its addresses."), gatherAgain(install.Node))}
	}
	for _, address := range host.Addresses {
		if !slices.Contains(own, address) {
			finding := fail(words.Sprintf("The config gives %s the internal address %s, but it has only %s.", host.Name, address, words.List(own, 5)))
			finding.Subject = address
			findings = append(findings, finding)
		}
	}
	return findings
}

func absentSourcePaths(install *choose.Install) (findings []report.Finding) {
	for _, moved := range install.AbsentSourcePaths() {
		finding := fail(words.Sprintf("%s does not exist, and %s stops when it cannot move it aside.", moved.Path, install.Manifest.Title))
		finding.Subject = moved.Path
		findings = append(findings, offerFix(finding, install.Node, report.Repairs{Clean: true}))
	}
	return findings
}

// roomForCopies fails when the largest file does not fit, and warns when they would not all fit at once.
func roomForCopies(install *choose.Install, installer *facts.Install) []report.Finding {
	folder := install.Manifest.Install.Prerequisites.CopiesTo
	if folder == "" {
		return nil
	}
	freeMiB, measured := install.Node.System.Prerequisites.FreeMiB[folder]
	if !measured {
		return []report.Finding{report.NotChecked(report.Prerequisites, words.Sprintf("The room in %s could not be measured.", folder), gatherAgain(install.Node))}
	}
	sizes := []int64{0}
	if install.Image != nil && install.InstallerMounts() {
		sizes = append(sizes, install.Image.Size)
	}
	for _, binary := range installer.Binaries {
		if binary.Arch == install.Node.OS.Arch {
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
	demands := install.Manifest.Install.Prerequisites
	system := install.Node.System
	if !demands.Terminal || install.Manager != deps.Apt || !install.InstallerInstalls() {
		return nil
	}
	for _, conffile := range demands.Conffiles {
		isNew := len(install.Node.Installed.Named(conffile.Package)) == 0
		if isNew && system.Prerequisites.Has[conffile.Path] && !system.Prerequisites.ConffilesSettled {
			finding := fail(words.Sprintf("%s is there before the package %s, so dpkg will ask which to keep, and %s will wait for ever.", conffile.Path, conffile.Package, install.Manifest.Title))
			file := system.FileForCommand(conffile.Path)
			finding.Subject = conffile.Path
			finding.Remedy = onNode("mv", "-n", file, file+".before")
			findings = append(findings, finding)
		}
	}
	if system.Prerequisites.NeedrestartAsks {
		finding := warn(words.Sprintf("needrestart may ask which services to restart, and then %s waits for ever.", install.Manifest.Title))
		file := system.FileForCommand("/etc/needrestart/conf.d/99-list-only.conf")
		finding.Subject = "needrestart"
		finding.Remedy = report.Shell(report.OnNode, words.Command("echo", `$nrconf{restart} = "l"; $nrconf{kernelhints} = -1;`)+" > "+words.Quote(file))
		findings = append(findings, finding)
	}
	return findings
}

func allowedSystem(install *choose.Install, installer *facts.Install) (findings []report.Finding) {
	demands := install.Manifest.Install.Prerequisites
	settings := installer.Settings
	if demands.Systems == "" && demands.Kernel == "" {
		return nil
	}
	if installer.Program.Release == "" {
		reason, remedy := unknownRelease(install.Manifest)
		return []report.Finding{report.NotChecked(report.Prerequisites, reason, remedy)}
	}
	allowed := strings.Fields(settings[demands.Systems])
	limited := len(allowed) > 0 && settings[demands.AnySystem] != "true"
	if limited && !slices.Contains(allowed, idAsWritten(install.Node.OS)) {
		finding := fail(words.Sprintf("This release of %s allows only %s, and this node is %s.", install.Manifest.Title, words.List(allowed, 10), idAsWritten(install.Node.OS)))
		finding.Subject = "system"
		findings = append(findings, withConfigLine(finding, installer, configLine(demands.AnySystem, "true")))
	}
	oldest := settings[demands.Kernel]
	kernel, _, _ := strings.Cut(install.Node.System.Prerequisites.Kernel, "-")
	switch {
	case oldest == "":
	case kernel == "":
		findings = append(findings, report.NotChecked(report.Prerequisites, words.Sprintf("Only a running node tells its kernel."), gatherAgain(install.Node)))
	case identity.Compare(kernel, oldest) < 0:
		finding := fail(words.Sprintf("The kernel is %s, and %s demands %s or newer.", kernel, install.Manifest.Title, oldest))
		finding.Subject = "kernel"
		findings = append(findings, withConfigLine(finding, installer, configLine(demands.Kernel, kernel)))
	}
	return findings
}

// idAsWritten is the ID as os-release has it: RPM systems put it in quotes, and Debian's do not.
func idAsWritten(system osdetect.Release) string {
	if system.Family == osdetect.RPM {
		return strconv.Quote(system.ID)
	}
	return system.ID
}

// configLine is a setting as withConfigLine takes it.
func configLine(key, value string) string {
	key = "spec." + key
	last := strings.LastIndex(key, ".")
	return key[:last] + " " + key[last+1:] + ": " + value
}

// ignoredISO is for a release that installs from the node's own sources, and goes on when that fails.
func ignoredISO(install *choose.Install, program facts.Program) []report.Finding {
	if !program.IgnoresISO || !install.InstallerInstalls() || install.HasEverything {
		return nil
	}
	if install.Image != nil && install.Image.IndexedIn(install.Node.System.Sources.Folders) {
		return nil
	}
	finding := fail(words.Sprintf("%s %s never uses the ISO, and no source of the node is known to have the packages that it lacks.", install.Manifest.Recognise.Program, program.Release))
	finding.Subject = "release"
	if install.CanBeServed() {
		finding = offerFix(finding, install.Node, serving(install))
	}
	return []report.Finding{finding}
}
