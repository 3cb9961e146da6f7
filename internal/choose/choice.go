package choose

import (
	"cmp"
	"errors"
	"slices"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/manifests"
)

// Choice is the image for the nodes that want one name. The numbered rules are those of docs/repairs.md.
type Choice struct {
	Nodes []*facts.Node
	// Name is what the installer opens, and NameErr why that cannot be told.
	Name    string
	NameErr error
	// ByContents is set when the installer opens no image on these nodes, so that no link is needed.
	ByContents bool
	// Options has every image of the bundle, the best first.
	Options []*Option
	// OwnSources is what the node's own sources on the network offer. It is nil when they were not read.
	OwnSources *Option

	Reason Reason
	// Chosen is what the nodes get, or nil.
	Chosen *Option
	// Entry is what stands at Name, and Current the image that it leads to, if any.
	Entry   *facts.Entry
	Current *Option
	// CopyTo is the path in the bundle for a copy of Chosen, when the user named an ISO from outside.
	CopyTo string
	// Better would install where Chosen does not, or would serve where nothing is chosen. It is taken only if the user names it.
	Better *Option
	// Suggestions and Rejected divide the options when there is no candidate. A suggestion is taken only if the user names it.
	Suggestions, Rejected []*Option
	// Broken are the options that would have served, had they been intact.
	Broken []*Option
	// Awaited is the artifact of ArtifactPending.
	Awaited *facts.Artifact
	// StaysAbsent says that the install, as the config has it, will open Name, and that unpacking Awaited will not make it.
	StaysAbsent bool
}

// Reason is how a choice came out.
type Reason int

// The reasons for which an image is chosen.
const (
	// Kept: Name already leads to it.
	Kept Reason = iota + 1
	// Linked: Name is to be linked to it.
	Linked
	// CannotLink: Name should be linked to it, but its filesystem takes no link.
	CannotLink
	// SilentDamage: it is the best, but a link would turn a loud failure into quiet damage.
	SilentDamage
	// NeedsNoLink: it is chosen by its contents.
	NeedsNoLink
)

// The reasons for which none is.
const (
	// NoNameForSystem: the installer has no naming rule for this system.
	NoNameForSystem Reason = iota + NeedsNoLink + 1
	// UnsupportedSystem: the system is not known to use yum, dnf or apt.
	UnsupportedSystem
	// ArtifactPending: the images are still in a tarball.
	ArtifactPending
	// ArtifactElsewhere: a tarball that is not in the bundle may be unpacked through a link at Name.
	ArtifactElsewhere
	// NameForOtherArch: Name has the arch that the config gives the node, which is not its own.
	NameForOtherArch
	// ForcedBroken: the image that the user named is not intact.
	ForcedBroken
	// NameUnknown: the node does not tell a part of the name.
	NameUnknown
	// NameUnreadable: what stands at Name could not be read, and may be fine.
	NameUnreadable
	// NameTaken: something other than a link stands at Name, and Better would fit.
	NameTaken
	// NoCandidate: no intact image is for these nodes.
	NoCandidate
	// NoneReadable: as NoCandidate, but not all of the bundle could be read.
	NoneReadable
	// NoneNeeded: as NoCandidate, but the node has every required package.
	NoneNeeded
	// OnMirror: as NoCandidate, but the installer uses the node's sources, and one of those is an internal mirror.
	OnMirror
)

// Option returns the option of an image, or nil.
func (c *Choice) Option(image *facts.Image) *Option {
	for _, option := range c.Options {
		if option.Image == image {
			return option
		}
	}
	return nil
}

// Candidate returns the best intact image of the nodes' own distribution, series and arch (rule 1), or nil.
func (c *Choice) Candidate() *Option { return first(intact(c.Options, identity.Fits)) }

// decide chooses the ISO for a group of nodes. install is the group's first, and forced is the option that --iso names, if any.
func (c *Choice) decide(bundle *facts.Bundle, install *Install, forced *Option) {
	switch {
	case errors.Is(c.NameErr, manifests.ErrNoRule) && !c.ByContents:
		c.Reason = NoNameForSystem
	case install.Node.OS.Family == "":
		c.Reason = UnsupportedSystem
	case forced != nil && forced.Fault.Any():
		c.Reason = ForcedBroken
		c.blame(forced)
	case c.ByContents:
		c.decideByContents(bundle, install, forced)
	case c.NameErr != nil:
		c.Reason = NameUnknown
		if c.Candidate() == nil {
			c.divideOptions()
		}
	default:
		c.decideByName(bundle.Entry(c.Name), forced)
	}
	if forced != nil && c.Chosen == forced {
		c.copyIn(bundle, forced.Image)
	}
}

// copyIn finds a place in the bundle for an ISO from outside, such as one on a USB stick.
func (c *Choice) copyIn(bundle *facts.Bundle, image *facts.Image) {
	isPlainFolder := c.ByContents && !bundle.Recognised
	if !bundle.IsOutside(image) || image.Folder || isPlainFolder || c.Reason == CannotLink {
		return
	}
	place := bundle.Entry(bundle.NameForCopy(image.Path))
	if place != nil && place.WhyNoLink == "" {
		c.CopyTo = place.Path
	}
}

