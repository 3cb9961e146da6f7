package check

import (
	"path"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// mostListedFiles is how many damaged files a finding lists. An ISO may have lost thousands.
const mostListedFiles = 200

// ImageIntegrity checks the chosen image's files or, where none is chosen, the images that would have served.
func ImageIntegrity(install *choose.Install) []report.Finding {
	if contents := install.Contents(); contents != nil {
		finding := chosenImage(install)
		if contents.Hashed || finding.Open() {
			return withID(report.ImageIntegrity, finding)
		}
		unhashed := report.NotChecked(report.ImageIntegrity, words.Sprintf("%s: the checksums were not verified.", install.Image.Name),
			report.Again(report.Here, report.Rerun{Verb: report.Check, Deep: true}))
		unhashed.Subject = finding.Subject
		if finding.Status == report.Pass {
			return []report.Finding{unhashed}
		}
		return withID(report.ImageIntegrity, finding, unhashed)
	}
	if len(install.Choice.Broken) == 0 {
		return withID(report.ImageIntegrity, skip(words.Sprintf("No ISO was chosen.")))
	}
	var findings []report.Finding
	for _, option := range install.Choice.Broken {
		findings = append(findings, brokenImage(option.Image, option.Image.FaultFor(install.Node.OS.Arch)))
	}
	return withID(report.ImageIntegrity, findings...)
}

func brokenImage(image *facts.Image, fault facts.Fault) report.Finding {
	finding := report.Finding{Status: statusOf(fault), Subject: image.Name, Summary: words.Sprintf("%s: %s.", image.Name, fault.Cause)}
	if image.OverHTTP {
		return finding
	}
	if image.Folder && !fault.Unknown() {
		finding.Evidence = []string{words.Sprintf("Copy the folder again, or rebuild its index.")}
		return finding
	}
	return withAdviceOn(finding, image.Path, fault.State)
}

// withAdviceOn adds what to do about a fault of the ISO at a path.
func withAdviceOn(finding report.Finding, path string, state facts.State) report.Finding {
	switch state {
	case facts.Unreadable:
		finding.Remedy = here("ls", "-ld", path)
	case facts.Flattened:
		finding.Evidence = append(finding.Evidence, words.Sprintf("Unpack the bundle on Linux, which keeps symbolic links."))
	case facts.Unsupported, facts.NoRepository:
		finding.Evidence = append(finding.Evidence, words.Sprintf("`gapready pack` builds a valid ISO from a folder of these packages."))
	default:
		finding.Evidence = append(finding.Evidence, words.Sprintf("Compare the ISO's checksum with the original's. If they differ, copy the ISO again. If they match, the original is damaged too, and must be rebuilt."))
		finding.Remedy = here("sha256sum", path)
	}
	return finding
}

func chosenImage(install *choose.Install) report.Finding {
	image, contents := install.Image, install.Contents()
	finding := weighDamage(install)
	finding.Subject = image.Name
	if hint := contents.Repository.Hint; hint != "" {
		finding.Evidence = []string{hint}
	}
	finding.Evidence = append(finding.Evidence, fileLines(slices.Concat(contents.Damaged, install.Prediction.BadFiles, contents.Repository.Damaged))...)
	if finding.Status == report.Fail && !image.Folder {
		return withAdviceOn(finding, image.Path, facts.Damaged)
	}
	return finding
}

// weighDamage names the worst thing about the chosen image.
func weighDamage(install *choose.Install) report.Finding {
	contents, sum := install.Contents(), install.Image.Sum
	name := path.Base(install.Image.Path)
	total := contents.Repository.Index.Len()
	absent := len(contents.Repository.Damaged)
	needed := len(install.Prediction.BadFiles)
	switch asked := len(contents.AskedAfter); {
	case install.Image.OverHTTP && needed > 0:
		return fail(words.Sprintf("%s: missing or damaged: %d of the files that the install needs.", install.Image.Name, needed))
	case install.Image.OverHTTP && absent > 0:
		return warn(words.Sprintf("%s: missing or damaged: %d of the %d files that were checked.", install.Image.Name, absent, asked))
	case install.Image.OverHTTP && contents.Hashed:
		return pass(words.Sprintf("%s: needed package files that match their checksums: %d", install.Image.Name, asked))
	case install.Image.OverHTTP:
		return pass(words.Sprintf("%s: needed package files that are present: %d", install.Image.Name, asked))
	case len(contents.Damaged) > 0:
		return fail(words.Plural(total,
			"%s: the checksum is wrong for %d of its %d package.",
			"%s: the checksum is wrong for %d of its %d packages.", name, len(contents.Damaged), total))
	case sum != nil && sum.Fault.State == facts.Damaged:
		return fail(words.Sprintf("%s does not match %s: %s.", name, sum.File, sum.Fault.Cause))
	case needed > 0:
		return fail(words.Plural(total,
			"%s: missing or of the wrong size: %d of its %d package. The install needs %d of them.",
			"%s: missing or of the wrong size: %d of its %d packages. The install needs %d of them.", name, absent, total, needed))
	case sum != nil && sum.Fault.Any():
		return unknown(words.Sprintf("%s could not be checked against %s: %s.", name, sum.File, sum.Fault.Cause))
	case absent > 0:
		summary := words.Plural(total,
			"%s: missing or of the wrong size: %d of its %d package.",
			"%s: missing or of the wrong size: %d of its %d packages.", name, absent, total)
		if needsNoBadFile(install) {
			summary = words.Join(summary, words.Sprintf("The install needs none of them."))
		}
		return warn(summary)
	case sum != nil:
		return pass(words.Plural(total,
			"%s: its %d package matches its checksum, and the ISO matches %s",
			"%s: all %d packages match their checksums, and the ISO matches %s", name, total, sum.File))
	case contents.Hashed:
		return pass(words.Plural(total, "%s: its %d package matches its checksum", "%s: all %d packages match their checksums", name, total))
	}
	return pass(words.Plural(total, "%s: its %d package is present", "%s: all %d packages present", name, total))
}

// needsNoBadFile reports whether the install is known to use no missing or damaged file.
func needsNoBadFile(install *choose.Install) bool {
	verdict := install.Prediction.Verdict
	hasPlan := verdict == deps.Installable || verdict == deps.Destructive
	return hasPlan && (install.Recommended == nil || len(install.Recommended.BadFiles) == 0)
}

// fileLines has a line for each file, the first time that it comes.
func fileLines(files []facts.DamagedFile) []string {
	var lines []string
	seen := map[string]bool{}
	for _, file := range files {
		if !seen[file.Path] {
			seen[file.Path] = true
			lines = append(lines, file.Path+" "+file.Problem)
		}
	}
	if len(lines) > mostListedFiles {
		return append(lines[:mostListedFiles], words.Sprintf("and %d more", len(lines)-mostListedFiles))
	}
	return lines
}
