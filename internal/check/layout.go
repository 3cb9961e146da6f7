package check

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// Entry states that are untidy rather than broken.
const (
	absoluteLink facts.State = "absolute"
	wrongSeries  facts.State = "wrong-series"
	misnamed     facts.State = "misnamed"
)

// entryFault is the worst thing about an entry, whichever node looks at it.
func entryFault(entry *facts.Entry) facts.Fault {
	image := entry.Image
	if image == nil {
		return entry.Fault
	}
	fault := image.Fault
	for _, arch := range sortedKeys(image.Contents) {
		fault = cmp.Or(fault, image.Contents[arch].Fault)
	}
	_, contradictions := identity.Combine(identity.FromName(entry.Name), identity.Identity{
		Family: image.Identity.Family, Series: image.Identity.Series, Arch: image.Identity.Arch,
	})
	switch {
	case fault.Any() && entry.Target != "":
		return facts.Fault{State: fault.State, Cause: "it is a link to " + image.Name + ", which cannot be used: " + fault.Cause}
	case fault.Any():
		return fault
	case entry.Target != "" && len(contradictions) > 0:
		return facts.Fault{State: wrongSeries, Cause: fmt.Sprintf("it is a link to %s, which is for %s: the wrong series or arch for its name", image.Name, image.Identity)}
	case entry.Target == "" && len(image.Contradictions) > 0:
		return facts.Fault{State: misnamed, Cause: strings.Join(image.Contradictions, "; ")}
	case path.IsAbs(entry.Target):
		return facts.Fault{State: absoluteLink, Cause: "it is an absolute link to " + entry.Target + ", which breaks when the bundle is moved or copied"}
	}
	return facts.Fault{}
}

// listed leaves out a name that a node wants and that is not there: image.name tells of it.
func listed(entry *facts.Entry) bool { return entry.Fault.State != facts.Absent || entry.Companion }

func (in *Input) bundleListing() *report.Bundle {
	listing := &report.Bundle{Path: in.Bundle.Path, Recognised: in.Recognised, Entries: []report.Entry{}}
	for _, entry := range in.Bundle.Entries {
		if listed(entry) {
			listing.Entries = append(listing.Entries, describe(entry))
		}
	}
	return listing
}

func describe(entry *facts.Entry) report.Entry {
	row := report.Entry{Path: entry.Name, Type: "file", Target: entry.Target, State: cmp.Or(string(entryFault(entry).State), "ok")}
	if image := entry.Image; image != nil {
		row.Identity, row.Size = image.Identity.String(), image.Size
		if image.Folder {
			row.Type = "folder"
		}
	}
	if entry.Target != "" {
		row.Type, row.Size = "link", 0
	}
	return row
}

func (in *Input) layoutFindings() []report.Finding {
	overview := report.Finding{ID: report.BundleLayout, Status: report.Pass}
	var findings []report.Finding
	images, links := 0, 0
	for _, entry := range in.Bundle.Entries {
		if !listed(entry) {
			continue
		}
		if finding, isProblem := entryFinding(entry); isProblem {
			findings = append(findings, finding)
		}
		row := describe(entry)
		line := row.Path
		if entry.Target != "" {
			links, line = links+1, line+" -> "+entry.Target
		} else if entry.Image != nil {
			images++
		}
		overview.Evidence = append(overview.Evidence, line+": "+strings.TrimPrefix(row.Identity+", "+row.State, ", "))
	}
	if len(in.Bundle.Unsearched) > 0 {
		findings = append(findings, report.Finding{
			ID: report.BundleLayout, Status: report.Warn, Evidence: in.Bundle.Unsearched,
			Summary: words.Count(len(in.Bundle.Unsearched), "folder") + " of the bundle could not be searched for images.",
		})
	}
	for _, top := range in.Bundle.LikelyRoots {
		findings = append(findings, report.Finding{
			ID: report.BundleLayout, Status: report.Unknown, Subject: top,
			Summary:  "The images belong to an installer's package, " + top + ". Name that folder, or what its installer needs is not checked.",
			Evidence: []string{"--profile generic takes them as plain images."},
			Next:     in.checkOf(top),
		})
	}
	if len(findings) > 0 {
		return findings
	}
	overview.Summary = words.Count(images, "image") + ", " + words.Count(links, "link")
	if !in.Recognised {
		overview.Summary += "; no installer was recognised"
	}
	return []report.Finding{overview}
}

// entryFinding only warns about a repository image; image.name fails if a node needs it.
func entryFinding(entry *facts.Entry) (finding report.Finding, isProblem bool) {
	fault := entryFault(entry)
	finding = report.Finding{ID: report.BundleLayout, Status: report.Warn, Subject: entry.Name, Summary: entry.Name + ": " + fault.Cause + "."}
	if !entry.Companion {
		return finding, fault.Any()
	}
	if entry.Image != nil && entry.Image.Sum != nil && entry.Image.Sum.Fault.Any() {
		fault = entry.Image.Sum.Fault
		fault.Cause += " (" + entry.Image.Sum.File + ")"
	}
	switch fault.State {
	case "", absoluteLink:
		return finding, fault.Any()
	case facts.Absent:
		finding.Summary = entry.Name + " is missing; the installer opens it too."
	case facts.Dangling, facts.Looping:
		finding.Summary += " The installer opens it too."
	default:
		finding.Status, finding.Summary = statusOf(fault), fmt.Sprintf("The installer opens %s too, but it cannot be used: %s.", entry.Name, fault.Cause)
		adviseOnFault(&finding, entry.Path, fault)
	}
	return finding, true
}
