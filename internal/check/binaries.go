package check

import (
	"cmp"
	"path"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// Binaries asks whether every program that the installer will copy is there, for each arch, and sound.
func Binaries(manifest *manifests.Manifest, install *facts.Install, bundle *facts.Bundle) []report.Finding {
	id := report.Binaries
	if not := slices.Concat(whyNotJudged(id, manifest, install, manifests.OtherBinaries), whileArtifactIsBroken(id, bundle)); len(not) > 0 {
		return not[:1]
	}
	var wrong []facts.Binary
	for _, binary := range install.Binaries {
		if whatIsWrong(install.Program, binary) != "" {
			wrong = append(wrong, binary)
		}
	}
	total := len(install.Binaries)
	switch {
	case len(wrong) > 0:
		return withID(id, wrongBinaries(manifest, install, wrong))
	case install.Program.HasSums:
		return withID(id, pass(words.Sprintf("All %d are there, with the checksums that %s expects.", total, manifest.Recognise.Program)))
	case install.Program.ChecksSums:
		reason := words.Sprintf("All %d are there, but %s checks them against a table of its own, which could not be read.", total, manifest.Recognise.Program)
		return []report.Finding{report.NotChecked(id, reason, report.Remedy{})}
	}
	return withID(id, pass(words.Sprintf("All %d are there.", total)))
}

// whatIsWrong is empty for a sound binary.
func whatIsWrong(program facts.Program, binary facts.Binary) string {
	switch {
	case binary.Fault.Any():
		return binary.Fault.Cause
	case program.HasSums && binary.WantedSHA256 == "":
		return words.Sprintf("the installer has no checksum for it, so it would delete it and download it again")
	case program.HasSums && binary.SHA256 != binary.WantedSHA256:
		return words.Sprintf("its SHA-256 sum is %s, not %s, so the installer would delete it and download it again", binary.SHA256, binary.WantedSHA256)
	case binary.BuiltFor != "" && binary.BuiltFor != binary.Arch:
		return words.Sprintf("it is a program for %s", binary.BuiltFor)
	}
	return ""
}

func wrongBinaries(manifest *manifests.Manifest, install *facts.Install, wrong []facts.Binary) report.Finding {
	finding := report.Finding{Status: report.Unknown}
	var names, restorable []string
	var artifact string
	for _, binary := range wrong {
		if !binary.Fault.Unknown() {
			finding.Status = report.Fail
		}
		names = append(names, binary.Name+" "+binary.Version+" "+binary.Arch)
		finding.Evidence = append(finding.Evidence, path.Join(manifest.Artifact.Into, binary.Path)+": "+whatIsWrong(install.Program, binary))
		if len(binary.Instead) > 0 {
			finding.Evidence = append(finding.Evidence, "  "+words.Sprintf("There is instead: %s", words.List(binary.Instead, 3)))
		}
		artifact = cmp.Or(artifact, binary.WholeIn)
		if binary.WholeIn != "" && binary.WholeIn == artifact {
			restorable = append(restorable, binary.Path)
			finding.Evidence = append(finding.Evidence, "  "+words.Sprintf("%s has a sound copy.", artifact))
		} else {
			finding.Evidence = append(finding.Evidence, "  "+words.Sprintf("The installer would download %s", binary.URL))
		}
	}
	finding.Summary = words.Plural(len(wrong), "%d of %d is absent or damaged: %s.", "%d of %d are absent or damaged: %s.", len(wrong), len(install.Binaries), words.List(names, 4))
	finding.Evidence = append(finding.Evidence, exportLines(manifest, install)...)
	if len(restorable) > 0 {
		finding.Remedy = restore(manifest, install, artifact, restorable)
	}
	return finding
}

// restore takes files out of an artifact with tar. The installer would not unpack it a second time, or would unpack all of it.
func restore(manifest *manifests.Manifest, install *facts.Install, artifact string, names []string) report.Remedy {
	return report.Shell(report.Here, atTop(install.Top, untar(manifest, artifact, names...)))
}
