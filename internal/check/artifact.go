package check

import (
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// Artifact checks that the tarball is valid, that there is room to unpack it, and that unpacking damages nothing.
func Artifact(manifest *manifests.Manifest, bundle *facts.Bundle, plan installer.Plan, installsPackages bool) []report.Finding {
	hasSteps := len(plan.Steps) > 0
	if len(bundle.Artifacts) == 0 && plan.PackagesNeedArtifact && installsPackages {
		reason := words.Sprintf("The artifact is not in the bundle. %s needs the artifact, and will unpack it over the work folder. Put the artifact, or a link to it, at the top of the bundle.", manifest.Title)
		return []report.Finding{report.NotChecked(report.Artifact, reason, checkAgain())}
	}
	if len(bundle.Artifacts) == 0 {
		return nil
	}
	artifact := &bundle.Artifacts[0]
	var finding report.Finding
	switch {
	case artifact.Fault.Any():
		finding.Status = statusOf(artifact.Fault)
		finding.Summary = words.Sprintf("The artifact %s cannot be used: %s.", artifact.Name, artifact.Fault.Cause)
		if !artifact.Fault.Unknown() {
			finding.Evidence = []string{words.Sprintf("Copy the artifact again, and compare its SHA-256 checksum with the original's.")}
		}
	case artifact.Unpacked:
		finding = unpackedArtifact(artifact, hasSteps)
	default:
		finding = packedArtifact(manifest, bundle, artifact)
	}
	finding.Subject = artifact.Name
	return withID(report.Artifact, append([]report.Finding{finding}, otherArtifacts(bundle)...)...)
}

func unpackedArtifact(artifact *facts.Artifact, hasSteps bool) report.Finding {
	// The command that the report gives does not unpack.
	if len(artifact.Links) == 0 || hasSteps {
		return pass(words.Sprintf("%s is unpacked.", artifact.Name))
	}
	return warn(words.Sprintf("Do not pass %s to the installer. The artifact is already unpacked, and unpacking it again would replace the link %s.", artifact.Name, artifact.Links[0].Path))
}

func packedArtifact(manifest *manifests.Manifest, bundle *facts.Bundle, artifact *facts.Artifact) report.Finding {
	inPlace := manifest.Artifact.InPlace
	var evidence []string
	for _, link := range artifact.Links {
		if inPlace {
			evidence = append(evidence, words.Sprintf("Unpacking would follow the link %s and overwrite %s.", link.Path, link.Target))
		} else {
			evidence = append(evidence, words.Sprintf("Unpacking would replace the link %s.", link.Path))
		}
	}
	if inPlace {
		for _, name := range artifact.Longer {
			evidence = append(evidence, words.Sprintf("Unpacking would damage %s: the end of the old file would stay after the new contents.", name))
		}
	}
	switch {
	case len(evidence) > 0:
		finding := fail(words.Sprintf("%s will unpack %s over the work folder, and damage the files there.", manifest.Title, artifact.Name))
		finding.Evidence = evidence
		finding.Remedy = unpack(manifest, bundle, artifact)
		return finding
	case artifact.RoomNeeded > artifact.RoomFree:
		finding := fail(words.Sprintf("Unpacking %s takes %s, and the disk has %s free.", artifact.Name, words.Size(artifact.RoomNeeded), words.Size(artifact.RoomFree)))
		finding.Remedy = here("df", "-h", bundle.Top)
		return finding
	}
	return pass(words.Plural(artifact.Files, "%s is valid, with %d file, and is not unpacked yet.", "%s is valid, with %d files, and is not unpacked yet.", artifact.Name, artifact.Files))
}

func otherArtifacts(bundle *facts.Bundle) []report.Finding {
	used := &bundle.Artifacts[0]
	others := artifactsBesides(bundle, used)
	switch {
	case len(others) == 0:
		return nil
	case used.Unpacked:
		return []report.Finding{warn(words.Sprintf("The unpacked artifact %s was checked, and %s was not. To check another artifact, move the unpacked one out of the folder.", used.Name, words.List(others, len(others))))}
	}
	return []report.Finding{unknown(words.Sprintf("The bundle has several artifacts: %s, and also %s. Keep only the one to install.", used.Name, words.List(others, len(others))))}
}
