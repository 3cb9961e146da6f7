package check

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// This file is the part of repo.sources that checks what the node's internal sources on the network answered.

func mirrorFindings(install *choose.Install, whyUnverified string) []report.Finding {
	return slices.Concat(checkMirrors(install), untriedMirrors(install), howMirrorsServe(install, whyUnverified), staleAptLists(install))
}

func checkMirrors(install *choose.Install) []report.Finding {
	system := install.Node.System
	var findings []report.Finding
	for _, mirror := range system.Sources.Mirrors {
		summary := whatIsWrongWithMirror(system.Manager, mirror)
		checked := slices.ContainsFunc(findings, func(finding report.Finding) bool { return finding.Summary == summary })
		if summary == "" || checked || install.PutsAside(mirror.File) {
			continue
		}
		isOurs := mirror.File == sources.OurFile(system.Manager)
		finding := report.Finding{Subject: mirror.String(), Summary: summary, Remedy: edit(system, mirror.Place)}
		finding.Status = failIf(isOurs || install.InstallerRunsManager() && !mirror.Optional)
		if isOurs && install.Image != nil && install.Image.OverHTTP && !install.Image.OwnSources {
			finding = offerFix(finding, install.Node, report.Repairs{AddSource: true})
		}
		findings = append(findings, finding)
	}
	return findings
}

func whatIsWrongWithMirror(manager deps.Manager, mirror facts.Mirror) string {
	switch mirror.Trouble {
	case facts.NoSuchHost:
		return words.Sprintf("The package source at %s uses %s, whose host name does not resolve on the node: %s.", mirror.Place, mirror.Server, mirror.Cause)
	case facts.NoAnswer:
		return words.Sprintf("The package source at %s uses %s, which the node cannot reach: %s.", mirror.Place, mirror.Server, mirror.Cause)
	case facts.NotFound:
		return words.Sprintf("The package source at %s has a wrong path: %s answers, but has no index there.", mirror.Place, mirror.Server)
	case facts.ServerFault:
		return words.Sprintf("The package source at %s uses %s, which returns no index: %s.", mirror.Place, mirror.Server, mirror.Cause)
	}
	if mirror.Untrusted != "" {
		return words.Sprintf("The package source at %s uses %s, from which %s will not install: %s.", mirror.Place, mirror.Server, manager, mirror.Untrusted)
	}
	return ""
}

// untriedMirrors reports the network sources that were not tested. The installer stops at any source that fails, even one that it
// needs no package from.
func untriedMirrors(install *choose.Install) []report.Finding {
	count := len(install.UntriedMirrors())
	if count == 0 || !install.InstallerRunsManager() {
		return nil
	}
	for _, mirror := range install.Node.System.Sources.Mirrors {
		if mirror.Trouble == facts.Untried {
			reason := words.Sprintf("The package source at %s could not be tested: %s.", mirror.Server, mirror.Cause)
			return []report.Finding{report.NotChecked(report.RepoSources, reason, report.Shell(report.OnNode, sources.RefreshCommand(install.Node.System.Manager)))}
		}
	}
	_, internal := listNetworkSources(install.Node.System.Sources.Files)
	reason := words.Plural(count, "%d package source on the network, at %s, was not tested.", "%d package sources on the network, at %s, were not tested.", count, internal.someHosts())
	remedy := report.Again(report.Here, report.Rerun{Verb: report.Check, Probe: true})
	if install.Node.Remote && !install.Node.FromInventory {
		remedy = report.Again(report.OnNode, report.Rerun{Verb: report.Facts, Probe: true, Output: factsFileName(install.Node)})
	}
	finding := report.NotChecked(report.RepoSources, reason, remedy)
	finding.Evidence = internal.lines
	return []report.Finding{finding}
}

// howMirrorsServe says whether the node gets its image over the network. The mount check covers an image that it has by itself.
func howMirrorsServe(install *choose.Install, whyUnverified string) []report.Finding {
	image := install.Image
	switch {
	case !install.CanBeServed() || install.Choice.Chosen.Fit == identity.Unusable:
		return nil
	case install.ServedByMirrors():
		return servedByMirrors(install, whyUnverified)
	case !install.NeedsSource() || len(install.UntriedMirrors()) > 0:
		return nil
	}
	finding, isStale := staleMirror(install)
	switch {
	case isStale:
	case image.OverHTTP:
		finding.Summary = words.Sprintf("The node is not configured to use %s as a package source.", image.Name)
	default:
		return nil
	}
	finding.Subject = image.Name
	if !image.OverHTTP {
		// The mirror may well have all that is needed.
		finding.Status = report.Warn
		if install.NeedsPackages() {
			finding.Status = report.Unknown
		}
		finding.Remedy = checkWithRepo(install)
		if own := install.Choice.OwnSources; own != nil && own.Fails() {
			finding.Status, finding.Remedy = report.Fail, report.Remedy{}
			finding.Evidence = []string{words.Sprintf("The packages cannot be installed from the node's own sources. Serve %s to the node.", image.Name)}
		}
		return []report.Finding{finding}
	}
	finding.Status = failIf(install.NeedsPackages())
	return []report.Finding{offerFix(finding, install.Node, report.Repairs{AddSource: true})}
}

