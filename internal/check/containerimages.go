package check

import (
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// ContainerImages asks whether every image that the nodes will pull is there, whole, and built for their arch.
// Whether it is there under the right name is for Registry.
func ContainerImages(manifest *manifests.Manifest, install *facts.Install, bundle *facts.Bundle) []report.Finding {
	id := report.ContainerImages
	if not := slices.Concat(whyNotJudged(id, manifest, install, manifests.OtherContainerImages), whileArtifactIsBroken(id, bundle)); len(not) > 0 {
		return not[:1]
	}
	if install.Index.Any() {
		return withID(id, brokenIndex(manifest, install))
	}
	findings := slices.Concat(damagedImages(manifest, install), absentImages(manifest, install), outsideImages(install))
	if len(install.Unnamed) > 0 {
		reason := words.Sprintf("gapready does not know which tag of %s goes with the versions in the config.", words.List(install.Unnamed, 3))
		findings = append(findings, report.NotChecked(id, reason, report.Remedy{}))
	}
	if len(findings) == 0 {
		findings = append(findings, pass(words.Sprintf("All %d that the nodes will pull are there.", len(install.Wanted))))
	}
	return withID(id, findings...)
}

func brokenIndex(manifest *manifests.Manifest, install *facts.Install) report.Finding {
	finding := report.Finding{Status: statusOf(install.Index), Subject: install.IndexPath}
	finding.Summary = words.Sprintf("%s cannot be used: %s.", path.Join(manifest.Artifact.Into, install.IndexPath), install.Index.Cause)
	if manifest.Artifact.InPlace && install.Index.State == facts.Damaged {
		finding.Evidence = []string{words.Sprintf("If a smaller artifact was unpacked over a larger one, the file has kept its old end.")}
	}
	if install.IndexWholeIn != "" {
		finding.Remedy = restore(manifest, install, install.IndexWholeIn, []string{install.IndexPath})
	}
	return finding
}

// copiesOf returns the stored images that are the wanted one, in whatever namespace.
func copiesOf(install *facts.Install, wanted facts.WantedImage) (copies []facts.StoredImage) {
	for _, stored := range install.Stored {
		if isCopyOf(stored, wanted) {
			copies = append(copies, stored)
		}
	}
	return copies
}

func isCopyOf(stored facts.StoredImage, wanted facts.WantedImage) bool {
	sameName := path.Base(stored.Name) == path.Base(wanted.Name) || stored.PushedAs == wanted.PulledAs
	return sameName && stored.Arch == wanted.Arch
}

func isMisbuilt(stored facts.StoredImage) bool {
	return stored.BuiltFor != "" && stored.BuiltFor != stored.Arch
}

// lackingImages are those that a new artifact would have to bring.
func lackingImages(install *facts.Install) (lacking []facts.WantedImage) {
	if len(install.Stored) == 0 && install.Index.Any() {
		return nil
	}
	usable := func(stored facts.StoredImage) bool {
		whole := !stored.Fault.Any() || stored.WholeIn != ""
		return whole && !isMisbuilt(stored)
	}
	for _, wanted := range install.Wanted {
		if !wanted.InRegistry && !slices.ContainsFunc(copiesOf(install, wanted), usable) {
			lacking = append(lacking, wanted)
		}
	}
	return lacking
}

// damagedImages fails on one that no node will pull too, since the installer stops when it cannot push it.
func damagedImages(manifest *manifests.Manifest, install *facts.Install) []report.Finding {
	finding := report.Finding{Status: report.Warn, Subject: "damaged"}
	var spoiled []string
	var artifact string
	for _, stored := range install.Stored {
		isWanted := slices.ContainsFunc(install.Wanted, func(wanted facts.WantedImage) bool { return isCopyOf(stored, wanted) })
		switch {
		case stored.Fault.Any():
			finding.Evidence = append(finding.Evidence, words.Sprintf("%s for %s: %s", stored.Name, stored.Arch, stored.Fault.Cause))
			if finding.Status != report.Fail {
				finding.Status = statusOf(stored.Fault)
			}
		case isMisbuilt(stored):
			finding.Evidence = append(finding.Evidence, words.Sprintf("%s for %s: it was built for %s", stored.Name, stored.Arch, stored.BuiltFor))
			// An installer with a list of arches compares them as it pushes.
			if isWanted || install.Registry.Lines.Arches != "" {
				finding.Status = report.Fail
			}
		}
		if stored.WholeIn != "" && (artifact == "" || artifact == stored.WholeIn) {
			artifact = stored.WholeIn
			spoiled = append(spoiled, stored.Spoiled...)
		}
	}
	count := len(finding.Evidence)
	if count == 0 {
		return nil
	}
	finding.Summary = words.Plural(count, "%d container image in the artifact is not whole, or not for its arch.", "%d container images in the artifact are not whole, or not for their arch.", count)
	finding.Evidence = append(finding.Evidence, exportLines(manifest, install)...)
	if artifact != "" {
		slices.Sort(spoiled)
		finding.Remedy = restore(manifest, install, artifact, slices.Compact(spoiled))
	}
	return []report.Finding{finding}
}

func absentImages(manifest *manifests.Manifest, install *facts.Install) []report.Finding {
	var absent []facts.WantedImage
	for _, wanted := range install.Wanted {
		if !wanted.InRegistry && len(copiesOf(install, wanted)) == 0 {
			absent = append(absent, wanted)
		}
	}
	count := len(absent)
	if count == 0 {
		return nil
	}
	registry := install.Registry
	denied := slices.ContainsFunc(absent, func(wanted facts.WantedImage) bool { return wanted.Asked })
	willBeEmpty := registry.Installed && registry.Probe.Outcome == facts.ProbeDown
	var finding report.Finding
	switch {
	case denied || willBeEmpty:
		finding = fail(words.Plural(count, "%d container image is in neither the artifact nor the registry.", "%d container images are in neither the artifact nor the registry.", count))
	case len(install.Stored) == 0:
		reason := words.Sprintf("The artifact has no container images, so all %d must be in the registry already.", count)
		return []report.Finding{report.NotChecked(report.ContainerImages, reason, probeAgain(registry))}
	default:
		finding = unknown(words.Plural(count, "%d container image is not in the artifact, and the registry has not said that it has it.",
			"%d container images are not in the artifact, and the registry has not said that it has them.", count))
		finding.Remedy = probeAgain(registry)
	}
	for _, wanted := range absent {
		finding.Evidence = append(finding.Evidence, describeAbsent(install, wanted))
	}
	finding.Evidence = append(finding.Evidence, exportLines(manifest, install)...)
	return []report.Finding{finding}
}

// outsideImages tells of those that the config has the nodes pull from a host to which nothing is pushed.
func outsideImages(install *facts.Install) []report.Finding {
	var names, keys, public, publicKeys []string
	for _, image := range install.Outside {
		names = lists.AppendNew(names, image.PulledAs)
		keys = lists.AppendNew(keys, image.RenamedBy...)
		if image.Public && !install.Registry.Mirrored {
			public = lists.AppendNew(public, image.PulledAs)
			publicKeys = lists.AppendNew(publicKeys, image.RenamedBy...)
		}
	}
	switch {
	case len(public) > 0:
		finding := fail(words.Sprintf("The nodes will pull %s from the internet.", words.List(public, 3)))
		finding.Subject = "internet"
		finding.Evidence = []string{unsetRenaming(publicKeys)}
		return []report.Finding{finding}
	case len(names) > 0:
		reason := words.Sprintf("With %s, the nodes will pull %s from another host than the config's registry, which gapready does not ask.",
			words.List(keys, 3), words.List(names, 3))
		return []report.Finding{report.NotChecked(report.ContainerImages, reason, report.Remedy{})}
	}
	return nil
}

func unsetRenaming(keys []string) string {
	return words.Sprintf("Take %s out of the config, and the nodes pull the usual names.", words.List(keys, len(keys)))
}

func describeAbsent(install *facts.Install, wanted facts.WantedImage) string {
	var instead []string
	for _, stored := range install.Stored {
		if withoutTag(stored.Name) == withoutTag(wanted.Name) {
			instead = append(instead, stored.Name+" "+stored.Arch)
		}
	}
	if len(instead) == 0 {
		return words.Sprintf("%s for %s", wanted.PulledAs, wanted.Arch)
	}
	return words.Sprintf("%s for %s; the artifact has instead %s", wanted.PulledAs, wanted.Arch, words.List(instead, 3))
}

// withoutTag returns the last part of a name, up to its tag.
func withoutTag(name string) string {
	last, _, _ := strings.Cut(path.Base(name), ":")
	return last
}

// probeAgain is no remedy where the registry cannot be asked, or was.
func probeAgain(registry facts.Registry) report.Remedy {
	if registry.Address == "" || registry.Probe.Outcome != facts.NotProbed {
		return report.Remedy{}
	}
	return report.Again(report.Here, report.Rerun{Verb: report.Check, Probe: true})
}
