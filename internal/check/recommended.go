package check

import (
	"fmt"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/report"
)

// recommendedFindings is for an install that is sound by itself, but not with the recommended packages that dnf and apt add.
func (t target) recommendedFindings() []report.Finding {
	result := t.predictWithRecommended()
	if result.Verdict == deps.Installable {
		return nil
	}
	manager := t.manager()
	finding := report.Finding{ID: report.Packages, Status: report.Fail, Subject: "recommended", Evidence: slices.Concat(result.Problems, planLines(result))}
	outcome := "it will stop"
	switch {
	case result.Verdict == deps.Unknown:
		finding.Status, outcome = report.Unknown, result.Reason
	case result.Silent:
		outcome = "it would silently remove " + words.List(stepNames(result.Remove), 3)
	}
	if !t.installerRunsManager() {
		finding.Status = report.Warn
	}
	finding.Summary = fmt.Sprintf("Unless it is told not to, %s also installs recommended packages, and with those %s.", manager, outcome)
	tell := words.Command("sed", "-i", "--follow-symlinks", "-e", "/^install_weak_deps *=/d", "-e", `/^\[main\]/a install_weak_deps=False`, t.pathForCommand("etc/dnf/dnf.conf"))
	if manager == deps.Apt {
		tell = words.Command("echo", `APT::Install-Recommends "false";`) + " >> " + words.Command(t.pathForCommand("etc/apt/apt.conf"))
	}
	if finding.Next, finding.Partial = tell, t.Remote; t.Remote {
		finding.Evidence = append(finding.Evidence, "Run the command on the node itself.")
	}
	return []report.Finding{finding}
}

// installerRunsManager is false when the operator installs with the command that fix prints, which leaves weak dependencies out.
func (t target) installerRunsManager() bool {
	return t.Manifest.Sources != "" && t.Manifest.InstallsOn(t.node.OS)
}

// followsRecommended says that a plain install, sound by itself, would add weak dependencies. yum 3 has none.
func (t target) followsRecommended() bool {
	return t.image != nil && t.wantsPackages() && t.predict().Verdict == deps.Installable && !t.node.Installed.Settings().NoRecommends && t.manager() != deps.Yum
}

// predictWithRecommended is installable, too, when the question does not arise.
func (t target) predictWithRecommended() deps.Result {
	fine := deps.Result{Verdict: deps.Installable}
	if !t.followsRecommended() {
		return fine
	}
	contents := t.image.Contents[t.node.OS.Arch]
	if t.manager() == deps.Dnf && len(contents.Damaged)+len(contents.Repository.Damaged) == 0 {
		return fine // dnf's can spoil only the download
	}
	return t.predictWith(true)
}
