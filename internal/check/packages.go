package check

import (
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
)

// Packages words the prediction: one finding for the packages, and one more if their weak dependencies spoil it.
// The bundle may be nil.
func Packages(bundle *facts.Bundle, install *choose.Install) []report.Finding {
	switch {
	case install.PassedOver():
		return withID(report.Packages, skip(words.Sprintf("The host is in none of the groups that %s installs.", install.Manifest.Title)))
	case install.Planned.NoPackages:
		return withID(report.Packages, skip(words.Sprintf("%s installs no packages on a host with these roles.", install.Manifest.Title)))
	case bundle == nil:
		return []report.Finding{packagesWithoutBundle(install.Node)}
	case install.Choice.Reason == choose.OnMirror:
		reason := words.Sprintf("The packages come from a source on the network, whose index was not read.")
		return []report.Finding{report.NotChecked(report.Packages, reason, checkWithRepo(install))}
	case !install.WantsPackages():
		return []report.Finding{noPackagesNamed(bundle)}
	}
	var finding report.Finding
	switch install.Prediction.Verdict {
	case deps.Installable:
		finding = installable(install.Prediction.Result)
	case deps.Unknown:
		finding = unpredictable(install)
	default:
		finding = failing(install)
	}
	if install.Image != nil {
		finding.Subject = install.Image.Name
	}
	if !install.InstallerInstalls() && install.Node.Installed != nil && !install.HasEverything {
		finding = leftToOperator(install, finding)
	}
	// This spares the operator a trip across the gap for packages that the bundle already has.
	if better := install.Choice.Better; better != nil && install.Image != nil && finding.Status == report.Fail {
		finding.Evidence = append(finding.Evidence, words.Sprintf("The packages would install from %s. To use that ISO, pass it with --iso.", better.Image.Name))
		finding.Remedy = report.FixWithISO(better.Image.Path)
	}
	return withID(report.Packages, slices.Concat([]report.Finding{finding}, recommended(install), undecidedPackages(install))...)
}

func undecidedPackages(install *choose.Install) []report.Finding {
	if len(install.Undecided) == 0 {
		return nil
	}
	reason := words.Sprintf("Depending on its settings, %s also installs %s.", install.Manifest.Title, words.List(install.Undecided, len(install.Undecided)))
	return []report.Finding{report.NotChecked(report.Packages, reason, report.Again(report.Here, report.Rerun{Verb: report.Check, Packages: strings.Join(install.Undecided, " ")}))}
}

func installable(result deps.Result) report.Finding {
	clauses := []string{words.Sprintf("%d to install, %d to upgrade, nothing downgraded or removed", len(result.Install), len(result.Upgrade))}
	var upgrades []string
	for _, step := range result.Upgrade {
		upgrades = append(upgrades, words.Sprintf("%s from %s to %s", step.Name, step.From, step.Version))
	}
	if upgrades != nil {
		clauses = append(clauses, words.Sprintf("upgrades %s", words.List(stepNames(result.Upgrade), len(upgrades))))
	}
	for _, step := range result.Replace {
		clauses = append(clauses, words.Sprintf("%s replaces %s", step.Name, step.From))
	}
	summary := strings.Join(clauses, "; ")
	finding := pass(summary)
	if len(result.AbsentOptional) > 0 {
		finding = warn(words.Join(words.Sentence(summary), words.Sprintf("Optional, and not in the ISO: %s.", words.List(result.AbsentOptional, len(result.AbsentOptional)))))
	}
	finding.Evidence = upgrades
	return finding
}

func unpredictable(install *choose.Install) report.Finding {
	finding := unknown(words.Sprintf("Cannot tell whether the packages will install: %s.", whyUnknown(install, install.Prediction)))
	finding.Evidence = problems(install, install.Prediction)
	if install.Prediction.NeedsRepack() {
		finding.Remedy = repack(install)
	}
	return finding
}

func whyUnknown(install *choose.Install, prediction choose.Prediction) string {
	switch doubt := prediction.Doubt; {
	case doubt == choose.NoImage:
		return words.Sprintf("there is no ISO to install them from")
	case doubt == choose.InstalledUnread:
		return words.Sprintf("cannot read the installed packages: %s", install.Node.InstalledError)
	case doubt == choose.NoIndex:
		return words.Sprintf("%s has no index that this node can use", install.Image.Name)
	case doubt == choose.HeaderUnread:
		return words.Sprintf("cannot read %s: %v", prediction.UnreadHeader.Path, words.Cause(prediction.UnreadHeader.Err))
	case doubt == choose.WrongForm && prediction.NestedIn != "":
		return words.Sprintf("%s has its repository in %s, and %s expects it at the top of the ISO", install.Image.Name, prediction.NestedIn, install.Manifest.Title)
	case doubt == choose.WrongForm:
		return words.Sprintf("the index of %s is compressed with zstd, which yum 3 cannot read", install.Image.Name)
	}
	return prediction.Reason
}

