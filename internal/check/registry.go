package check

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// Registry asks whether the name that is pushed is the name that is pulled, and whether the nodes will accept that registry.
func Registry(manifest *manifests.Manifest, install *facts.Install, bundle *facts.Bundle) []report.Finding {
	registry := install.Registry
	if registry.Address == "" {
		return withID(report.Registry, noRegistry(manifest, install))
	}
	var names []report.Finding
	if whileArtifactIsBroken(report.Registry, bundle) == nil {
		names = pushedNames(install)
	}
	findings := slices.Concat(names, nodesAccept(install), answers(manifest, install))
	switch {
	case len(findings) > 0:
	case registry.Probe.Outcome == facts.ProbeAnswered:
		findings = append(findings, pass(words.Sprintf("%s answers, and the nodes will accept it.", registry.Address)))
	default:
		findings = append(findings, pass(words.Sprintf("%s will install %s.", manifest.Title, registry.Address)))
	}
	return withID(report.Registry, findings...)
}

func noRegistry(manifest *manifests.Manifest, install *facts.Install) report.Finding {
	switch {
	case install.Registry.Mirrored:
		return report.NotChecked(report.Registry, words.Sprintf("The config names no registry, so the nodes will pull through their mirror, which gapready does not ask."), report.Remedy{})
	case len(install.Stored) == 0:
		return report.NotChecked(report.Registry, words.Sprintf("The config names no registry, so the nodes will pull from the internet, unless they have a mirror."), report.Remedy{})
	}
	finding := fail(words.Sprintf("The config names no registry, so %s never loads the artifact's container images, and the nodes pull from the internet.", manifest.Title))
	return withConfigLine(finding, install, install.Registry.Lines.Address)
}

// pushedNames finds the images that are in the artifact, and that the nodes will not find.
func pushedNames(install *facts.Install) []report.Finding {
	var evidence []string
	for _, wanted := range install.Wanted {
		copies := copiesOf(install, wanted)
		switch {
		case wanted.InRegistry || install.Pushes(wanted) || len(copies) == 0:
		case copies[0].Fault.Any(): // ContainerImages tells of it
		case copies[0].PushedAs == "":
			evidence = append(evidence, words.Sprintf("%s for %s is not pushed.", copies[0].Name, wanted.Arch))
		default:
			evidence = append(evidence, words.Sprintf("Pushed as %s, pulled as %s.", copies[0].PushedAs, wanted.PulledAs))
		}
	}
	evidence = slices.Compact(evidence)
	count := len(evidence)
	if count == 0 {
		return nil
	}
	finding := fail(words.Plural(count, "%d container image is in the artifact, but is not pushed under the name that the nodes pull.",
		"%d container images are in the artifact, but are not pushed under the names that the nodes pull.", count))
	finding.Subject = "names"
	finding.Evidence = evidence[:min(count, 3)]
	lines := install.Registry.Lines
	namespace, cures := curingNamespace(install)
	renaming := harmfulRenaming(install)
	switch {
	case len(renaming) > 0:
		finding.Evidence = append(finding.Evidence, unsetRenaming(renaming))
	case lines.Namespace != "" && cures:
		finding = withConfigLine(finding, install, lines.Namespace+" "+strconv.Quote(namespace))
	case lines.Pushed != "":
		finding.Evidence = append(finding.Evidence, words.Sprintf("Only those under %s are pushed, for the arches under %s, which is amd64 unless the config says more.", lines.Pushed, lines.Arches))
	default:
		finding.Evidence = append(finding.Evidence, words.Sprintf("No one setting finds them all. Export them under their usual names, or all from one namespace."))
	}
	return []report.Finding{finding}
}

// harmfulRenaming returns the settings without which the nodes would find an image that they now miss.
func harmfulRenaming(install *facts.Install) (keys []string) {
	for _, wanted := range install.Wanted {
		usual := facts.WantedImage{PulledAs: wanted.UsuallyPulledAs, Arch: wanted.Arch}
		isMissed := !wanted.InRegistry && !install.Pushes(wanted)
		if isMissed && install.Pushes(usual) {
			keys = lists.AppendNew(keys, wanted.RenamedBy...)
		}
	}
	return keys
}

