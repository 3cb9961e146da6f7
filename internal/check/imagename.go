package check

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// ImageName words the choice of an image. It takes the first install of those that share the choice.
func ImageName(bundle *facts.Bundle, install *choose.Install) report.Finding {
	choice := install.Choice
	var finding report.Finding
	switch {
	case choice.Reason == choose.NoNameForSystem:
		finding = fail(words.Sprintf("%s does not use an ISO on %s, so a link cannot fix this.", install.Manifest.Title, systemName(install.Node)))
	case choice.Reason == choose.UnsupportedSystem:
		finding = unknown(words.Sprintf("No ISO can be chosen for a system that gapready does not know."))
	case choice.Reason == choose.ArtifactPending:
		finding = artifactPending(install.Manifest, bundle, choice)
	case choice.Reason == choose.ArtifactElsewhere:
		finding = artifactElsewhere(install.Manifest, choice)
	case choice.Reason == choose.NameForOtherArch:
		finding = fail(words.Sprintf("The installer will open %s, because of the arch in the config. That is not the node's arch, so no link is made.", choice.Name))
	case install.NeedsNoISO:
		finding = skip(words.Sprintf("No ISO is needed: the node has every required package."))
	case choice.Reason == choose.ForcedBroken:
		forced := choice.Broken[0]
		finding.Status = statusOf(forced.Fault)
		finding.Summary = words.Sprintf("%s, which --iso names, cannot be used: %s.", forced.Image.Name, forced.Fault.Cause)
		if forced.Image.OverHTTP {
			finding.Summary = words.Sprintf("%s, which --repo names, cannot be used: %s.", forced.Image.Name, forced.Fault.Cause)
		}
	case choice.Reason == choose.NameUnknown:
		finding = nameUnknown(install)
	case choice.ByContents:
		finding = chosenByContents(install)
	default:
		finding = chosenByName(bundle, install)
	}
	finding.ID = report.ImageName
	finding.Subject = choice.Name
	if choice.Reason == choose.NeedsNoLink {
		finding.Subject = install.Image.Name
	}
	return finding
}

func nameUnknown(install *choose.Install) report.Finding {
	summary := words.Sprintf("Cannot tell which ISO the installer will open: %v.", install.Choice.NameErr)
	if install.Choice.Candidate() == nil {
		return withNoCandidate(fail(summary), install)
	}
	return unknown(summary)
}

func chosenByContents(install *choose.Install) report.Finding {
	system := systemName(install.Node)
	var finding report.Finding
	switch install.Choice.Reason {
	case choose.NeedsNoLink:
		finding = usedAsItIs(install, words.Sprintf("%s fits this node.", install.Image.Name))
	case choose.NoneNeeded:
		finding = skip(words.Sprintf("No ISO fits %s, and none is needed: the node has every required package.", system))
	case choose.OnMirror:
		finding = skip(words.Sprintf("The bundle has no repository for %s, but the node has a source on the network.", system))
	case choose.NoneReadable:
		finding = withNoCandidate(unknown(words.Sprintf("The bundle has no readable ISO or repository for %s.", system)), install)
	default:
		finding = withNoCandidate(fail(words.Sprintf("The bundle has no ISO or repository for %s.", system)), install)
	}
	if install.Choice.Name != "" {
		finding.Summary = words.Join(finding.Summary,
			words.Sprintf("%s installs no packages on %s, so a link cannot fix this.", install.Manifest.Title, install.Node.OS.Name))
	}
	return finding
}

func chosenByName(bundle *facts.Bundle, install *choose.Install) report.Finding {
	choice, entry := install.Choice, install.Choice.Entry
	switch {
	case choice.Reason == choose.Kept && entry.Target != "":
		return usedAsItIs(install, words.Sprintf("%s links to %s, which fits this node.", entry.Name, path.Base(install.Image.Name)))
	case choice.Reason == choose.Kept:
		return usedAsItIs(install, words.Sprintf("%s fits this node.", entry.Name))
	}
	finding := fail(whatIsWrongAtName(choice, worstSuited(choice, choice.Current)))
	switch choice.Reason {
	case choose.NameUnreadable:
		finding.Status = report.Unknown
	case choose.NoCandidate:
		finding = withNoCandidate(finding, install)
	case choose.NameTaken:
		finding = withNameTaken(finding, install)
	case choose.SilentDamage:
		finding.Evidence = []string{
			words.Sprintf("%s is the best ISO in the bundle, but the package manager would silently downgrade or remove packages to install from it.", install.Image.Name),
		}
		if install.Prediction.StopsSSHD {
			finding.Evidence = []string{words.Sprintf("%s is the best ISO in the bundle, but its OpenSSL would break sshd.", install.Image.Name)}
		}
		finding.AtOwnRisk = report.Offer{Title: words.Sprintf("No link is made. To use this ISO anyway, at your own risk:"), Remedy: report.FixWithISO(install.Image.Path)}
	case choose.Linked:
		finding.Evidence = []string{words.Sprintf("%s fits this node.", install.Image.Name)}
		if choice.Chosen.Fit != identity.Fits {
			finding.Evidence = []string{words.Sentence(whyNot(choice.Chosen))}
		}
		finding.Remedy = report.Again(report.Here, report.Rerun{Verb: report.Fix})
	case choose.CannotLink:
		finding.Evidence = []string{words.Sprintf("%s fits this node, but no link can be made: %s. Install from a copy of the bundle.", install.Image.Name, entry.WhyNoLink)}
		finding.Remedy = fixACopy(bundle)
	}
	return finding
}

