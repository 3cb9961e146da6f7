package choose

import (
	"slices"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
)

// Outranked returns the images whose index has been read and is needed no longer, whatever the unread ones hold:
// no node will get them, and no report will suggest them. It keeps a bundle of fifty DVDs from filling the memory.
func Outranked(request Request) []*facts.Image {
	read := *request.Bundle
	read.Images = slices.DeleteFunc(slices.Clone(read.Images), func(image *facts.Image) bool { return len(image.Contents) == 0 })
	request.Bundle = &read
	choices := Decide(request).Choices
	var outranked []*facts.Image
	for _, image := range read.Images {
		mayMatter := func(choice *Choice) bool { return choice.mayTake(&read, image) }
		if !hasFaultyIndex(image) && !slices.ContainsFunc(choices, mayMatter) {
			outranked = append(outranked, image)
		}
	}
	return outranked
}

// hasFaultyIndex reports whether one of the ISO's indexes is faulty. Such contents are kept: they take no room, and the report
// names the fault.
func hasFaultyIndex(image *facts.Image) bool {
	for _, contents := range image.Contents {
		if contents.Fault.Any() {
			return true
		}
	}
	return false
}

// mayTake says whether the choice may yet come to an image, when more are read.
func (c *Choice) mayTake(bundle *facts.Bundle, image *facts.Image) bool {
	if c.Name != "" && bundle.Entry(c.Name).Image == image {
		return true
	}
	isServed := func(node *facts.Node) bool { return image.IndexedIn(node.System.Sources.Folders) }
	if image == bundle.Forced || slices.ContainsFunc(c.Nodes, isServed) {
		return true
	}
	option := c.Option(image)
	if option.Fit < identity.SeriesUnknown {
		return false
	}
	best := c.Candidate()
	if best == nil || !c.isReadForAll(best.Image) || !c.isReadForAll(image) {
		return true
	}
	return slices.Index(c.Options, option) <= slices.Index(c.Options, best)
}

func (c *Choice) isReadForAll(image *facts.Image) bool {
	return !slices.ContainsFunc(c.Nodes, func(node *facts.Node) bool { return image.Contents[node.OS.Arch] == nil })
}
