package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
)

// RepoSources checks the node's source lists, and the settings that say how they are read.
func RepoSources(install *choose.Install, whyUnverified string) []report.Finding {
	system := install.Node.System
	findings := slices.Concat(networkSources(install), mirrorFindings(install, whyUnverified), hiddenSubscription(install), managerSettings(install), unread(system.Sources.Unread))
	for _, file := range system.Sources.Files {
		findings = append(findings, checkSourceFile(install, file)...)
	}
	if len(findings) == 0 {
		findings = append(findings, pass(words.Sprintf("No enabled source needs the network.")))
	}
	// The worst comes first, for a reader who looks at one finding of each check.
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return cmp.Compare(gravity(b.Status), gravity(a.Status)) })
	return withID(report.RepoSources, findings...)
}

func gravity(status report.Status) int {
	return slices.Index([]report.Status{report.Skip, report.Pass, report.Warn, report.Unknown, report.Fail}, status)
}

// sourceListing is some of the node's enabled sources: a line for each, and their hosts.
type sourceListing struct {
	lines, hosts []string
	// required says that the manager stops without one of them: it lacks skip_if_unavailable.
	required bool
}

func (l *sourceListing) add(line string, hosts []string) {
	l.lines = append(l.lines, line)
	l.hosts = append(l.hosts, hosts...)
}

func (l *sourceListing) someHosts() string {
	return words.List(slices.Compact(slices.Sorted(slices.Values(l.hosts))), 3)
}

// listNetworkSources divides the sources that are not folders of the node by whether they need the internet.
func listNetworkSources(files []facts.SourceFile) (public, internal sourceListing) {
	for _, file := range files {
		for _, entry := range file.Entries {
			online := file.Online(entry)
			line, hosts := describeSource(file.Path, entry, online)
			switch {
			case online:
				public.add(words.Sprintf("%s (public)", line), hosts)
				public.required = public.required || !entry.Optional
			case len(hosts) > 0: // without any it rests on a local folder, which the mount check checks
				internal.add(line, hosts)
			}
		}
	}
	return public, internal
}

// describeSource returns a line with every address of a source, and those of its hosts that are public, or else not.
func describeSource(file string, entry sources.Entry, public bool) (line string, hosts []string) {
	parts := []string{facts.Place{File: file, Line: entry.Line}.String()}
	if entry.ID != "" {
		parts = append(parts, "["+entry.ID+"]")
	}
	for _, location := range entry.Locations {
		if location.Host == "" && !location.List {
			continue
		}
		parts = append(parts, location.String())
		if location.Public() == public {
			hosts = append(hosts, cmp.Or(location.Host, location.Path))
		}
	}
	return strings.Join(slices.Compact(parts), " "), hosts
}

func networkSources(install *choose.Install) []report.Finding {
	findings, files := beyondEditing(install)
	var kept, putAside []facts.SourceFile
	for _, file := range files {
		if install.PutsAside(file.Path) {
			putAside = append(putAside, file)
		} else {
			kept = append(kept, file)
		}
	}
	public, internal := listNetworkSources(kept)
	switch count := len(internal.lines); {
	case len(public.lines) > 0:
		findings = append(findings, publicSources(install, public, internal))
	case count > 0 && len(install.UntriedMirrors()) > 0 && !install.InstallerRunsManager():
		finding := warn(words.Plural(count,
			"%d package source on the network, at %s. An internal mirror is fine, but a source on the internet will make %s fail.",
			"%d package sources on the network, at %s. An internal mirror is fine, but a source on the internet will make %s fail.",
			count, internal.someHosts(), install.Node.System.Manager))
		finding.Evidence = internal.lines
		findings = append(findings, finding)
	}
	public, internal = listNetworkSources(putAside)
	if lines := slices.Concat(public.lines, internal.lines); len(lines) > 0 {
		finding := pass(words.Plural(len(lines),
			"%d package source on the network, which %s disables during the install.",
			"%d package sources on the network, which %s disables during the install.", len(lines), install.Manifest.Title))
		finding.Evidence = lines
		findings = append(findings, finding)
	}
	return findings
}

