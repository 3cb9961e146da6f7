package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
)

// networkSources is the node's enabled sources that are not folders of its own. None is ever probed.
type networkSources struct {
	public, other []string
	// publicHosts and otherHosts name each host once.
	publicHosts, otherHosts []string
}

func (t target) sourceFindings() []report.Finding {
	n := notes{id: report.RepoSources}
	system := t.node.System
	var kept, moved []facts.SourceFile
	for _, file := range system.Sources.Files {
		if t.putAside(file.Path) {
			moved = append(moved, file)
		} else {
			kept = append(kept, file)
		}
	}
	network, aside := listNetworkSources(kept), listNetworkSources(moved)
	if len(network.public) > 0 {
		t.sayPublic(&n, network)
	} else if len(network.other) > 0 {
		n.add(report.Warn, "", "%s on the network, at %s. That is fine for an internal mirror; any other will stop %s.",
			words.Count(len(network.other), "source"), words.List(network.otherHosts, 3), system.Manager).Evidence = network.other
	}
	if listed := slices.Concat(aside.public, aside.other); len(listed) > 0 {
		n.add(report.Pass, "", "%s on the network, which %s puts aside while it installs.", words.Count(len(listed), "source"), t.Manifest.Title).Evidence = listed
	}
	if len(network.public)+len(aside.public) > 0 && t.Repairs.DisableOnline {
		t.disableOnline(&n.findings[0])
	}
	if setting := system.Sources.Diverted; setting != nil && t.listReplaced() {
		n.add(report.Fail, placeName(*setting), "%s, where %s writes its own source.", t.whyDiverted(), t.Manifest.Title).Next = t.editCommand(*setting)
	}
	if conf := system.Sources.AptConf; conf != nil {
		fault, next := t.explainFlaw(conf.Flaw, facts.Place{File: conf.File, Line: conf.Line})
		finding := n.add(report.Fail, conf.File, "%s %s, and apt stops at it, whatever it is asked to do.", conf.File, fault)
		if finding.Next = next; conf.Flaw == textfile.FlawSyntax {
			finding.Evidence = []string{`A setting has the form Name "value"; with the semicolon. What #include names must exist.`}
		}
	}
	n.unread(system.Sources.Unread)
	for _, file := range system.Sources.Files {
		t.judgeSourceFile(&n, file)
	}
	// The worst comes first, for a reader who looks at one finding of each check.
	slices.SortStableFunc(n.findings, func(a, b report.Finding) int { return gravity(b.Status) - gravity(a.Status) })
	return n.orElse(report.Pass, "No enabled source needs the network.")
}

// whyDiverted explains Sources.Diverted, which must be set.
func (t target) whyDiverted() string {
	system := t.node.System
	return fmt.Sprintf("%s keeps %s from reading %s", placeName(*system.Sources.Diverted), system.Manager, path.Dir(sources.OurFile(system.Manager)))
}

func gravity(status report.Status) int {
	return slices.Index([]report.Status{report.Skip, report.Pass, report.Warn, report.Unknown, report.Fail}, status)
}

func listNetworkSources(files []facts.SourceFile) networkSources {
	var found networkSources
	for _, file := range files {
		for _, entry := range file.Entries {
			var addresses, hosts []string
			online := file.Online(entry)
			for _, location := range entry.Locations {
				if location.Host == "" && !location.List {
					continue
				}
				if addresses = append(addresses, location.String()); location.Public() == online {
					hosts = append(hosts, cmp.Or(location.Host, location.Path))
				}
			}
			line := strings.Join(slices.Concat([]string{placeName(facts.Place{File: file.Path, Line: entry.Line})}, bracketed(entry.ID), slices.Compact(addresses)), " ")
			switch {
			case online:
				found.public, found.publicHosts = append(found.public, line+" (public)"), append(found.publicHosts, hosts...)
			case len(hosts) > 0: // without any it rests on a local folder, which the mount check judges
				found.other, found.otherHosts = append(found.other, line), append(found.otherHosts, hosts...)
			}
		}
	}
	found.publicHosts = slices.Compact(slices.Sorted(slices.Values(found.publicHosts)))
	found.otherHosts = slices.Compact(slices.Sorted(slices.Values(found.otherHosts)))
	return found
}

func bracketed(id string) []string {
	if id == "" {
		return nil
	}
	return []string{"[" + id + "]"}
}

func (t target) sayPublic(n *notes, network networkSources) {
	used := t.Manifest.Sources == "used" && t.Manifest.InstallsOn(t.node.OS)
	outcome := "Offline, " + string(t.node.System.Manager) + " will stall or stop there."
	if used {
		outcome = t.Manifest.Title + " uses the node's own sources, so offline it will stop there."
	} else if t.listReplaced() {
		outcome = t.Manifest.Title + " puts aside only the usual source lists, so offline it will stop there."
	}
	finding := n.add(failIf(used || t.listReplaced()), "", "%s on the internet, at %s. %s", words.Count(len(network.public), "enabled source"), words.List(network.publicHosts, 3), outcome)
	finding.Evidence = slices.Concat(network.public, network.other)
	if t.needsSource() {
		t.offerRepair(finding, t.serveFlag(), "--disable-online")
	} else {
		t.offerRepair(finding, "--disable-online")
	}
}

func (t target) disableOnline(finding *report.Finding) {
	for _, file := range t.node.System.Sources.Files {
		if !slices.ContainsFunc(file.Entries, file.Online) {
			continue
		}
		if refusal := t.whyNotEdit(file.Path, file.Flaw); refusal != "" {
			finding.Refused = cmp.Or(finding.Refused, refusal)
			continue
		}
		finding.Changes = append(finding.Changes, t.write(file.Editable, file.DisableOnline(file.Data))...)
	}
}

// judgeSourceFile reports what the manager itself will trip over.
func (t target) judgeSourceFile(n *notes, file facts.SourceFile) {
	if file.Flaw != "" {
		fault, next := t.explainFlaw(file.Flaw, facts.Place{File: file.Path, Line: file.FlawLine})
		outcome := "passes over the whole file"
		if file.Stops() {
			outcome = "stops at it, whatever it is asked to do"
		}
		n.add(failIf(file.Stops() && !t.putAside(file.Path)), file.Path, "%s %s, and %s %s.", file.Path, fault, file.Manager, outcome).Next = next
		return
	}
	for _, entry := range file.Entries {
		place := facts.Place{File: file.Path, Line: entry.Line}
		switch {
		case len(entry.Locations) == 0:
			n.add(failIf(!entry.Optional && !t.putAside(file.Path)), placeName(place), "[%s] in %s is enabled but has no address. %s will say \"Cannot find a valid baseurl\".",
				entry.ID, file.Path, file.Manager).Next = t.editCommand(place)
		case slices.ContainsFunc(entry.Locations, func(l sources.Location) bool { return l.Scheme == "cdrom" }) && !t.putAside(file.Path):
			n.add(report.Warn, placeName(place), "%s is a cdrom source. Unless that disc is registered and in the drive, apt-get update fails.",
				placeName(place)).Next = t.editCommand(place)
		}
	}
}
