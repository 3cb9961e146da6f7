package check

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// mostListedFiles keeps a report readable when an image has lost thousands.
const mostListedFiles = 200

func (t target) integrityFindings(broken []*facts.Image) []report.Finding {
	if t.image != nil && t.image.Contents[t.node.OS.Arch] != nil {
		return []report.Finding{t.integrityFinding()}
	}
	var findings []report.Finding
	for _, image := range broken {
		fault := image.FaultFor(t.node.OS.Arch)
		finding := report.Finding{ID: report.ImageIntegrity, Status: statusOf(fault), Subject: image.Name, Summary: image.Name + ": " + fault.Cause + "."}
		if image.Folder && !fault.Unknown() {
			finding.Evidence = []string{"Copy the folder again, or make its index anew."}
		} else {
			adviseOnFault(&finding, image.Path, fault)
		}
		findings = append(findings, finding)
	}
	if findings == nil {
		return []report.Finding{{ID: report.ImageIntegrity, Status: report.Skip, Summary: "No image was chosen."}}
	}
	return findings
}

func adviseOnFault(finding *report.Finding, path string, fault facts.Fault) {
	switch fault.State {
	case facts.Unreadable:
		finding.Next = words.Command("ls", "-ld", path)
	case facts.Flattened:
		finding.Evidence = append(finding.Evidence, "Unpack the bundle on Linux, where links survive.")
	case facts.Unsupported, facts.NoRepository:
		finding.Evidence = append(finding.Evidence, "`gapready pack` makes an image that every installer reads, from a folder of its packages.")
	default:
		finding.Evidence = append(finding.Evidence, "Compare its sum with the original's. If they differ, copy it again; if not, it was made that way, and must be built anew.")
		finding.Next = words.Command("sha256sum", path)
	}
}

func (t target) integrityFinding() report.Finding {
	contents, name := t.image.Contents[t.node.OS.Arch], path.Base(t.image.Path)
	bad, total := contents.Repository.Damaged, contents.Repository.Index.Len()
	finding := report.Finding{ID: report.ImageIntegrity, Status: report.Pass, Subject: t.image.Name}
	say := func(status report.Status, format string, args ...any) {
		finding.Status, finding.Summary = status, name+": "+fmt.Sprintf(format, args...)
	}
	var result deps.Result
	if t.wantsPackages() {
		result = t.predict()
	}
	needed, sum := neededBadFiles(result, contents), t.image.Sum
	listed := slices.Concat(contents.Damaged, needed, bad)
	switch {
	case len(contents.Damaged) > 0:
		say(report.Fail, "the hash is wrong for %d of its %s.", len(contents.Damaged), words.Count(total, "package"))
	case sum != nil && sum.Fault.State == facts.Damaged:
		say(report.Fail, "it does not match %s: %s.", sum.File, sum.Fault.Cause)
	case len(needed) > 0:
		say(report.Fail, "absent or of the wrong size: %d of its %s, and the install needs %d of them.", len(bad), words.Count(total, "package"), len(needed))
	case sum != nil && sum.Fault.Any():
		say(report.Unknown, "cannot check it against %s: %s.", sum.File, sum.Fault.Cause)
	case len(bad) > 0 && (result.Verdict == deps.Installable || result.Verdict == deps.Destructive) && len(neededBadFiles(t.predictWithRecommended(), contents)) == 0:
		say(report.Warn, "absent or of the wrong size: %d of its %s. The install needs none of them.", len(bad), words.Count(total, "package"))
	case len(bad) > 0:
		say(report.Warn, "absent or of the wrong size: %d of its %s.", len(bad), words.Count(total, "package"))
	case sum != nil:
		say(report.Pass, "all %s match their hashes, and the image matches %s", words.Count(total, "package"), sum.File)
	case contents.Hashed:
		say(report.Pass, "all %s match their hashes", words.Count(total, "package"))
	default:
		say(report.Pass, "all %s present", words.Count(total, "package"))
	}
	finding.Evidence = fileLines(listed)
	if hint := contents.Repository.Hint; hint != "" {
		finding.Evidence = slices.Insert(finding.Evidence, 0, hint)
	}
	if finding.Status == report.Fail && !t.image.Folder {
		adviseOnFault(&finding, t.image.Path, facts.Fault{State: facts.Damaged})
	}
	return finding
}

func fileLines(files []facts.DamagedFile) []string {
	var lines []string
	seen := map[string]bool{}
	for _, file := range files {
		if !seen[file.Path] {
			seen[file.Path], lines = true, append(lines, file.Path+" "+file.Problem)
		}
	}
	if len(lines) > mostListedFiles {
		return append(lines[:mostListedFiles], fmt.Sprintf("and %d more", len(lines)-mostListedFiles))
	}
	return lines
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
