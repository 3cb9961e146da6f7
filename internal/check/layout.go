package check

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// Entry states that are untidy rather than broken.
const (
	absoluteLink facts.State = "absolute"
	outsideLink  facts.State = "outside"
	wrongSeries  facts.State = "wrong-series"
	misnamed     facts.State = "misnamed"
)

// BundleLayout checks the bundle's images and links, whichever node looks at them.
func BundleLayout(bundle *facts.Bundle) []report.Finding {
	var findings []report.Finding
	for _, entry := range listedEntries(bundle) {
		findings = append(findings, checkEntry(bundle, entry)...)
	}
	if count := len(bundle.Unsearched); count > 0 {
		finding := warn(words.Plural(count,
			"%d folder of the bundle could not be searched for ISOs.",
			"%d folders of the bundle could not be searched for ISOs.", count))
		finding.Evidence = bundle.Unsearched
		findings = append(findings, finding)
	}
	for _, name := range bundle.Silent {
		finding := unknown(words.Sprintf("%s does not respond, and may be a dead network mount. The installer will hang if it reads that folder.", name))
		finding.Subject = name
		finding.Remedy = here("findmnt", "--list")
		findings = append(findings, finding)
	}
	for _, top := range bundle.LikelyRoots {
		findings = append(findings, report.Finding{
			Status:   report.Unknown,
			Subject:  top,
			Summary:  words.Sprintf("These ISOs are part of the bundle %s. Give that folder as the bundle, so that its installer's needs are checked.", top),
			Evidence: []string{words.Sprintf("To check only the ISOs, add --profile generic.")},
			Remedy:   report.Again(report.Here, report.Rerun{Verb: report.Check, Bundle: top}),
		})
	}
	if bundle.Forced != nil && bundle.Forced.OverHTTP {
		return withID(report.BundleLayout, skip(words.Sprintf("With --repo, the bundle is not searched for a repository.")))
	}
	if len(findings) == 0 {
		findings = append(findings, overview(bundle))
	}
	return withID(report.BundleLayout, findings...)
}

// listedEntries returns the ISOs and links that the layout check covers. A missing name that a node needs is left to image.name.
func listedEntries(bundle *facts.Bundle) []*facts.Entry {
	return slices.DeleteFunc(slices.Clone(bundle.Entries), func(entry *facts.Entry) bool {
		return entry.Fault.State == facts.Absent && !entry.Companion
	})
}

func overview(bundle *facts.Bundle) report.Finding {
	var images, links int
	var lines []string
	for _, entry := range listedEntries(bundle) {
		row := describeEntry(bundle, entry)
		name := row.Path
		switch {
		case entry.Target != "":
			links++
			name += " -> " + entry.Target
		case entry.Image != nil:
			images++
		}
		lines = append(lines, name+": "+strings.TrimPrefix(row.Identity+", "+row.State, ", "))
	}
	counts := words.Sprintf("%s, %s", words.Plural(images, "%d ISO", "%d ISOs", images), words.Plural(links, "%d link", "%d links", links))
	finding := pass(counts)
	if !bundle.Recognised {
		finding.Summary = words.Sprintf("%s; no installer was recognised", counts)
	}
	finding.Evidence = lines
	return finding
}

// checkEntry checks one ISO or link of the bundle. A faulty repository ISO is only a warning; image.name fails if a node needs
// it.
func checkEntry(bundle *facts.Bundle, entry *facts.Entry) []report.Finding {
	fault := entryFault(bundle, entry)
	if entry.Companion && entry.Image != nil && entry.Image.Sum != nil {
		if sum := entry.Image.Sum; sum.Fault.Any() {
			fault = facts.Fault{State: sum.Fault.State, Cause: words.Sprintf("%s (%s)", sum.Fault.Cause, sum.File)}
		}
	}
	if !fault.Any() {
		return nil
	}
	finding := report.Finding{Status: report.Warn, Subject: entry.Name, Summary: words.Sprintf("%s: %s.", entry.Name, fault.Cause)}
	switch {
	case fault.State == outsideLink && !entry.Companion && !entry.Image.Folder && !bundle.Unwritable:
		finding.Remedy = report.FixWithISO(entry.Image.Path)
	case !entry.Companion || fault.State == absoluteLink || fault.State == outsideLink:
	case fault.State == facts.Absent:
		finding.Status = report.Fail
		finding.Summary = words.Sprintf("%s is missing, and the installer needs it.", entry.Name)
	case fault.State == facts.Dangling || fault.State == facts.Looping:
		finding.Status = report.Fail
		finding.Summary = words.Sprintf("%s: %s. The installer needs this file.", entry.Name, fault.Cause)
	default:
		finding.Status = statusOf(fault)
		finding.Summary = words.Sprintf("The installer needs %s, which cannot be used: %s.", entry.Name, fault.Cause)
		finding = withAdviceOn(finding, entry.Path, fault.State)
	}
	return []report.Finding{finding}
}

// entryFault is the worst thing about an entry, whichever node looks at it.
func entryFault(bundle *facts.Bundle, entry *facts.Entry) facts.Fault {
	image := entry.Image
	if image == nil {
		return entry.Fault
	}
	fault := image.Fault
	for _, arch := range slices.Sorted(maps.Keys(image.Contents)) {
		fault = cmp.Or(fault, image.Contents[arch].Fault)
	}
	isLink := entry.Target != ""
	switch {
	case fault.Any() && isLink:
		return facts.Fault{State: fault.State, Cause: words.Sprintf("it is a link to %s, which cannot be used: %s", image.Name, fault.Cause)}
	case fault.Any():
		return fault
	case isLink && nameContradicts(entry.Name, image.Identity):
		return facts.Fault{State: wrongSeries, Cause: words.Sprintf("it is a link to %s, which is for %s: the wrong series or arch for its name", image.Name, image.Identity)}
	case !isLink && len(image.Contradictions) > 0:
		return facts.Fault{State: misnamed, Cause: strings.Join(image.Contradictions, "; ")}
	case isLink && bundle.IsOutside(image):
		return facts.Fault{State: outsideLink, Cause: words.Sprintf("it is a link to %s, outside the bundle, and breaks when the bundle is moved or that disk is removed", image.Path)}
	case path.IsAbs(entry.Target):
		return facts.Fault{State: absoluteLink, Cause: words.Sprintf("it is an absolute link to %s, which breaks when the bundle is moved or copied", entry.Target)}
	}
	return facts.Fault{}
}

// nameContradicts reports whether a link's name contradicts its target. The distribution and the minor release may differ.
func nameContradicts(name string, id identity.Identity) bool {
	_, contradictions := identity.Combine(identity.FromName(name), identity.Identity{Family: id.Family, Series: id.Series, Arch: id.Arch})
	return len(contradictions) > 0
}

func listBundle(bundle *facts.Bundle) *report.Bundle {
	listing := &report.Bundle{Path: bundle.Path, Recognised: bundle.Recognised, Entries: []report.Entry{}}
	for _, entry := range listedEntries(bundle) {
		listing.Entries = append(listing.Entries, describeEntry(bundle, entry))
	}
	return listing
}

func describeEntry(bundle *facts.Bundle, entry *facts.Entry) report.Entry {
	row := report.Entry{Path: entry.Name, Type: "file", Target: entry.Target, State: cmp.Or(string(entryFault(bundle, entry).State), "ok")}
	image := entry.Image
	if image != nil {
		row.Identity = image.Identity.String()
	}
	switch {
	case entry.Target != "":
		row.Type = "link"
	case image != nil && image.Folder:
		row.Type = "folder"
	case image != nil:
		row.Size = image.Size
	}
	return row
}
