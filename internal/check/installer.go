package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// This file has what the checks of an installer's own files share.

// absentArtifact stands in a command for a tarball that is not in the bundle.
const absentArtifact = "ARTIFACT.tar.gz"

// judgeInstaller returns the findings about what the installer takes besides packages, and the command that installs.
func judgeInstaller(in Input) (findings []report.Finding, command string) {
	install := in.Install
	var settings manifests.Settings
	if install.Configured() {
		installsPackages := slices.ContainsFunc(in.Installs, (*choose.Install).InstallerInstalls)
		settings = install.Settings.With(manifests.Settings{"run.packages": strconv.FormatBool(installsPackages)})
	}
	if install != nil {
		findings = InstallerConfig(in.Manifest, install, in.Nodes)
	}
	if in.Bundle == nil {
		return findings, ""
	}
	findings = append(findings, Artifact(in.Manifest, in.Bundle, settings)...)
	if settings == nil {
		return findings, ""
	}
	findings = slices.Concat(findings, Binaries(in.Manifest, install, in.Bundle), ContainerImages(in.Manifest, install, in.Bundle), Registry(in.Manifest, install, in.Bundle))
	return findings, installCommand(in.Manifest, install, settings)
}

// installCommand is empty for a release that is not known, whose flags may be others.
func installCommand(manifest *manifests.Manifest, install *facts.Install, settings manifests.Settings) string {
	if install.Program.Release == "" {
		return ""
	}
	if settings["run.artifact"] == "" && len(manifest.Install.Cautioned(manifests.NeedsArtifact, settings)) > 0 {
		settings = settings.With(manifests.Settings{"run.artifact": absentArtifact})
	}
	return atTop(install.Top, manifest.Install.CommandLines(settings)...)
}

func checkAgain() report.Remedy { return report.Again(report.Here, report.Rerun{Verb: report.Check}) }

// whyNotJudged is the finding for a check of the work folder that cannot be made, if that is so.
// Under the effect, the manifest's rows for that check do not hold.
func whyNotJudged(id report.ID, manifest *manifests.Manifest, install *facts.Install, effect manifests.Effect) []report.Finding {
	otherwise := manifest.Install.Cautioned(effect, install.Settings)
	remedy := report.Remedy{}
	var reason string
	switch {
	case install.Program.Release == "":
		reason, remedy = unknownRelease(manifest)
	case len(install.Computed) > 0:
		reason = words.Sprintf("The config gives a template for %s, which only %s can work out.", words.List(install.Computed, 3), manifest.Title)
	case len(otherwise) > 0:
		reason = words.Sprintf("gapready does not know what %s needs with %s.", manifest.Title, showSettings(otherwise[0], install.Settings))
	case install.Config.OtherWorkFolder != "":
		reason = words.Sprintf("The config puts the work folder at %s, outside the bundle.", install.Config.OtherWorkFolder)
	default:
		return nil
	}
	return []report.Finding{report.NotChecked(id, reason, remedy)}
}

func unknownRelease(manifest *manifests.Manifest) (string, report.Remedy) {
	releases := manifest.Install.Releases
	if len(releases) == 0 {
		return words.Sprintf("The manifest lists no release of %s.", manifest.Title), report.Remedy{}
	}
	reason := words.Sprintf("It depends on the release of %s, and this is not known to be one from %s to %s.", manifest.Title, releases[0].Name, releases[len(releases)-1].Name)
	return reason, report.Again(report.Here, report.Rerun{Verb: report.Check, InstallerVersion: "VERSION"})
}

// whileArtifactIsBroken is the finding for a check whose files may lie beyond the damage, if there is any.
func whileArtifactIsBroken(id report.ID, bundle *facts.Bundle) []report.Finding {
	pending := bundle.Pending()
	if pending == nil || !pending.Fault.Any() {
		return nil
	}
	return []report.Finding{report.NotChecked(id, words.Sprintf("%s could not be read to its end.", pending.Name), checkAgain())}
}

// showSettings is "etcd.type = kubekey and roles.etcd = 0".
func showSettings(conditions manifests.Conditions, settings manifests.Settings) string {
	var shown []string
	for _, key := range conditions.Keys() {
		shown = append(shown, key+" = "+words.Quote(settings[key]))
	}
	return words.List(shown, len(shown))
}

// asYAML nests lines that each start with the keys above them and a space, and gives each line and key once.
func asYAML(lines ...string) []string {
	type branch struct {
		text     string
		children []*branch
	}
	root := &branch{}
	for _, line := range lines {
		keys, leaf, _ := strings.Cut(line, " ")
		at := root
		for _, text := range append(strings.Split(strings.ReplaceAll(keys+":", ".", ":."), "."), leaf) {
			i := slices.IndexFunc(at.children, func(child *branch) bool { return child.text == text })
			if i < 0 {
				i = len(at.children)
				at.children = append(at.children, &branch{text: text})
			}
			at = at.children[i]
		}
	}
	var yaml []string
	var write func(*branch, string)
	write = func(parent *branch, indent string) {
		for _, child := range parent.children {
			yaml = append(yaml, indent+child.text)
			write(child, indent+"  ")
		}
	}
	write(root, "  ")
	return yaml
}

// withConfigLine adds the line of config that cures a finding.
func withConfigLine(finding report.Finding, install *facts.Install, line string) report.Finding {
	finding.Evidence = append(finding.Evidence, words.Sprintf("Put this into %s:", install.Config.Files[0]))
	finding.Evidence = append(finding.Evidence, asYAML(line)...)
	return finding
}

// exportLines are what the file from which an artifact is made needs, for every binary and container image that is lacking.
func exportLines(manifest *manifests.Manifest, install *facts.Install) []string {
	keys := manifest.Install.Export
	var lines, arches []string
	for _, binary := range install.Binaries {
		if whatIsWrong(install.Program, binary) != "" && binary.WholeIn == "" {
			lines = append(lines, binary.Export)
		}
		arches = append(arches, keys.Arches+" - "+binary.Arch)
	}
	for _, wanted := range lackingImages(install) {
		lines = append(lines, keys.ContainerImages+" - "+wanted.Name)
	}
	if len(lines) == 0 {
		return nil
	}
	title := words.Sprintf("Add these lines to the file that the artifact is exported from, and one new artifact has all that is lacking:")
	return append([]string{title}, asYAML(slices.Concat(arches, lines)...)...)
}
