package check

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
)

// checkInstaller returns the findings about what the installer takes besides packages.
func checkInstaller(in Input) []report.Finding {
	findings := slices.Clone(in.Plan.Findings)
	if in.Bundle == nil {
		return findings
	}
	isAboutConfig := func(finding report.Finding) bool { return finding.ID == report.Config }
	if in.Plan.Release != "" && len(in.Plan.Steps) > 0 && !slices.ContainsFunc(findings, isAboutConfig) {
		findings = append(findings, withID(report.Config, pass(words.Sprintf("The settings suit %s.", installerName(in))))...)
	}
	return slices.Concat(findings,
		Artifact(in.Manifest, in.Bundle, in.Plan, installsPackages(in)),
		Gaps(need.File, in.Gaps, in.Bundle),
		Gaps(need.Image, in.Gaps, in.Bundle),
		Registry(in.Plan))
}

// installerName is "KubeKey v3.1.12".
func installerName(in Input) string { return in.Manifest.Title + " " + in.Plan.Release }

func installsPackages(in Input) bool {
	return slices.ContainsFunc(in.Installs, (*choose.Install).InstallerInstalls)
}

// installCommand is the plan's steps as one shell line, or "" if it has none.
func installCommand(in Input) string {
	if in.Bundle == nil || len(in.Plan.Steps) == 0 {
		return ""
	}
	var commands [][]string
	for _, step := range in.Plan.Steps {
		commands = append(commands, argumentsOf(step, installsPackages(in)))
	}
	return atTop(in.Bundle.Top, commands...)
}

func argumentsOf(step installer.Step, withPackages bool) []string {
	if withPackages {
		return slices.Concat(step.Args, step.ForPackages)
	}
	return step.Args
}

func checkAgain() report.Remedy { return report.Again(report.Here, report.Rerun{Verb: report.Check}) }
