package check

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// artifactPending is image.name while the images are still packed. A link made now would be written through.
func artifactPending(manifest *manifests.Manifest, bundle *facts.Bundle) report.Finding {
	finding := unknown(words.Sprintf("The artifact %s is not unpacked yet, so its images are not known. No link is made before that: unpacking would write through it.", bundle.Artifact))
	if others := bundle.OtherArtifacts; len(others) > 0 {
		finding.Evidence = append(finding.Evidence,
			words.Sprintf("It lies beside %s. If the install will not use %s, move it out of the folder instead.", words.List(others, 3), bundle.Artifact))
	}
	lines := []string{words.Command("cd", filepath.Clean(bundle.Top))}
	if links := linksInWorkFolder(manifest, bundle); len(links) > 0 {
		finding.Evidence = append(finding.Evidence, words.Sprintf("The command first removes the links that it could write through; fix makes those that are still needed."))
		lines = append(lines, words.Command(append([]string{"rm"}, links...)...))
	}
	if spec := manifest.Artifact; len(spec.Command) > 0 {
		lines = append(lines, words.Command(append(slices.Clone(spec.Command), bundle.Artifact)...))
	} else {
		lines = append(lines,
			words.Command("mkdir", "-p", "./"+spec.Into),
			words.Command("tar", "-xzf", "./"+bundle.Artifact, "-C", "./"+spec.Into))
	}
	finding.Remedy = report.Shell(report.Here, strings.Join(lines, " && "))
	return finding
}

func linksInWorkFolder(manifest *manifests.Manifest, bundle *facts.Bundle) []string {
	folder := path.Clean(manifest.Artifact.Into)
	if facts.Within(manifest.Images.Folder, folder) {
		folder = bundle.Folder // the same links, also when the bundle is named by a folder below its top
	}
	var links []string
	for _, entry := range bundle.Entries {
		inFolder := folder == "." || strings.HasPrefix(entry.Name, folder+"/")
		if inFolder && entry.Target != "" {
			links = append(links, entry.Path)
		}
	}
	return links
}