func failing(install *choose.Install) report.Finding {
	prediction := install.Prediction
	finding := fail(howItFails(prediction.Result, install.Manager, path.Base(install.Image.Path)))
	finding.Evidence = problems(install, prediction)
	if len(prediction.Missing) > 0 {
		finding.Evidence = append(finding.Evidence, words.Sprintf("Missing packages: %s", strings.Join(stepVersions(prediction.Missing), ", ")))
	}
	if prediction.StopsSSHD && len(prediction.Missing) == 0 {
		return upgradeSSHDFirst(finding, install)
	}
	if install.Image.OverHTTP {
		finding.Remedy = report.ByTrip()
		return finding
	}
	finding.Remedy = acrossTheGap(install)
	return finding
}

// upgradeSSHDFirst adds the remedy of upgrading sshd from the ISO, to match the ISO's OpenSSL. The installer does not ask for
// that upgrade.
func upgradeSSHDFirst(finding report.Finding, install *choose.Install) report.Finding {
	finding.Evidence = append(finding.Evidence, words.Sprintf("%s has a newer %s. Upgrade it on the node before the install.", install.Image.Name, deps.SSHServer))
	if system := install.Node.System; install.Served() || install.ServedByMirrors() {
		finding.Remedy = report.Shell(report.OnNode, sources.UpgradeCommand(system.Manager, system.Enter(), deps.SSHServer))
		return finding
	}
	finding = offerFix(finding, install.Node, serving(install))
	finding.Remedy.Partial = true
	return finding
}

func howItFails(result deps.Result, manager deps.Manager, image string) string {
	if result.Verdict == deps.Blocked {
		return words.Sprintf("%s cannot install the packages from %s.", manager, image)
	}
	downgraded := words.List(stepNames(result.Downgrade), 3)
	removed := words.List(stepNames(result.Remove), 3)
	switch {
	case result.StopsSSHD:
		return words.Sprintf("With %s, %s would upgrade OpenSSL but not OpenSSH, and sshd would no longer start.", image, manager)
	case result.Silent && removed == "":
		return words.Sprintf("Dependency conflict: with %s, %s would silently downgrade %s.", image, manager, downgraded)
	case result.Silent && downgraded == "":
		return words.Sprintf("Dependency conflict: with %s, %s would silently remove %s.", image, manager, removed)
	case result.Silent:
		return words.Sprintf("Dependency conflict: with %s, %s would silently downgrade %s and remove %s.", image, manager, downgraded, removed)
	case removed == "":
		return words.Sprintf("%[2]s will fail: the node's %[3]s is newer than the packages in %[1]s allow.", image, manager, downgraded)
	case downgraded == "":
		return words.Sprintf("%[2]s will fail: the packages in %[1]s conflict with the node's %[3]s.", image, manager, removed)
	}
	return words.Sprintf("%[2]s will fail: the node's %[3]s is newer than the packages in %[1]s allow, and %[4]s would have to be removed.", image, manager, downgraded, removed)
}

// leftToOperator returns the finding for a node on which the installer installs no packages. byHand is the finding for an install
// by hand.
func leftToOperator(install *choose.Install, byHand report.Finding) report.Finding {
	lacking := stepNames(install.Lacking)
	finding := byHand
	finding.Status = report.Fail
	finding.Summary = words.Sprintf("%s installs no packages on %s. Install %s first.",
		install.Manifest.Title, install.Node.OS.Name, words.List(lacking, len(lacking)))
	finding.Evidence = slices.Concat([]string{byHand.Summary}, byHand.Evidence)
	if install.Prediction.Verdict != deps.Installable {
		return finding
	}
	if install.Served() {
		system := install.Node.System
		finding.Remedy = report.Shell(report.OnNode, sources.InstallCommand(system.Manager, system.Enter(), install.NamesToInstall()))
		return finding
	}
	advice := words.Sprintf("`fix --mount` adds the ISO as a package source, and prints the install command.")
	if install.ServesByCopy() {
		advice = words.Sprintf("`fix --extract` adds the ISO as a package source, and prints the install command.")
	}
	finding.Summary = words.Join(finding.Summary, advice)
	finding = offerFix(finding, install.Node, serving(install))
	finding.Remedy.Partial = true
	return finding
}

// problems lists what stops an install, and what an operator would not expect of one.
func problems(install *choose.Install, prediction choose.Prediction) []string {
	lines := slices.Clone(prediction.Problems)
	for _, file := range prediction.BadFiles {
		lines = append(lines, words.Sprintf("the install needs %s, which %s", file.Path, file.Problem))
	}
	lines = append(lines, tooNewLines(prediction.TooNew)...)
	if release := prediction.RefusedRelease; release != "" {
		lines = append(lines, words.Sprintf("APT::Default-Release is %q in /etc/apt/apt.conf or apt.conf.d, and apt will fail because %s does not have that release; remove the setting", release, install.Image.Name))
	}
	// A package manager that stops downgrades nothing, and its problems name the versions.
	if prediction.Silent || len(prediction.Problems) == 0 {
		for _, step := range prediction.Downgrade {
			lines = append(lines, words.Sprintf("downgrade %s from %s to %s", step.Name, step.From, step.Version))
		}
	}
	for _, name := range stepVersions(prediction.Remove) {
		lines = append(lines, words.Sprintf("remove %s", name))
	}
	return lines
}

func stepNames(steps []deps.Step) []string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = step.Name
	}
	return slices.Compact(names)
}

func stepVersions(steps []deps.Step) []string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = strings.TrimSpace(step.Name + " " + step.Version)
	}
	return slices.Compact(names)
}
