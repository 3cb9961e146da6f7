package check

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// choice is the image for the nodes that want one name, by the rule in docs/design.md.
type choice struct {
	*Input
	nodes []*facts.Node
	// wanted is the name that the installer opens, and nameErr why there is none.
	wanted  string
	nameErr error
	// byContents is set when the installer opens no image on these nodes, so that no link is needed.
	byContents bool
	options    []*option

	image *facts.Image
	// better would install where image does not, but only --iso takes it.
	better *facts.Image
	// broken are the images that would have served, had they been intact.
	broken  []*facts.Image
	finding report.Finding
}

func (in *Input) chooseImages(nodes []*facts.Node) map[*facts.Node]*choice {
	var choices []*choice
	byName, byNode := map[string]*choice{}, map[*facts.Node]*choice{}
	for _, node := range nodes {
		if node.Unreachable != "" {
			continue
		}
		c := in.newChoice(node)
		if shared := c.wanted != "" && !c.byContents; shared && byName[c.wanted] != nil {
			c = byName[c.wanted]
		} else if choices = append(choices, c); shared {
			byName[c.wanted] = c
		}
		c.nodes, byNode[node] = append(c.nodes, node), c
	}
	for _, c := range choices {
		c.options = in.weighImages(c.nodes)
	}
	// In a mixed fleet, --iso is for the nodes that it suits best.
	bestFit := identity.Unusable
	for _, c := range choices {
		if forced := c.option(in.Bundle.Forced); forced != nil {
			bestFit = max(bestFit, forced.fit)
		}
	}
	for _, c := range choices {
		forced := c.option(in.Bundle.Forced)
		if forced != nil && forced.fit < min(bestFit, identity.SeriesUnknown) {
			forced = nil
		}
		c.finding = report.Finding{ID: report.ImageName, Subject: c.wanted}
		c.decide(forced)
	}
	in.chosen = map[series][]string{}
	for _, node := range nodes {
		if c, key := byNode[node], seriesOf(node); c != nil && c.image != nil && !slices.Contains(in.chosen[key], c.image.Path) {
			in.chosen[key] = append(in.chosen[key], c.image.Path)
		}
	}
	return byNode
}

func (in *Input) newChoice(node *facts.Node) *choice {
	c := &choice{Input: in, byContents: len(in.Manifest.Images.Rules) == 0 || !in.Manifest.InstallsOn(node.OS)}
	if len(in.Manifest.Images.Rules) > 0 && node.OSError == "" {
		if c.wanted, c.nameErr = in.Manifest.ImagePath(node.OS); c.nameErr == nil {
			c.wanted = path.Join(in.Bundle.Folder, c.wanted)
		}
	}
	return c
}

func (c *choice) option(image *facts.Image) *option {
	if i := slices.IndexFunc(c.options, func(o *option) bool { return o.Image == image }); i >= 0 {
		return c.options[i]
	}
	return nil
}

func (c *choice) say(status report.Status, format string, args ...any) {
	c.finding.Status, c.finding.Summary = status, fmt.Sprintf(format, args...)
}

func (c *choice) note(format string, args ...any) {
	c.finding.Evidence = append(c.finding.Evidence, fmt.Sprintf(format, args...))
}

func (c *choice) system() string { return report.Node{OS: c.nodes[0].OS}.System() }

func (c *choice) decide(forced *option) {
	switch node := c.nodes[0]; {
	case errors.Is(c.nameErr, manifests.ErrNoRule) && !c.byContents:
		c.say(report.Fail, "%s has no image name for %s, so no link can help.", c.Manifest.Title, c.system())
	case !node.OS.Supported:
		c.say(report.Unknown, "No image can be chosen for a system that gapready does not know.")
	case c.Bundle.Artifact != "":
		c.awaitArtifact()
	case forced != nil && forced.fault.Any():
		c.broken = []*facts.Image{forced.Image}
		c.say(statusOf(forced.fault), "%s, which --iso names, cannot be used: %s.", forced.Name, forced.fault.Cause)
	case c.byContents:
		c.chooseByContents(forced)
	case c.nameErr != nil:
		c.say(report.Unknown, "Cannot tell which image the installer will open: %v.", c.nameErr)
		if len(intact(c.options, identity.Fits)) == 0 {
			c.finding.Status = report.Fail
			c.noCandidate()
		}
	default:
		c.chooseByName(c.Bundle.Entry(c.wanted), forced)
	}
}

func statusOf(fault facts.Fault) report.Status {
	if fault.Unknown() {
		return report.Unknown
	}
	return report.Fail
}

// awaitArtifact makes no link, because unpacking would write through it and overwrite its target.
func (c *choice) awaitArtifact() {
	spec, artifact := c.Manifest.Artifact, c.Bundle.Artifact
	c.say(report.Unknown, "The artifact %s is not unpacked yet, so its images are not known. No link is made before that: unpacking would write through it.", artifact)
	unpack := words.Command("mkdir", "-p", "./"+spec.Into) + " && " + words.Command("tar", "-xzf", "./"+artifact, "-C", "./"+spec.Into)
	if len(spec.Command) > 0 {
		unpack = words.Command(append(slices.Clone(spec.Command), artifact)...)
	}
	if others := c.Bundle.OtherArtifacts; len(others) > 0 {
		c.note("It lies beside %s. If the install will not use %s, move it out of the folder instead.", words.List(others, 3), artifact)
	}
	if links := c.linksInWorkFolder(); len(links) > 0 {
		c.note("The command first removes the links that it could write through; fix makes those that are still needed.")
		unpack = words.Command(append([]string{"rm"}, links...)...) + " && " + unpack
	}
	c.finding.Next = words.Command("cd", filepath.Clean(c.Bundle.Top)) + " && " + unpack
}