// worstSuited names the system of the node that an ISO suits worst, among those that share a choice. The option may be nil.
func worstSuited(choice *choose.Choice, option *choose.Option) string {
	if option == nil {
		return systemName(choice.Nodes[0])
	}
	fit := option.Image.Identity.Fit
	return systemName(slices.MinFunc(choice.Nodes, func(a, b *facts.Node) int { return cmp.Compare(fit(a.OS), fit(b.OS)) }))
}

// fixACopy copies the whole package, and runs fix there.
func fixACopy(bundle *facts.Bundle) report.Remedy {
	top := path.Clean(bundle.Top)
	copied := path.Join(choose.SpareFolder, "gapready-"+path.Base(top))
	return report.Remedy{RunOn: report.Here, Commands: []report.Command{
		{Shell: words.Command("mkdir", copied)}, // it fails on an earlier copy, whose links cp would write through
		{Shell: words.Command("cp", "-RPT", top, copied)},
		{Shell: words.Command("chmod", "-R", "u+w", copied)},
		{Rerun: &report.Rerun{Verb: report.Fix, Bundle: path.Join(copied, strings.TrimPrefix(bundle.Path, top))}},
	}}
}

// usedAsItIs returns the finding for an ISO that needs no change. fits is the summary to use if the ISO fits the node.
func usedAsItIs(install *choose.Install, fits string) report.Finding {
	chosen := install.Choice.Chosen
	system := worstSuited(install.Choice, chosen)
	switch chosen.Fit {
	case identity.Fits:
		return pass(fits)
	case identity.Unusable:
		finding := fail(words.Sprintf("%s, which %s cannot use.", whyNot(chosen), system))
		if candidate := install.Choice.Candidate(); candidate != nil {
			finding.Remedy = report.FixWithISO(candidate.Image.Path)
		}
		return finding
	}
	return warn(words.Sprintf("%s; this node is %s.", whyNot(chosen), system))
}

func whatIsWrongAtName(choice *choose.Choice, system string) string {
	entry := choice.Entry
	switch {
	case entry.Fault.State == facts.Absent:
		return words.Sprintf("The installer will open %s, which does not exist.", entry.Name)
	case choice.Current == nil && entry.Fault.Unknown():
		return words.Sprintf("The installer will open %s, which cannot be read: %s.", entry.Name, entry.Fault.Cause)
	case choice.Current == nil:
		return words.Sprintf("The installer will open %s, but %s.", entry.Name, entry.Fault.Cause)
	case entry.Target != "":
		return whatIsWrongWithLink(entry.Name, choice.Current, system)
	}
	return whatIsWrongWithFile(entry.Name, choice.Current, system)
}

func isForAnotherSystem(option *choose.Option) bool {
	return option.Fit != identity.Fits && option.Fit != identity.SeriesUnknown
}

func whatIsWrongWithLink(name string, current *choose.Option, system string) string {
	image := current.Image
	switch {
	case current.Fault.Any():
		return words.Sprintf("The installer will open %s, a link to %s, which cannot be used: %s.", name, image.Name, current.Fault.Cause)
	case isForAnotherSystem(current):
		return words.Sprintf("The installer will open %s, a link to %s, which is for %s, not %s.", name, image.Name, image.Identity, system)
	case current.Fails():
		return words.Sprintf("The installer will open %s, a link to %s, which cannot install the packages safely.", name, image.Name)
	}
	return words.Sprintf("The installer will open %s, a link to %s, which is not the ISO that --iso names.", name, image.Name)
}

func whatIsWrongWithFile(name string, current *choose.Option, system string) string {
	switch {
	case current.Fault.Any():
		return words.Sprintf("The installer will open %s, which cannot be used: %s.", name, current.Fault.Cause)
	case isForAnotherSystem(current):
		return words.Sprintf("The installer will open %s, which is for %s, not %s.", name, current.Image.Identity, system)
	case current.Fails():
		return words.Sprintf("The installer will open %s, which cannot install the packages safely.", name)
	}
	return words.Sprintf("The installer will open %s, which is not the ISO that --iso names.", name)
}

