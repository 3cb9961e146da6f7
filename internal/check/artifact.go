package check

import (
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// Artifact asks whether the tarball is whole, and whether unpacking it will spoil anything.
// settings are those of the install, and nil without a config.
func Artifact(manifest *manifests.Manifest, bundle *facts.Bundle, settings manifests.Settings) []report.Finding {
	if len(bundle.Artifacts) == 0 {
		return withID(report.Artifact, noArtifact(manifest, bundle, settings)...)
	}
	artifact := &bundle.Artifacts[0]
	var finding report.Finding
	switch {
	case artifact.Fault.Any():
		finding.Status = statusOf(artifact.Fault)
		finding.Summary = words.Sprintf("The artifact %s cannot be used: %s.", artifact.Name, artifact.Fault.Cause)
		if !artifact.Fault.Unknown() {
			finding.Evidence = []string{words.Sprintf("Copy it again, and compare its SHA-256 sum on both sides.")}
		}
	case artifact.Unpacked:
		finding = unpackedArtifact(artifact, settings != nil)
	default:
		finding = packedArtifact(manifest, bundle, artifact)
	}
	finding.Subject = artifact.Name
	return withID(report.Artifact, append([]report.Finding{finding}, otherArtifacts(bundle)...)...)
}

func noArtifact(manifest *manifests.Manifest, bundle *facts.Bundle, settings manifests.Settings) []report.Finding {
	switch {
	case settings == nil:
		return nil
	case len(manifest.Install.Cautioned(manifests.NeedsArtifact, settings)) == 0:
		return []report.Finding{pass(words.Sprintf("No artifact is needed: the install can take all from the work folder."))}
	case bundle.Marked:
		return []report.Finding{warn(words.Sprintf(
			"The artifact is not in the bundle, and %s must be given it. In the place of %s, name the very one that was unpacked here.", manifest.Title, absentArtifact))}
	}
	reason := words.Sprintf("The artifact is not in the bundle. %s must be given it, and will unpack it over the work folder. Put it, or a link to it, at the top of the bundle.", manifest.Title)
	return []report.Finding{report.NotChecked(report.Artifact, reason, checkAgain())}
}

func unpackedArtifact(artifact *facts.Artifact, configured bool) report.Finding {
	// With a config, the report ends with a command that does not unpack.
	if len(artifact.Links) == 0 || configured {
		return pass(words.Sprintf("%s is unpacked.", artifact.Name))
	}
	return warn(words.Sprintf("Do not give %s to the installer: it is unpacked, and unpacking it again would replace the link %s.", artifact.Name, artifact.Links[0].Path))
}

func packedArtifact(manifest *manifests.Manifest, bundle *facts.Bundle, artifact *facts.Artifact) report.Finding {
	inPlace := manifest.Artifact.InPlace
	var evidence []string
	for _, link := range artifact.Links {
		if inPlace {
			evidence = append(evidence, words.Sprintf("It would write through the link %s, and overwrite %s.", link.Path, link.Target))
		} else {
			evidence = append(evidence, words.Sprintf("It would replace the link %s.", link.Path))
		}
	}
	if inPlace {
		for _, name := range artifact.Longer {
			evidence = append(evidence, words.Sprintf("It would leave the end of the old %s behind the new one.", name))
		}
	}
	switch {
	case len(evidence) > 0:
		finding := fail(words.Sprintf("%s will unpack %s over the work folder, and spoil what is there.", manifest.Title, artifact.Name))
		finding.Evidence = evidence
		finding.Remedy = unpack(manifest, bundle, artifact)
		return finding
	case artifact.MD5 != artifact.WantedMD5:
		return fail(words.Sprintf("The MD5 sum of %s is %s, and the config demands %s.", artifact.Name, artifact.MD5, artifact.WantedMD5))
	}
	return pass(words.Plural(artifact.Files, "%s is whole, with %d file, and still packed.", "%s is whole, with %d files, and still packed.", artifact.Name, artifact.Files))
}

func otherArtifacts(bundle *facts.Bundle) []report.Finding {
	used := &bundle.Artifacts[0]
	others := artifactsBesides(bundle, used)
	switch {
	case len(others) == 0:
		return nil
	case used.Unpacked:
		return []report.Finding{warn(words.Sprintf("This report is about %s, which is unpacked, and not about %s. To judge another, move this one out of the folder.", used.Name, words.List(others, 3)))}
	}
	return []report.Finding{unknown(words.Sprintf("Cannot tell which artifact the install will use: %s lies beside %s. Move the others out of the folder.", used.Name, words.List(others, 3)))}
}
