package check

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
)

// carriedFolder is where suggested commands expect the packages that were carried across the gap.
const carriedFolder = "carried-packages"

func (t target) packagesFinding() (*report.Transaction, report.Finding) {
	finding := report.Finding{ID: report.Packages}
	if !t.wantsPackages() {
		finding.Status, finding.Summary = report.Skip, "No packages are wanted; --package names some."
		return nil, finding
	}
	result := deps.Result{Verdict: deps.Unknown, Reason: "there is no image to install them from"}
	if t.image != nil || t.hasEverything() {
		result = t.predict()
	}
	if t.image != nil {
		finding.Subject = t.image.Name
	}
	finding.Evidence = slices.Concat(result.Problems, planLines(result))
	switch result.Verdict {
	case deps.Installable:
		t.sayInstallable(&finding, result)
	case deps.Unknown:
		finding.Status, finding.Summary = report.Unknown, "Cannot tell whether the packages will install: "+result.Reason+"."
		if t.whyRepack() != "" {
			finding.Next = t.repackCommand()
		}
	default:
		t.sayFailing(&finding, result)
	}
	if !t.Manifest.InstallsOn(t.node.OS) && t.node.Installed != nil && !t.hasEverything() {
		t.sayInstallByHand(&finding)
	}
	return report.NewTransaction(result, t.downloadCommand(result)), finding
}

func (t target) sayInstallable(finding *report.Finding, result deps.Result) {
	finding.Status = report.Pass
	finding.Summary = fmt.Sprintf("%d to install, %d to upgrade, nothing downgraded or removed", len(result.Install), len(result.Upgrade))
	for _, step := range result.Replace {
		finding.Summary += fmt.Sprintf("; %s replaces %s", step.Name, step.From)
	}
	if len(result.AbsentOptional) > 0 {
		finding.Status = report.Warn
		finding.Summary += ". Optional, and not in the image: " + words.List(result.AbsentOptional, 10) + "."
	}
}

func (t target) sayFailing(finding *report.Finding, result deps.Result) {
	manager, image := t.manager(), path.Base(t.image.Path)
	var harm []string
	if len(result.Downgrade) > 0 {
		harm = append(harm, "downgrade "+words.List(stepNames(result.Downgrade), 3))
	}
	if len(result.Remove) > 0 {
		harm = append(harm, "remove "+words.List(stepNames(result.Remove), 3))
	}
	finding.Status = report.Fail
	switch {
	case result.Verdict == deps.Blocked:
		finding.Summary = fmt.Sprintf("Blocked: %s cannot install the packages from %s.", manager, image)
	case result.Silent:
		finding.Summary = fmt.Sprintf("Destructive: with %s, %s would silently %s.", image, manager, strings.Join(harm, " and "))
	default:
		finding.Summary = fmt.Sprintf("Destructive: with %s, %s will stop, because it would have to %s.", image, manager, strings.Join(harm, " and "))
	}
	if len(result.Missing) > 0 {
		finding.Evidence = append(finding.Evidence, "Bring across the gap: "+strings.Join(stepVersions(result.Missing), ", "))
	}
	t.offerPack(finding)
}

// sayInstallByHand is for a node on which the installer installs nothing.
func (t target) sayInstallByHand(finding *report.Finding) {
	lacking := stepNames(target{Input: t.Input, node: t.node}.predict().Missing)
	canInstall := finding.Status == report.Pass || finding.Status == report.Warn
	finding.Evidence = slices.Concat([]string{finding.Summary}, finding.Evidence)
	finding.Status = report.Fail
	finding.Summary = fmt.Sprintf("%s installs nothing on %s, and no link changes that. Install %s first.",
		t.Manifest.Title, t.node.OS.Name, words.List(lacking, len(lacking)))
	switch {
	case canInstall && t.served():
		finding.Next = sources.InstallCommand(t.node.System.Manager, t.enterNode(), t.installNames())
	case canInstall:
		finding.Summary += fmt.Sprintf(" `fix %s` serves the image and prints the command.", t.serveFlag())
		t.offerRepair(finding, t.serveFlag())
		finding.Partial = true
	}
}

func (t target) downloadCommand(result deps.Result) string {
	if len(result.Missing) == 0 {
		return ""
	}
	return words.Command(deps.DownloadCommand(t.manager(), result.Missing)...)
}

// series is the nodes that one --iso applies to.
type series struct{ id, series, arch string }

func seriesOf(node *facts.Node) series { return series{node.OS.ID, node.OS.Series, node.OS.Arch} }

// offerPack closes the loop with a new image from the carried packages and the chosen images.
func (t target) offerPack(finding *report.Finding) {
	packed, carried := t.packPaths()
	pack := append([]string{t.Fix[0], "pack", "-o", packed}, t.chosen[seriesOf(t.node)]...)
	finding.Carry = &report.Carry{Folder: carried, Commands: []string{words.Command(append(pack, carried)...), t.fixWithImage(packed)}}
	finding.Next = strings.Join(finding.Carry.Commands, " && ")
}

// packPaths names a new image, and the folder for the packages that are carried to it.
// A whole series gets one, named after its newest release, since a second --iso would replace the first.
func (t target) packPaths() (packed, carried string) {
	os := t.node.OS
	for _, node := range t.Nodes {
		if seriesOf(node) == seriesOf(t.node) && compareNames(node.OS.Release, os.Release) > 0 {
			os = node.OS
		}
	}
	folder, stem := filepath.Join(t.Bundle.Path, t.Bundle.Folder), strings.ToLower(os.ID+"-"+strings.ReplaceAll(os.Release, " ", "-")+"-"+os.Arch)
	if t.Bundle.Folder == "." || !slices.ContainsFunc(t.Bundle.Images, func(image *facts.Image) bool { return path.Dir(image.Name) == t.Bundle.Folder }) {
		folder = t.Bundle.Path
	}
	stem = strings.ReplaceAll(stem, "/", "-")
	// Each system has its own folder, since pack refuses mixed packages.
	carried = filepath.Join(t.Bundle.Path, carriedFolder, stem)
	packed = filepath.Join(folder, stem+"-packed.iso")
	for number := 2; t.isTaken(packed); number++ {
		packed = filepath.Join(folder, fmt.Sprintf("%s-packed-%d.iso", stem, number))
	}
	return packed, carried
}

func (t target) isTaken(path string) bool {
	return slices.ContainsFunc(t.Bundle.Entries, func(entry *facts.Entry) bool { return filepath.Join(t.Bundle.Path, entry.Name) == path })
}

// planLines lists what an operator would not expect of an install.
func planLines(result deps.Result) []string {
	var lines []string
	for _, step := range result.Downgrade {
		lines = append(lines, fmt.Sprintf("downgrade %s from %s to %s", step.Name, step.From, step.Version))
	}
	for _, name := range stepVersions(result.Remove) {
		lines = append(lines, "remove "+name)
	}
	return lines
}

func stepNames(steps []deps.Step) []string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = step.Name
	}
	return slices.Compact(names)
}

func stepVersions(steps []deps.Step) []string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = strings.TrimSpace(step.Name + " " + step.Version)
	}
	return slices.Compact(names)
}
