package check

import (
	"slices"
	"strings"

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
		findings = append(findings, withID(report.Config, pass(words.Sprintf("The settings are valid for %s.", installerName(in))))...)
	}
	return slices.Concat(findings,
		Artifact(in.Manifest, in.Bundle, in.Plan, installsPackages(in)),
		Gaps(need.File, in.Gaps, in.Bundle),
		Gaps(need.Image, in.Gaps, in.Bundle),
		FileServers(in.Plan, in.Gaps, in.Nodes),
		Registry(in.Plan, in.Nodes, in.Controller.Pushes))
}

// installerName is "KubeKey v3.1.12".
func installerName(in Input) string {
	return strings.TrimSpace(in.Manifest.Title + " " + in.Plan.Release)
}

// describeInstall gives the report the installer's name, the count of its needs, and the commands that install.
func describeInstall(r *report.Report, in Input) {
	r.Installer = installerName(in)
	counts := map[need.Kind]int{}
	for _, gap := range in.Gaps {
		counts[gap.Kind]++
	}
	if len(in.Gaps) > 0 {
		r.Stock = words.Commas([]string{words.Sprintf("%d files", counts[need.File]), words.Sprintf("%d container images", counts[need.Image])})
	}
	if in.Bundle == nil || len(in.Plan.Steps) == 0 {
		return
	}
	var commands [][]string
	for i, step := range in.Plan.Steps {
		commands = append(commands, argumentsOf(step, installsPackages(in)))
		line := words.Command(commands[i]...)
		if i == 0 {
			line = atTop(in.Bundle.Top, commands[i])
		}
		r.InstallSteps = append(r.InstallSteps, report.InstallStep{Title: step.Title, Command: line})
	}
	r.Install = atTop(in.Bundle.Top, commands...)
}

func installsPackages(in Input) bool {
	return slices.ContainsFunc(in.Installs, (*choose.Install).InstallerInstalls)
}

func argumentsOf(step installer.Step, withPackages bool) []string {
	if withPackages {
		return slices.Concat(step.Args, step.ForPackages)
	}
	return step.Args
}

func checkAgain() report.Remedy { return report.Again(report.Here, report.Rerun{Verb: report.Check}) }
