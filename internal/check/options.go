package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
)

// option is one image, weighed for all the nodes that want one name.
type option struct {
	*facts.Image
	// fit and verdict are those of the node that it suits worst; failing counts the nodes where it is not installable.
	fit     identity.Fit
	fault   facts.Fault
	verdict deps.Verdict
	failing int
	// silent is set when some node's package manager would do damage and report success.
	silent bool
}

func verdictRank(verdict deps.Verdict) int {
	return slices.Index([]deps.Verdict{deps.Installable, deps.Unknown, deps.Destructive, deps.Blocked}, verdict)
}

func (o *option) fails() bool { return o.verdict == deps.Destructive || o.verdict == deps.Blocked }

// weighImages returns every image of the bundle, the best first.
func (in *Input) weighImages(nodes []*facts.Node) []*option {
	newest := slices.MaxFunc(nodes, func(a, b *facts.Node) int { return identity.Compare(a.OS.Release, b.OS.Release) })
	options := make([]*option, len(in.Bundle.Images))
	for i, image := range in.Bundle.Images {
		options[i] = in.weigh(image, nodes)
	}
	slices.SortStableFunc(options, func(a, b *option) int {
		return cmp.Or(verdictRank(a.verdict)-verdictRank(b.verdict), a.failing-b.failing, int(b.fit-a.fit),
			identity.Nearer(newest.OS.Release, a.Identity.Release, b.Identity.Release))
	})
	return options
}

func (in *Input) weigh(image *facts.Image, nodes []*facts.Node) *option {
	o := &option{Image: image, fit: identity.Fits, verdict: deps.Installable}
	for _, node := range nodes {
		o.fit = min(o.fit, image.Identity.Fit(node.OS))
		o.fault = cmp.Or(o.fault, image.FaultFor(node.OS.Arch))
	}
	for _, node := range nodes {
		t := target{in, node, image}
		if !t.wantsPackages() {
			continue
		}
		result := t.predict()
		if verdictRank(result.Verdict) > verdictRank(o.verdict) {
			o.verdict = result.Verdict
		}
		if result.Verdict != deps.Installable {
			o.failing++
		}
		o.silent = o.silent || result.Silent
	}
	return o
}

// intact returns the options that are intact and fit in one of these ways.
func intact(options []*option, fits ...identity.Fit) []*option {
	return slices.DeleteFunc(slices.Clone(options), func(o *option) bool { return o.fault.Any() || !slices.Contains(fits, o.fit) })
}

// whyNot says what keeps an image from being a candidate, or what is in doubt about it.
func (o *option) whyNot() string {
	switch {
	case o.fault.Any() && o.fit >= identity.SeriesUnknown:
		return fmt.Sprintf("%s: %s", o.Name, o.fault.Cause)
	case o.fit == identity.SeriesUnknown && o.Identity.Series != "":
		return fmt.Sprintf("%s is for %s, but does not tell which service pack", o.Name, o.Identity)
	case o.fit == identity.SeriesUnknown:
		return fmt.Sprintf("%s does not tell which release it is for, by name or contents", o.Name)
	case o.fit == identity.OtherDistribution:
		return fmt.Sprintf("%s is for %s, another distribution of this series", o.Name, o.Identity)
	}
	return strings.Join(slices.Concat([]string{fmt.Sprintf("%s is for %s", o.Name, o.Identity)}, o.Contradictions), "; ")
}