// withNameTaken adds the remedy for a file or folder that has the name which the link needs.
func withNameTaken(finding report.Finding, install *choose.Install) report.Finding {
	better, entry := install.Choice.Better, install.Choice.Entry
	fits := words.Sprintf("%s fits this node.", better.Image.Name)
	if install.WantsPackages() {
		fits = words.Sprintf("%s fits this node (packages: %s).", better.Image.Name, better.Verdict)
	}
	if entry.Image == nil {
		finding.Evidence = []string{fits, words.Sprintf("First move away the file or folder that has this name.")}
		finding.Remedy = here("namei", "-l", entry.Path)
		return finding
	}
	finding.Evidence = []string{fits, words.Sprintf("fix renames an existing file only with --iso, and never deletes it.")}
	finding.Remedy = report.FixWithISO(better.Image.Path)
	return finding
}

// withNoCandidate gives the reason for each image, and suggests one that only --iso would take.
func withNoCandidate(finding report.Finding, install *choose.Install) report.Finding {
	choice := install.Choice
	finding.Evidence = []string{words.Sprintf("The bundle has no valid ISO for %s.", seriesNames(choice.Nodes))}
	for _, option := range choice.Suggestions {
		line := words.Sprintf("%s. To use it anyway, pass it with --iso.", whyNot(option))
		if install.WantsPackages() {
			line = words.Sprintf("%s (packages: %s). To use it anyway, pass it with --iso.", whyNot(option), option.Verdict)
		}
		finding.Evidence = append(finding.Evidence, line)
	}
	for _, option := range choice.Rejected {
		finding.Evidence = append(finding.Evidence, words.Sentence(whyNot(option)))
	}
	switch {
	case len(choice.Suggestions) > 0:
		finding.Remedy = report.FixWithISO(choice.Suggestions[0].Image.Path)
	case len(choice.Broken) == 0:
		finding.Remedy = acrossTheGap(install)
	}
	return finding
}

// whyNot is a clause that says what keeps an image from being a candidate, or what is in doubt about it.
func whyNot(option *choose.Option) string {
	image := option.Image
	switch {
	case option.Fault.Any() && option.Fit >= identity.SeriesUnknown:
		return words.Sprintf("%s: %s", image.Name, option.Fault.Cause)
	case option.UsersChoice:
		return words.Sprintf("%s, which the config names, is for %s", image.Name, image.Identity)
	case option.Untabled:
		return words.Sprintf("%s does not have this system's name in its file name", image.Name)
	case option.Fit == identity.SeriesUnknown && image.Identity.Distribution == "uos":
		return words.Sprintf("%s is for %s, but may be for another edition (a or e) than the node's", image.Name, image.Identity)
	case option.Fit == identity.SeriesUnknown && image.Identity.Series != "":
		return words.Sprintf("%s is for %s, but does not tell which service pack", image.Name, image.Identity)
	case option.Fit == identity.SeriesUnknown:
		return words.Sprintf("%s does not tell which release it is for, by name or contents", image.Name)
	case option.Fit == identity.OtherDistribution:
		return words.Sprintf("%s is for %s, another distribution of this series", image.Name, image.Identity)
	}
	clauses := []string{words.Sprintf("%s is for %s", image.Name, image.Identity)}
	return strings.Join(append(clauses, image.Contradictions...), "; ")
}

// seriesNames names every series among the nodes, since one image must suit them all.
func seriesNames(nodes []*facts.Node) string {
	var names []string
	for _, node := range nodes {
		name := node.OS.Name + " " + cmp.Or(identity.SeriesOf(node.OS), node.OS.Release) + " " + node.OS.Arch
		names = lists.AppendNew(names, name)
	}
	return words.List(names, len(names))
}

// OneImageForAll reports nodes that need different ISOs although the installer serves one ISO to all. It cannot fail outright,
// since that is only inferred.
func OneImageForAll(manifest *manifests.Manifest, nodes []report.Node) []report.Finding {
	var images []string
	users := map[string][]string{}
	for _, node := range nodes {
		image := node.Image.Chosen
		if image == "" {
			continue
		}
		if users[image] == nil {
			images = append(images, image)
		}
		users[image] = append(users[image], node.Name)
	}
	if !manifest.Images.OneForAll || len(images) < 2 {
		return nil
	}
	finding := unknown(words.Sprintf("These nodes need different ISOs, but %s probably gives the controller's ISO to every node. Put the nodes on one OS release, or install them separately.", manifest.Title))
	finding.Subject = "one-for-all"
	for _, image := range images {
		finding.Evidence = append(finding.Evidence, image+": "+words.List(users[image], 3))
	}
	return withID(report.ImageName, finding)
}
