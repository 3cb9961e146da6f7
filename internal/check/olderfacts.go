package check

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// withGapsInSettings turns the passes that older facts cannot vouch for into checks that were not made.
// A fault that those facts do show stands.
func withGapsInSettings(node *facts.Node, findings []report.Finding) []report.Finding {
	if !node.Remote {
		return findings
	}
	system := node.System
	var gaps []report.ID
	if !system.Sources.OptionsRead && system.Manager != deps.Apt {
		gaps = append(gaps, report.RepoSources)
	}
	if !system.Sources.OptionsRead && len(system.Sources.Folders) > 0 {
		gaps = append(gaps, report.Mount)
	}
	if !system.Packaging.FilesRead && system.Manager != deps.Yum {
		gaps = append(gaps, report.PackageManager)
	}
	findings = slices.DeleteFunc(findings, func(finding report.Finding) bool {
		return finding.Status == report.Pass && slices.Contains(gaps, finding.ID)
	})
	for _, id := range gaps {
		reason := words.Sprintf("These facts are from an older gapready, which did not read all of the package manager's settings.")
		findings = append(findings, report.NotChecked(id, reason, gatherAgain(node)))
	}
	return findings
}
