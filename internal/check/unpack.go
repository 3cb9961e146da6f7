package check

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// artifactPending is image.name while the images are still packed. A link made now would be written through.
func artifactPending(manifest *manifests.Manifest, bundle *facts.Bundle, choice *choose.Choice) report.Finding {
	awaited := choice.Awaited
	finding := unknown(words.Sprintf("The artifact %s is not unpacked yet, so its ISOs were not checked. Unpack it before you run fix.", awaited.Name))
	opensName := choice.Name != "" && !choice.ByContents
	if name := bundle.FromTop(choice.Name); opensName && !awaited.Holds(name) && !awaited.Fault.Any() {
		absent := words.Sprintf("The artifact does not hold %s, which the installer will open.", name)
		finding.Evidence = []string{absent}
		if choice.StaysAbsent {
			finding = fail(words.Join(absent, words.Sprintf("Unpack %s, and check again.", awaited.Name)))
		}
		if len(awaited.ISOs) > 0 {
			finding.Evidence = append(finding.Evidence, words.Sprintf("After unpacking, fix can link to the ISO that fits, among %s.", words.List(awaited.ISOs, 3)))
		}
	}
	if others := artifactsBesides(bundle, awaited); len(others) > 0 {
		finding.Evidence = append(finding.Evidence,
			words.Sprintf("The folder also has %s. If the install will not use %s, move that artifact out of the folder instead.", words.List(others, len(others)), awaited.Name))
	}
	if len(linksInWorkFolder(bundle)) > 0 {
		finding.Evidence = append(finding.Evidence, words.Sprintf("The command first removes the links, so that unpacking cannot overwrite their targets. fix then makes the links that are still needed."))
	}
	if !awaited.Fault.Any() {
		finding.Remedy = unpack(manifest, bundle, awaited)
	}
	return finding
}

// artifactElsewhere is image.name where a link is wanted, but the installer has yet to unpack a tarball that is not here.
func artifactElsewhere(manifest *manifests.Manifest, choice *choose.Choice) report.Finding {
	finding := fail(words.Sprintf("No link is made at %s yet. %s has not unpacked its artifact, and unpacking would follow the link and overwrite your ISO.", choice.Name, manifest.Title))
	finding.Evidence = []string{
		words.Sprintf("Put the artifact, or a link to it, at the top of the bundle. Then check again for the command that unpacks it."),
	}
	return finding
}

func artifactsBesides(bundle *facts.Bundle, one *facts.Artifact) (names []string) {
	for _, artifact := range bundle.Artifacts {
		if artifact.Name != one.Name {
			names = append(names, artifact.Name)
		}
	}
	return names
}

// unpack first removes what unpacking would write through, or would leave a tail of.
func unpack(manifest *manifests.Manifest, bundle *facts.Bundle, artifact *facts.Artifact) report.Remedy {
	spec := manifest.Artifact
	inTheWay := linksInWorkFolder(bundle)
	for _, link := range artifact.Links {
		inTheWay = lists.AppendNew(inTheWay, filepath.Join(bundle.Top, link.Path))
	}
	if spec.InPlace {
		inTheWay = append(inTheWay, artifact.Longer...)
	}
	var commands [][]string
	if len(inTheWay) > 0 {
		commands = append(commands, append([]string{"rm"}, inTheWay...))
	}
	if len(spec.Command) > 0 {
		commands = append(commands, append(slices.Clone(spec.Command), artifact.Name))
	} else {
		commands = append(commands, []string{"mkdir", "-p", "./" + bundle.WorkDir}, untar(bundle, artifact.Name))
	}
	return report.Shell(report.Here, atTop(bundle.Top, commands...))
}

// untar returns the command that extracts the named files from an artifact, or all files if none is named.
func untar(bundle *facts.Bundle, artifact string, names ...string) []string {
	return append([]string{"tar", "-xzf", "./" + artifact, "-C", "./" + bundle.WorkDir}, names...)
}

// atTop is a shell line that runs commands in the installer's folder, each if the one before it succeeded.
func atTop(top string, commands ...[]string) string {
	lines := []string{words.Command("cd", filepath.Clean(top))}
	for _, command := range commands {
		lines = append(lines, words.Command(command...))
	}
	return strings.Join(lines, " && ")
}

func linksInWorkFolder(bundle *facts.Bundle) []string {
	folder := path.Clean(bundle.WorkDir)
	if facts.Within(bundle.FolderFromTop, folder) {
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

// afterUnpacking replaces the remedies that would need a packed ISO as a file.
func afterUnpacking(bundle *facts.Bundle, install *choose.Install, findings []report.Finding) []report.Finding {
	if install.Choice == nil || install.Choice.Current == nil || !install.Choice.Current.Image.Packed {
		return findings
	}
	for i, finding := range findings {
		aboutISO := finding.ID == report.ImageName || finding.ID == report.Packages || finding.ID == report.ImageIntegrity
		if aboutISO && finding.Remedy.Any() && finding.Remedy.Trip == nil { // the trip ends with a fix that unpacks
			findings[i].Evidence = append(findings[i].Evidence, words.Sprintf("The ISO is still packed in %s. Unpack the artifact, and check again.", bundle.Pending().Name))
			findings[i].Remedy = unpack(install.Manifest, bundle, bundle.Pending())
		}
	}
	return findings
}