func (c *Choice) decideByContents(bundle *facts.Bundle, install *Install, forced *Option) {
	best := cmp.Or(forced, c.bestByContents(install.Node))
	// The installer will use the node's own sources. An image in the bundle matters only where those fall short.
	if own := c.OwnSources; own != nil && (best == nil || own.Verdict == deps.Installable) {
		best = own
	}
	switch {
	case install.NeedsNoISO:
		c.Reason = NoneNeeded
	case best != nil:
		c.useAsItIs(best, NeedsNoLink)
	case install.HasEverything || install.PassedOver():
		c.Reason = NoneNeeded
	case install.InstallerUsesSources() && install.MayUseMirror():
		c.Reason = OnMirror
	default:
		c.Reason = NoCandidate
		c.divideOptions()
		unread := slices.ContainsFunc(c.Broken, func(option *Option) bool { return option.Fault.Unknown() })
		if unread || len(bundle.Unsearched) > 0 {
			c.Reason = NoneReadable
		}
	}
}

// bestByContents returns the best intact ISO. One that the node's sources already name wins, unless another does better (rule 6).
func (c *Choice) bestByContents(node *facts.Node) *Option {
	best := first(intact(c.Options, identity.Fits, identity.SeriesUnknown))
	for _, option := range intact(c.Options, identity.Fits, identity.SeriesUnknown, identity.OtherDistribution) {
		noWorse := best == nil || badness(option.Verdict) <= badness(best.Verdict)
		if noWorse && option.Image.IndexedIn(node.System.Sources.Folders) {
			return option
		}
	}
	return best
}

// decideByName keeps, makes or declines the link at the name that the installer opens (rules 3 to 5).
func (c *Choice) decideByName(entry *facts.Entry, forced *Option) {
	c.Entry = entry
	c.Current = c.Option(entry.Image)
	best := cmp.Or(forced, c.Candidate())
	if c.keepsCurrent(best, forced) {
		c.useAsItIs(c.Current, Kept)
		return
	}
	fault := entry.Fault
	if c.Current != nil {
		fault = c.Current.Fault
	}
	// A link may always be replaced, and a file set aside only for an image that the user named.
	nameIsFree := entry.Target != "" || fault.State == facts.Absent
	replaceable := nameIsFree || (forced != nil && entry.Image != nil)
	overruled := forced != nil && replaceable
	switch {
	case fault.Unknown() && !overruled:
		c.Reason = NameUnreadable
		c.blame(c.Current)
	case best == nil:
		c.Reason = NoCandidate
		c.blame(c.Current)
		c.divideOptions()
	case !replaceable:
		c.Reason = NameTaken
		c.Better = best
		c.blame(c.Current)
	case best.Silent && forced == nil:
		c.Reason = SilentDamage
		c.Chosen = best
	case entry.WhyNoLink != "":
		c.Reason = CannotLink
		c.Chosen = best
	default:
		c.Reason = Linked
		c.Chosen = best
	}
}

// keepsCurrent says whether to leave alone a name that already leads to an image.
func (c *Choice) keepsCurrent(best, forced *Option) bool {
	current := c.Current
	switch {
	case current == nil:
		return false
	case forced != nil:
		return current == forced
	case current.Fault.Any() || current.Fit < identity.SeriesUnknown:
		return false
	case c.Entry.Target == "" || best == nil:
		return true
	case current.Fit == identity.OtherDistribution: // someone chose it, and it stays while it does better
		return badness(current.Verdict) < badness(best.Verdict)
	}
	return !current.Fails() || best.Verdict != deps.Installable
}

// useAsItIs settles on an image that needs no change to the bundle.
func (c *Choice) useAsItIs(option *Option, reason Reason) {
	c.Reason = reason
	c.Chosen = option
	if candidate := c.Candidate(); candidate != nil && candidate.Verdict == deps.Installable && option.Fails() {
		c.Better = candidate
	}
}

// divideOptions sorts the ISOs of a bundle with no candidate into suggested and rejected ones.
func (c *Choice) divideOptions() {
	c.Suggestions = intact(c.Options, identity.OtherDistribution, identity.SeriesUnknown)
	for _, option := range c.Options {
		if !slices.Contains(c.Suggestions, option) {
			c.Rejected = append(c.Rejected, option)
		}
	}
	slices.SortStableFunc(c.Rejected, func(a, b *Option) int { return cmp.Compare(b.Fit, a.Fit) })
	for _, option := range c.Rejected {
		if option.Fit == identity.Fits || (option.Fit == identity.SeriesUnknown && c.ByContents) {
			c.blame(option)
		}
	}
}

// blame notes an option, if it is broken.
func (c *Choice) blame(option *Option) {
	if option != nil && option.Fault.Any() && !slices.Contains(c.Broken, option) {
		c.Broken = append(c.Broken, option)
	}
}
