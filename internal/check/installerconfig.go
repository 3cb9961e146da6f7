package check

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// InstallerConfig asks whether the installer's own config makes sense for these nodes and this release of it.
func InstallerConfig(manifest *manifests.Manifest, install *facts.Install, nodes []*facts.Node) []report.Finding {
	config := install.Config
	files := words.List(config.Files, len(config.Files))
	switch {
	case config.Fault.Any():
		return withID(report.Config, fail(words.Sprintf("%s cannot use %s: %s.", manifest.Title, files, config.Fault.Cause)))
	case !install.Configured():
		return withoutConfig(install)
	}
	findings := slices.Concat(
		unclearFiles(config), unreadableToInstaller(manifest, config), strangers(config), misnamedHosts(manifest, config),
		cautions(manifest, install), kubernetesVersion(manifest, install), wrongArches(install, nodes))
	if len(findings) == 0 {
		count := len(config.Hosts)
		findings = append(findings, pass(words.Plural(count, "%s: %d host, for %s %s.", "%s: %d hosts, for %s %s.",
			files, count, manifest.Recognise.Program, install.Program.Release)))
	}
	return withID(report.Config, findings...)
}

// withoutConfig says nothing of a run that has no bundle either.
func withoutConfig(install *facts.Install) (findings []report.Finding) {
	if install.Top == "" {
		return nil
	}
	reason := words.Sprintf("The bundle has no config at its top.")
	if unclear := install.Config.Unclear; len(unclear) > 0 {
		reason = whyNotRead(unclear[0])
	}
	if rivals := install.Config.Rivals; len(rivals) > 0 {
		reason = words.Sprintf("The bundle has several configs: %s.", words.List(rivals, 5))
	}
	remedy := report.Again(report.Here, report.Rerun{Verb: report.Check, Config: "FILE"})
	for _, id := range []report.ID{report.Config, report.Binaries, report.ContainerImages, report.Registry, report.Prerequisites} {
		findings = append(findings, report.NotChecked(id, reason, remedy))
	}
	return findings
}

// unclearFiles keeps the installer's defaults from standing in, unnoticed, for a file that is spoilt.
func unclearFiles(config facts.Config) (findings []report.Finding) {
	for _, file := range config.Unclear {
		finding := unknown(whyNotRead(file))
		finding.Subject = file
		findings = append(findings, finding)
	}
	return findings
}

func whyNotRead(file string) string {
	return words.Sprintf("%s was not read: it is empty, or its apiVersion and kind are not those of a config. Correct it, or move it out of the folder.", file)
}

func unreadableToInstaller(manifest *manifests.Manifest, config facts.Config) (findings []report.Finding) {
	for _, file := range config.Misencoded {
		findings = append(findings, fail(words.Sprintf("%s cannot read %s, which is not UTF-8, even if only a comment is not. Save it as UTF-8.", manifest.Title, file)))
	}
	for _, line := range config.Unquoted {
		findings = append(findings, fail(words.Sprintf("The password on line %d is a number or a truth value to YAML, which %s cannot take. Put it in quotes.", line, manifest.Title)))
	}
	return findings
}

func strangers(config facts.Config) (findings []report.Finding) {
	for _, member := range config.Strangers {
		finding := fail(words.Sprintf("%s is in the role %s, but is not among the hosts.", member.Name, member.Role))
		finding.Subject = member.Role + "/" + member.Name
		findings = append(findings, finding)
	}
	return findings
}

func misnamedHosts(manifest *manifests.Manifest, config facts.Config) (findings []report.Finding) {
	for _, name := range config.Misnamed {
		finding := fail(words.Sprintf("%s refuses the host name %s. Use only lower-case letters and digits, with dashes or dots between them.", manifest.Title, name))
		finding.Subject = name
		findings = append(findings, finding)
	}
	return findings
}

func cautions(manifest *manifests.Manifest, install *facts.Install) (findings []report.Finding) {
	for _, caution := range manifest.Install.Cautions {
		isComputed := slices.ContainsFunc(caution.When.Keys(), func(key string) bool { return slices.Contains(install.Computed, key) })
		if isComputed || !caution.When.Hold(install.Settings) {
			continue
		}
		shown := showSettings(caution.When, install.Settings)
		switch caution.Effect {
		case manifests.Refused:
			findings = append(findings, fail(words.Sprintf("%s stops with %s.", manifest.Title, shown)))
		case manifests.Online:
			findings = append(findings, warn(words.Sprintf("With %s, %s goes to the internet, unless it is run as this report says.", shown, manifest.Title)))
		case manifests.Extra:
			findings = append(findings, report.NotChecked(report.Config,
				words.Sprintf("With %s, %s installs more than gapready knows the needs of.", shown, manifest.Title), report.Remedy{}))
		}
	}
	return slices.CompactFunc(findings, func(a, b report.Finding) bool { return a.Summary == b.Summary })
}

func kubernetesVersion(manifest *manifests.Manifest, install *facts.Install) []report.Finding {
	program := install.Program
	version := install.Settings[program.KubernetesKey]
	otherDistribution := len(manifest.Install.Cautioned(manifests.OtherBinaries, install.Settings)) > 0
	switch {
	case otherDistribution || slices.Contains(program.Kubernetes, version):
	case len(program.Kubernetes) > 0 && version != "":
		finding := fail(words.Sprintf("This %s does not support Kubernetes %s.", manifest.Recognise.Program, version))
		finding.Evidence = []string{words.Sprintf("The newest of each minor release that it supports: %s.", strings.Join(newestOfEachMinor(program.Kubernetes), ", "))}
		return []report.Finding{finding}
	case program.Release == "":
		reason, remedy := unknownRelease(manifest)
		return []report.Finding{report.NotChecked(report.Config, reason, remedy)}
	case program.ChecksSums:
		reason := words.Sprintf("Only %s itself lists the versions of Kubernetes that it supports, and no such list could be read.", manifest.Recognise.Program)
		return []report.Finding{report.NotChecked(report.Config, reason, report.Remedy{})}
	}
	return nil
}

// newestOfEachMinor takes sorted versions.
func newestOfEachMinor(versions []string) (newest []string) {
	minor := func(version string) string { return version[:max(strings.LastIndex(version, "."), 0)] }
	for i, version := range versions {
		if i == len(versions)-1 || minor(versions[i+1]) != minor(version) {
			newest = append(newest, version)
		}
	}
	return newest
}

// wrongArches also fails a node that is none of the hosts by name, if no host has its arch.
func wrongArches(install *facts.Install, nodes []*facts.Node) (findings []report.Finding) {
	for _, node := range nodes {
		arch := node.OS.Arch
		mayBe := func(host facts.ConfiguredHost) bool { return host.Arch == "" || host.Arch == arch }
		host := install.HostOf(node)
		var finding report.Finding
		switch {
		case node.Unreachable != "" || install.IsIdle(node):
			continue
		case host != nil && !mayBe(*host):
			finding = fail(words.Sprintf("The config takes %s for %s, but it is %s. Give that host `arch: %s`.", host.Name, host.Arch, arch, arch))
		case host == nil && !slices.ContainsFunc(install.Config.Hosts, mayBe):
			finding = fail(words.Sprintf("This node is %s, and no host in the config is. Give its host `arch: %s`.", arch, arch))
		default:
			continue
		}
		finding.Node = node.Name
		findings = append(findings, finding)
	}
	return findings
}
