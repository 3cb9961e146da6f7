package check

import (
	"fmt"
	"path"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// chooseByName keeps, makes or declines the link at the name that the installer opens.
func (c *choice) chooseByName(entry *facts.Entry, forced *option) {
	current, best := c.option(entry.Image), forced
	if candidates := intact(c.options, identity.Fits); best == nil && len(candidates) > 0 {
		best = candidates[0]
	}
	if current != nil && (current == forced || forced == nil && keeps(entry, current, best)) {
		summary := entry.Name + " fits this node"
		if entry.Target != "" {
			summary = entry.Name + " links to " + path.Base(current.Name) + ", which fits this node"
		}
		c.use(current, summary)
		return
	}
	fault := entry.Fault
	if current != nil {
		fault = current.fault
	}
	c.say(report.Fail, "The installer will open %s, %s.", entry.Name, c.whatIsWrong(entry, current))
	movable := entry.Target != "" || fault.State == facts.Absent || forced != nil && entry.Image != nil
	switch {
	case fault.Unknown() && (forced == nil || !movable):
		c.finding.Status = report.Unknown
		c.blame(current)
	case best == nil:
		c.blame(current)
		c.noCandidate()
	case !movable:
		c.blame(current)
		c.offerMove(entry, best)
	case best.silent && forced == nil:
		c.image = best.Image
		c.note("%s is the best image here, but with it the package manager would silently downgrade or remove packages.", best.Name)
		c.note("No link is made. To accept that damage: %s", c.fixWithImage(best.Path))
	default:
		c.link(entry, best)
	}
}

// keeps says whether to leave alone a name that already leads to an image.
func keeps(entry *facts.Entry, current, best *option) bool {
	switch {
	case current.fault.Any() || current.fit < identity.SeriesUnknown:
		return false
	case entry.Target == "" || best == nil:
		return true
	case current.fit == identity.OtherDistribution: // someone chose it, and it stays while it does better
		return verdictRank(current.verdict) < verdictRank(best.verdict)
	}
	return !current.fails() || best.verdict != deps.Installable
}

// whatIsWrong ends the sentence "The installer will open NAME, ...".
func (c *choice) whatIsWrong(entry *facts.Entry, current *option) string {
	switch {
	case entry.Fault.State == facts.Absent:
		return "which does not exist"
	case current == nil:
		if entry.Fault.Unknown() {
			return "which cannot be read: " + entry.Fault.Cause
		}
		return "but " + entry.Fault.Cause
	}
	which := "which"
	if entry.Target != "" {
		which = "a link to " + current.Name + ", which"
	}
	switch {
	case current.fault.Any():
		return which + " cannot be used: " + current.fault.Cause
	case current.fit != identity.Fits && current.fit != identity.SeriesUnknown:
		return fmt.Sprintf("%s is for %s, not %s", which, current.Identity, c.system())
	case current.fails():
		return which + " cannot install the packages safely"
	}
	return which + " is not the image that --iso names"
}

func (c *choice) link(entry *facts.Entry, best *option) {
	c.image = best.Image
	text, _ := filepath.Rel(filepath.Dir(entry.Path), best.Path) // both are absolute
	switch {
	case entry.Target != "":
		c.finding.Changes = []plan.Change{plan.Retarget(entry.Path, entry.Target, text)}
	case entry.Image != nil:
		c.finding.Changes = []plan.Change{plan.SetAside(entry.Path), plan.NewLink(entry.Path, text)}
	default:
		c.finding.Changes = []plan.Change{plan.NewLink(entry.Path, text)}
	}
	if best.fit == identity.Fits {
		c.note("%s fits this node.", best.Name)
	} else {
		c.note("%s.", best.whyNot())
	}
	c.finding.Next = c.fixCommand()
}

// offerMove is for a name that is taken by something other than a link.
func (c *choice) offerMove(entry *facts.Entry, best *option) {
	c.note("%s fits this node%s.", best.Name, c.verdictOf(best))
	if entry.Image == nil {
		c.note("Move what stands there out of the way first.")
		c.finding.Next = words.Command("namei", "-l", entry.Path)
		return
	}
	c.note("A file is moved aside only with --iso, and never deleted.")
	c.finding.Next = c.fixWithImage(best.Path)
}