func publicSources(install *choose.Install, public, internal sourceListing) report.Finding {
	var finding report.Finding
	noOtherWay := install.InstallerUsesSources() && install.NeedsSource() && len(internal.lines) == 0
	switch {
	case !public.required && noOtherWay && !install.HasEverything:
		finding = fail(words.Sprintf("skip_if_unavailable is set, so %s continues offline, but no source of this node serves %s.", install.Node.System.Manager, install.Image.Name))
	case !public.required:
		finding = warn(words.Sprintf("skip_if_unavailable is set, so %s continues offline after a timeout.", install.Node.System.Manager))
	case install.InstallerUsesSources():
		finding = fail(words.Sprintf("%s uses the node's own sources, so the install will fail offline.", install.Manifest.Title))
	case install.InstallerReplacesSources():
		finding = fail(words.Sprintf("%s disables only the source lists in the usual places, so the install will fail offline.", install.Manifest.Title))
	default:
		finding = warn(words.Sprintf("Offline, %s will hang or fail.", install.Node.System.Manager))
	}
	count := len(public.lines)
	seen := words.Plural(count, "%d enabled source on the internet, at %s.", "%d enabled sources on the internet, at %s.", count, public.someHosts())
	finding.Summary = words.Join(seen, finding.Summary)
	finding.Evidence = slices.Concat(public.lines, internal.lines)
	repairs := report.Repairs{DisableOnline: true}
	if install.NeedsSource() {
		repairs = repairs.With(serving(install))
	}
	return offerFix(finding, install.Node, repairs)
}

// managerSettings checks the manager's own configuration.
func managerSettings(install *choose.Install) []report.Finding {
	system := install.Node.System
	var findings []report.Finding
	if setting := system.Sources.Diverted; setting != nil && install.InstallerReplacesSources() {
		findings = append(findings, report.Finding{
			Status:  report.Fail,
			Subject: setting.String(),
			Summary: words.Sprintf("%s, where %s writes its own source.", system.DescribeDiversion(), install.Manifest.Title),
			Remedy:  edit(system, *setting),
		})
	}
	for _, imposed := range system.Sources.Imposed {
		if install.InstallerReplacesSources() {
			findings = append(findings, report.Finding{
				Status:  report.Fail,
				Subject: imposed.String(),
				Summary: words.Sprintf("%s has %s, which also applies to the unsigned source that %s adds. %s will refuse that source.",
					imposed.Place, imposed.Setting, install.Manifest.Title, system.Manager),
				Remedy: edit(system, imposed.Place),
			})
		}
	}
	if conf := system.Sources.AptConf; conf != nil {
		place := facts.Place{File: conf.File, Line: conf.Line}
		finding := report.Finding{
			Status:  report.Fail,
			Subject: conf.File,
			Summary: words.Sprintf("%s, so every apt command fails.", facts.DescribeFlaw(conf.Flaw, place)),
			Remedy:  fixFlaw(system, conf.Flaw, place),
		}
		if conf.Flaw == textfile.FlawSyntax {
			finding.Evidence = []string{words.Sprintf("Write each setting as Name \"value\"; with the semicolon. A file that #include names must exist.")}
		}
		findings = append(findings, finding)
	}
	return findings
}

// checkSourceFile reports what the manager itself will trip over.
func checkSourceFile(install *choose.Install, file facts.SourceFile) []report.Finding {
	system, putAside := install.Node.System, install.PutsAside(file.Path)
	if file.Flaw != "" {
		return []report.Finding{flawedSourceFile(system, file, putAside)}
	}
	isDisc := func(location sources.Location) bool { return location.Scheme == "cdrom" }
	var findings []report.Finding
	for _, entry := range file.Entries {
		place := facts.Place{File: file.Path, Line: entry.Line}
		finding := report.Finding{Subject: place.String(), Remedy: edit(system, place)}
		switch {
		case len(entry.Locations) == 0:
			finding.Status = failIf(!entry.Optional && !putAside)
			finding.Summary = words.Sprintf(`[%s] in %s is enabled but has no address. %s will say "Cannot find a valid baseurl".`, entry.ID, file.Path, file.Manager)
		case slices.ContainsFunc(entry.Locations, isDisc) && !putAside:
			finding.Status = report.Warn
			finding.NotMade = install.InstallerRunsManager()
			finding.Summary = words.Sprintf("%s is a cdrom source. Unless that disc is registered and in the drive, apt-get update fails.", place)
		default:
			continue
		}
		findings = append(findings, finding)
	}
	return findings
}

func flawedSourceFile(system facts.System, file facts.SourceFile, putAside bool) report.Finding {
	place := facts.Place{File: file.Path, Line: file.FlawLine}
	flaw := facts.DescribeFlaw(file.Flaw, place)
	finding := warn(words.Sprintf("%s, so %s skips the whole file.", flaw, file.Manager))
	if file.Stops() {
		finding.Status = failIf(!putAside)
		finding.Summary = words.Sprintf("%s, so every %s command fails.", flaw, file.Manager)
	}
	finding.Subject = file.Path
	finding.Remedy = fixFlaw(system, file.Flaw, place)
	return finding
}
