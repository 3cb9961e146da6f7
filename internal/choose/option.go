package choose

import (
	"cmp"
	"path"
	"slices"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
)

// Option is one image, weighed for all the nodes that want one name.
type Option struct {
	Image *facts.Image
	// Fit, Fault and Verdict are those of the node that it suits worst.
	Fit     identity.Fit
	Fault   facts.Fault
	Verdict deps.Verdict
	// Untabled says that it fits no better only because the system is in no table, and it does not bear its name.
	Untabled bool
	// UsersChoice says that it is for another release, and counts only because the installer's config names it.
	UsersChoice bool
	// Failing counts the nodes on which the packages are not installable.
	Failing int
	// Silent is set when some node's package manager would do damage and report success.
	Silent bool
}

// Fails reports whether the packages are known not to install safely on some node.
func (o *Option) Fails() bool { return o.Verdict == deps.Destructive || o.Verdict == deps.Blocked }

// tier puts an outranked image last: with its index gone, it has no verdict to be ranked by.
func (o *Option) tier() int {
	if o.Image.Outranked {
		return 1
	}
	return 0
}

// badness orders the verdicts from the best to the worst.
func badness(verdict deps.Verdict) int {
	return slices.Index([]deps.Verdict{deps.Installable, deps.Unknown, deps.Destructive, deps.Blocked}, verdict)
}

// weighAll returns every image as an option, the best first (rule 2).
func weighAll(predictor *predictor, images []*facts.Image, installs []*Install) []*Option {
	newest := slices.MaxFunc(installs, func(a, b *Install) int {
		return identity.Compare(a.Node.OS.Release, b.Node.OS.Release)
	})
	options := make([]*Option, len(images))
	for i, image := range images {
		options[i] = weigh(predictor, image, installs)
	}
	slices.SortStableFunc(options, func(a, b *Option) int {
		return cmp.Or(
			cmp.Compare(a.tier(), b.tier()),
			cmp.Compare(badness(a.Verdict), badness(b.Verdict)),
			cmp.Compare(a.Failing, b.Failing),
			cmp.Compare(b.Fit, a.Fit),
			identity.Nearer(newest.Node.OS.Release, a.Image.Identity.Release, b.Image.Identity.Release),
		)
	})
	return options
}

func weigh(predictor *predictor, image *facts.Image, installs []*Install) *Option {
	option := &Option{Image: image, Fit: identity.Fits, Verdict: deps.Installable}
	for _, install := range installs {
		fit := image.Identity.Fit(install.Node.OS)
		if fit == identity.OtherSeries && install.Planned.ISOIsUsersChoice && path.Base(image.Name) == path.Base(install.isoPath) {
			fit, option.UsersChoice = identity.OtherDistribution, true
		}
		option.Fit = min(option.Fit, fit)
		option.Untabled = option.Fit == identity.OtherDistribution && (option.Untabled || !install.Node.OS.Supported)
		option.Fault = cmp.Or(option.Fault, image.FaultFor(install.Node.OS.Arch))
		if !install.WantsPackages() {
			continue
		}
		prediction := predictor.predict(install, image)
		if badness(prediction.Verdict) > badness(option.Verdict) {
			option.Verdict = prediction.Verdict
		}
		if prediction.Verdict != deps.Installable {
			option.Failing++
		}
		option.Silent = option.Silent || prediction.Silent
	}
	return option
}

// intact returns the options that are intact and fit in one of these ways, the best first.
func intact(options []*Option, fits ...identity.Fit) []*Option {
	var found []*Option
	for _, option := range options {
		if !option.Fault.Any() && slices.Contains(fits, option.Fit) {
			found = append(found, option)
		}
	}
	return found
}

func first(options []*Option) *Option {
	if len(options) == 0 {
		return nil
	}
	return options[0]
}