// staleMirror says how the sources that answered differ from the image, if any answered.
func staleMirror(install *choose.Install) (finding report.Finding, found bool) {
	image, mirrors := install.Image, install.Node.System.Sources.Mirrors
	for n, source := range image.Info.Sources {
		same := install.MirrorsOf(n)
		if unlisted := install.UnlistedComponents(n); len(same) > 0 && len(unlisted) > 0 {
			finding.Summary = words.Sprintf("The package source at %s leaves out %s of %s, which the install needs.", same[0].Place, words.List(unlisted, len(unlisted)), source.Suite)
			return finding, true
		}
	}
	for _, mirror := range mirrors {
		if mirror.Fingerprint != "" && !slices.Contains(image.Fingerprints, mirror.Fingerprint) {
			finding.Summary = words.Sprintf("The package source at %s uses %s, whose index differs from that of %s. The server is an outdated mirror, or another repository.",
				mirror.Place, mirror.Server, image.Name)
			return finding, true
		}
	}
	if slices.ContainsFunc(mirrors, func(mirror facts.Mirror) bool { return mirror.Fingerprint != "" }) {
		finding.Summary = words.Sprintf("The node's sources name only some of the %d repositories in %s.", len(image.Fingerprints), image.Name)
		return finding, true
	}
	return finding, false
}

func servedByMirrors(install *choose.Install, whyUnverified string) []report.Finding {
	mirror := install.MirrorsOf(0)[0]
	finding := pass(words.Sprintf("The node gets the index of %s from %s.", install.Image.Name, mirror.Server))
	if install.ServedByImageServer() {
		finding = pass(words.Sprintf("The node reaches %s through its own sources.", install.Image.Name))
	}
	finding.Subject = install.Image.Name
	if mirror.Unverified && whyUnverified != "" {
		finding.Status = report.Warn
		finding.Summary = words.Join(finding.Summary, words.Sprintf("Signature checking is off: %s.", whyUnverified))
	}
	findings := []report.Finding{finding}
	if install.NeedsPackages() && !install.ServedByImageServer() && !install.Served() {
		reason := words.Sprintf("%s has the right index, but its package files were not checked.", mirror.Server)
		findings = append(findings, report.NotChecked(report.RepoSources, reason, checkWithRepo(install)))
	}
	for n := range install.Image.Fingerprints {
		if mirror := install.MirrorsOf(n)[0]; mirror.Restricted && install.NeedsPackages() {
			reason := words.Sprintf("The package source at %s verifies signatures or excludes packages. These settings were not checked against %s.", mirror.Place, mirror.Server)
			unchecked := report.NotChecked(report.RepoSources, reason, report.Accept(report.RepoSources, "signatures"))
			unchecked.Subject = "signatures"
			return append(findings, unchecked)
		}
	}
	return findings
}

// checkWithRepo returns the command that repeats this run with --repo. Facts hold no path of an address, so the operator has to
// fill that in.
func checkWithRepo(install *choose.Install) report.Remedy {
	return report.Again(report.Here, report.Rerun{Verb: report.Check, Repo: firstInternalServer(install.Node.System.Sources.Files) + "/PATH"})
}

func firstInternalServer(files []facts.SourceFile) string {
	for _, file := range files {
		for _, entry := range file.Entries {
			for _, location := range entry.Locations {
				if strings.HasPrefix(location.Scheme, "http") && !location.Public() {
					return location.String()
				}
			}
		}
	}
	return "http://HOST"
}

// staleAptLists reports a source that apt has not indexed, for an installer that skips apt-get update when the lists are less
// than a day old.
func staleAptLists(install *choose.Install) []report.Finding {
	lists := install.Node.System.Sources.RecentAptLists
	isServed := install.Served() || install.ServedByMirrors()
	reliesOnLists := install.Manifest.Packages.KeepsAptLists && install.NeedsPackages() && !install.Planned.UpdatesAptLists
	if lists == nil || !reliesOnLists || !isServed {
		return nil
	}
	for n, fingerprint := range install.Image.Fingerprints {
		cannotTell := lists.WithoutRelease && len(install.Image.Info.Sources[n].Components) == 0
		if cannotTell || slices.Contains(lists.Fingerprints, fingerprint) {
			continue
		}
		finding := fail(words.Sprintf("apt has not read the index of %s. apt's lists are less than a day old, so %s may skip the update and then find no package.",
			install.Image.Name, install.Manifest.Title))
		finding.Subject = "apt-lists"
		finding.Remedy = report.Shell(report.OnNode, words.Command(append(install.Node.System.Enter(), "apt-get", "update")...))
		return []report.Finding{finding}
	}
	return nil
}