// curingNamespace returns the override under which every stored image that is wanted would be found. It may be none at all.
func curingNamespace(install *facts.Install) (override string, found bool) {
	namespaceOf := func(name string) string {
		_, rest, _ := strings.Cut(name, "/")
		return path.Dir(rest)
	}
	pushedTo := func(stored facts.StoredImage) string {
		return path.Dir(strings.TrimPrefix(stored.PushedAs, install.Registry.Address+"/"))
	}
	cures := func(override string) bool {
		return !slices.ContainsFunc(install.Wanted, func(wanted facts.WantedImage) bool {
			copies := copiesOf(install, wanted)
			return len(copies) > 0 && !slices.ContainsFunc(copies, func(stored facts.StoredImage) bool {
				if override == "" {
					return namespaceOf(stored.Name) == namespaceOf(wanted.Name)
				}
				return pushedTo(stored) == override
			})
		})
	}
	candidates := []string{""}
	for _, stored := range install.Stored {
		candidates = lists.AppendNew(candidates, pushedTo(stored))
	}
	i := slices.IndexFunc(candidates, cures)
	if i < 0 {
		return "", false
	}
	return candidates[i], true
}

func nodesAccept(install *facts.Install) []report.Finding {
	registry := install.Registry
	var finding report.Finding
	switch {
	case registry.PlainHTTP && !registry.NodesAllowHTTP:
		finding = fail(words.Sprintf("The container images are pushed to %s over plain HTTP, but the nodes will ask it over HTTPS.", registry.Address))
	case registry.PlainHTTP || registry.Installed:
		return nil
	case registry.Unverified && !registry.NodesSkipVerifying:
		finding = unknown(words.Sprintf("The push does not verify the certificate of %s, but Docker on the nodes will.", registry.Address))
	default:
		return nil
	}
	finding.Subject = "nodes"
	return []report.Finding{withConfigLine(finding, install, registry.Lines.NodesAllowHTTP)}
}

func answers(manifest *manifests.Manifest, install *facts.Install) []report.Finding {
	registry := install.Registry
	outcome := registry.Probe.Outcome
	// Until the installer has set it up, whatever answers there, or does not, is another.
	if outcome == facts.ProbeAnswered || registry.Installed {
		return nil
	}
	var finding report.Finding
	switch outcome {
	case facts.NotProbed:
		finding = report.NotChecked(report.Registry, words.Sprintf("%s was not asked whether it is up, and lets %s in.", registry.Address, manifest.Title), probeAgain(registry))
	case facts.ProbePublic:
		finding = fail(words.Sprintf("%s is a registry on the internet, so it was not asked.", registry.Address))
		finding = withConfigLine(finding, install, registry.Lines.Address)
	case facts.ProbePlainHTTP:
		finding = fail(words.Sprintf("%s speaks plain HTTP, and the config does not say so.", registry.Address))
		finding = withConfigLine(finding, install, registry.Lines.PlainHTTP)
	case facts.ProbeUntrusted:
		finding = fail(words.Sprintf("The certificate of %s is not trusted: %s.", registry.Address, registry.Probe.Cause))
		finding = withConfigLine(finding, install, registry.Lines.Unverified)
	case facts.ProbeDenied:
		finding = fail(words.Sprintf("%s does not let %s in with what the config gives: %s.", registry.Address, manifest.Title, registry.Probe.Cause))
		finding = withConfigLine(finding, install, registry.Lines.Credentials)
	case facts.ProbeDown:
		finding = fail(words.Sprintf("%s does not answer as a registry: %s.", registry.Address, registry.Probe.Cause))
	default:
		finding = unknown(words.Sprintf("Cannot ask %s: %s.", registry.Address, registry.Probe.Cause))
	}
	return []report.Finding{finding}
}
