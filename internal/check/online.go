package check

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
)

// This file has the part of the repo.sources check for public sources that --disable-online cannot turn off.

// beyondEditing returns the findings for those sources, and the node's source lists without them.
func beyondEditing(install *choose.Install) (findings []report.Finding, rest []facts.SourceFile) {
	system := install.Node.System
	for _, file := range system.Sources.Files {
		if system.Sources.IsRewritten(file.Path) && slices.ContainsFunc(file.Entries, file.Online) {
			findings = append(findings, subscribedSources(install, file))
			continue
		}
		var editable []sources.Entry
		for _, entry := range file.Entries {
			if entry.EnabledIn != "" && file.Online(entry) && !install.PutsAside(file.Path) {
				findings = append(findings, overriddenSource(install, file, entry))
			} else {
				editable = append(editable, entry)
			}
		}
		file.Entries = editable
		rest = append(rest, file)
	}
	return findings, rest
}

func subscribedSources(install *choose.Install, file facts.SourceFile) report.Finding {
	system := install.Node.System
	public, _ := listNetworkSources([]facts.SourceFile{file})
	return report.Finding{
		Status:  failIf(public.required && install.InstallerRunsManager()),
		Subject: file.Path,
		Summary: words.Sprintf("%s has package sources on the internet, at %s. Editing or moving the file does not help: subscription-manager rewrites it whenever %s starts.",
			file.Path, public.someHosts(), system.Manager),
		Evidence: public.lines,
		Remedy:   stopSubscription(system),
	}
}

// hiddenSubscription reports a subscribed node whose redhat.repo shows no source, as after an edit. When the installer puts that
// file aside, the new one has the subscription's own defaults.
func hiddenSubscription(install *choose.Install) []report.Finding {
	system := install.Node.System
	showsSources := slices.ContainsFunc(system.Sources.Files, func(file facts.SourceFile) bool {
		return file.Path == sources.SubscriptionFile && len(file.Entries) > 0
	})
	if !system.Sources.Subscribed || showsSources || !install.InstallerReplacesSources() {
		return nil
	}
	return []report.Finding{{
		Status:  report.Unknown,
		Subject: sources.SubscriptionFile,
		Summary: words.Sprintf("After %s moves the node's package sources away, subscription-manager writes %s again. Any source that the subscription enables then makes %s fail offline.",
			install.Manifest.Title, sources.SubscriptionFile, system.Manager),
		Remedy: stopSubscription(system),
	}}
}

func stopSubscription(system facts.System) report.Remedy {
	return report.Shell(report.OnNode, nodesOwn(system, "subscription-manager", "config", "--rhsm.manage_repos=0"))
}

func overriddenSource(install *choose.Install, file facts.SourceFile, entry sources.Entry) report.Finding {
	override := facts.Place{File: entry.EnabledIn, Line: entry.EnabledOn}
	line, _ := describeSource(file.Path, entry, true)
	return report.Finding{
		Status:   failIf(!entry.Optional && install.InstallerRunsManager()),
		Subject:  override.String(),
		Summary:  words.Sprintf("%s enables the internet source [%s], and overrides %s. Set enabled=0 in the first file.", override, entry.ID, file.Path),
		Evidence: []string{line},
		Remedy:   edit(install.Node.System, override),
	}
}