func (c *choice) linksInWorkFolder() []string {
	folder := path.Clean(c.Manifest.Artifact.Into)
	if strings.HasPrefix(c.Manifest.Images.Folder+"/", folder+"/") {
		folder = c.Bundle.Folder // the same links, also when the bundle is named by a folder below its top
	}
	var links []string
	for _, entry := range c.Bundle.Entries {
		if entry.Target != "" && (folder == "." || strings.HasPrefix(entry.Name, folder+"/")) {
			links = append(links, entry.Path)
		}
	}
	return links
}

func (c *choice) chooseByContents(forced *option) {
	best := cmp.Or(forced, c.bestByContents())
	t := target{Input: c.Input, node: c.nodes[0]}
	switch {
	case best != nil:
		c.finding.Subject = best.Name
		c.use(best, best.Name+" fits this node")
	case t.hasEverything():
		c.say(report.Skip, "No image fits %s, and none is needed: the node has every required package.", c.system())
	default:
		c.say(report.Fail, "The bundle has no image or repository for %s.", c.system())
		c.noCandidate()
		if slices.ContainsFunc(c.broken, func(image *facts.Image) bool { return c.option(image).fault.Unknown() }) || len(c.Bundle.Unsearched) > 0 {
			c.say(report.Unknown, "Nothing that could be read in the bundle is for %s.", c.system())
		}
	}
	if c.wanted != "" {
		c.finding.Summary += fmt.Sprintf(" %s installs nothing on %s, so no link can help.", c.Manifest.Title, c.nodes[0].OS.Name)
	}
}

// bestByContents keeps the image that the node's sources already name, as a link would, until a candidate does better.
func (c *choice) bestByContents() (best *option) {
	if candidates := intact(c.options, identity.Fits, identity.SeriesUnknown); len(candidates) > 0 {
		best = candidates[0]
	}
	node := c.nodes[0]
	for _, o := range intact(c.options, identity.Fits, identity.SeriesUnknown, identity.OtherDistribution) {
		if (target{c.Input, node, o.Image}).namesImage(node.System.Sources.Folders) && (best == nil || verdictRank(o.verdict) <= verdictRank(best.verdict)) {
			return o
		}
	}
	return best
}

// use settles on an image that needs no change.
func (c *choice) use(o *option, summary string) {
	c.image = o.Image
	switch o.fit {
	case identity.Fits:
		c.say(report.Pass, "%s.", summary)
	case identity.Unusable:
		c.say(report.Fail, "%s, which %s cannot use.", o.whyNot(), c.system())
		if candidates := intact(c.options, identity.Fits); len(candidates) > 0 {
			c.finding.Next = c.fixWithImage(candidates[0].Path)
		}
	default:
		c.say(report.Warn, "%s; this node is %s.", o.whyNot(), c.system())
	}
	if better := intact(c.options, identity.Fits); o.fails() && len(better) > 0 && better[0].verdict == deps.Installable {
		c.better = better[0].Image
	}
}

// offerBetter spares the operator a trip across the gap for packages that the bundle already has.
func (c *choice) offerBetter(packages *report.Finding) {
	if c.better != nil && packages.Status == report.Fail {
		packages.Evidence = append(packages.Evidence, c.better.Name+" would install; --iso uses it.")
		packages.Next, packages.Carry = c.fixWithImage(c.better.Path), nil
	}
}

func (c *choice) blame(o *option) {
	if o != nil && o.fault.Any() && !slices.Contains(c.broken, o.Image) {
		c.broken = append(c.broken, o.Image)
	}
}

func (c *choice) verdictOf(o *option) string {
	if !(target{Input: c.Input, node: c.nodes[0]}).wantsPackages() {
		return ""
	}
	return fmt.Sprintf(" (packages: %s)", o.verdict)
}

// noCandidate gives the reason for each image, and suggests one that only --iso would take.
func (c *choice) noCandidate() {
	c.note("No intact image in the bundle is for %s.", c.systems())
	suggestions := intact(c.options, identity.OtherDistribution, identity.SeriesUnknown)
	for _, o := range suggestions {
		c.note("%s%s; --iso uses it.", o.whyNot(), c.verdictOf(o))
	}
	others := slices.DeleteFunc(slices.Clone(c.options), func(o *option) bool { return slices.Contains(suggestions, o) })
	slices.SortStableFunc(others, func(a, b *option) int { return int(b.fit - a.fit) })
	for _, o := range others {
		c.note("%s.", o.whyNot())
		if o.fit == identity.Fits || o.fit == identity.SeriesUnknown && c.byContents {
			c.blame(o)
		}
	}
	switch {
	case len(suggestions) > 0:
		c.finding.Next = c.fixWithImage(suggestions[0].Path)
	case len(c.broken) == 0:
		t := target{Input: c.Input, node: c.nodes[0]}
		if download := t.downloadCommand(t.predict()); download != "" {
			c.note("Bring one, or make one of the packages that this downloads on a connected machine: %s", download)
		}
		t.offerPack(&c.finding)
	}
}

// systems names every series among the nodes, since one image must suit them all.
func (c *choice) systems() string {
	var names []string
	for _, node := range c.nodes {
		if name := node.OS.Name + " " + node.OS.Series + " " + node.OS.Arch; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return words.List(names, len(names))
}
