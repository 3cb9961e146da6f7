package check

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// This file is the part of the packages check that says where the manifest's table may not be what the installer asks for.

// PackageTable compares the table with the installer's release, and with the checkout, which may be nil.
func PackageTable(manifest *manifests.Manifest, playbooks *facts.Playbooks, release string, installs []*choose.Install) []report.Finding {
	known := manifest.Playbooks
	var findings []report.Finding
	switch {
	case release == "":
		reason := words.Sprintf("The bundle does not tell which release of %s it is, so the packages of %s were taken.", manifest.Title, known.Newest)
		findings = append(findings, report.NotChecked(report.Packages, reason, report.Again(report.Here, report.Rerun{Verb: report.Check, InstallerVersion: "VERSION"})))
	case !known.Covers(release):
		reason := words.Sprintf("gapready knows the packages of %s %s to %s, and this is %s, which may install others.", manifest.Title, known.Oldest, known.Newest, release)
		findings = append(findings, report.NotChecked(report.Packages, reason, alsoWant("NAME")))
	}
	if playbooks == nil {
		return findings
	}
	if len(playbooks.Others) > 0 {
		finding := warn(words.Sprintf("The bundle has several checkouts of %s, and the newest was judged: %s. Name another as the bundle to judge that.", manifest.Title, playbooks.Path))
		finding.Evidence = playbooks.Others
		findings = append(findings, finding)
	}
	if unseen := unseenNames(manifest.Packages, playbooks.Packages, installs); len(unseen) > 0 {
		reason := words.Sprintf("The checkout's own list has %s, which gapready's table has never seen.", words.List(unseen, 10))
		findings = append(findings, report.NotChecked(report.Packages, reason, alsoWant(unseen...)))
	}
	return withID(report.Packages, append(findings, unread(playbooks.Unread)...)...)
}

func unseenNames(packages manifests.Packages, listed []string, installs []*choose.Install) []string {
	seen := slices.Clone(installs[0].Required) // with what --package names
	for _, row := range slices.Concat(packages.Table, packages.OptionalTable) {
		seen = append(seen, row.Names...)
	}
	return slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return slices.Contains(seen, name) })
}

// beyondTable says what the node's settings add that was not judged.
func beyondTable(install *choose.Install) []report.Finding {
	packages, title := install.Manifest.Packages, install.Manifest.Title
	isJudged := func(name string) bool { return slices.Contains(install.Required, name) }
	var findings []report.Finding
	table := install.Target.Select(packages.Table)
	if maybe := slices.DeleteFunc(table.Maybe, isJudged); len(maybe) > 0 {
		reason := words.Sprintf("Only Ansible can work out %s, which decides whether %s installs %s.", words.List(table.Undecided, 3), title, words.List(maybe, 10))
		findings = append(findings, report.NotChecked(report.Packages, reason, alsoWant(maybe...)))
	}
	unjudged := install.Target.Select(packages.UnjudgedTable)
	if names := slices.DeleteFunc(slices.Concat(unjudged.Names, unjudged.Maybe), isJudged); len(names) > 0 {
		reason := words.Sprintf("With these settings %s also installs %s, which may come from a repository that it adds.", title, words.List(names, 10))
		findings = append(findings, report.NotChecked(report.Packages, reason, alsoWant(names...)))
	}
	return findings
}

func alsoWant(packages ...string) report.Remedy {
	return report.Again(report.Here, report.Rerun{Verb: report.Check, Packages: strings.Join(packages, " ")})
}

// judgePlaybooks has the checks of an installer that is a checkout of playbooks, as far as they are about no one node.
func judgePlaybooks(in Input) []report.Finding {
	if in.Bundle == nil || in.Manifest.Playbooks.Format == "" {
		return nil
	}
	playbooks := in.Bundle.Playbooks
	return slices.Concat(
		PackageTable(in.Manifest, playbooks, in.Release, in.Installs),
		OfflineSettings(in.Manifest, playbooks, in.Installs, in.Endpoints),
		AnsibleRange(in.Manifest.Title, in.Controller.Ansible, playbooks),
	)
}
