// Package choose makes the decisions that both the findings and the repairs follow: which ISO each node gets, and what
// its package manager would do with it; which copy of netaddr to take; which backup is the node's own.
//
// It is pure. A decision is data with a reason code, and package check words it.
package choose

import (
	"path"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/manifests"
)

// Request is all that the decisions depend on.
type Request struct {
	facts.Survey
	Manifest *manifests.Manifest
	Plan     installer.Plan
	// Packages are wanted besides the manifest's.
	Packages manifests.Names
	// InstallerVersion is the installer's release, if the user gave it.
	InstallerVersion string
}

// Decisions are those of one look at the nodes and the bundle.
type Decisions struct {
	// Installs has one for each node, in the survey's order.
	Installs []*Install
	// Choices has each choice of the installs once.
	Choices []*Choice
	Netaddr Netaddr
	// HeadersToRead are what the predictions took on trust. Once they are read, the decisions must be made again.
	HeadersToRead []facts.HeaderRequest
}

// Decide chooses for every node, and for the controller.
func Decide(request Request) Decisions {
	decisions := Decisions{Netaddr: chooseNetaddr(request.Manifest, request.Controller, request.Bundle)}
	for _, node := range request.Nodes {
		decisions.Installs = append(decisions.Installs, newInstall(request, node))
	}
	if request.Bundle == nil {
		return decisions
	}
	predictor := newPredictor()
	skipPackages(predictor, request, decisions.Installs)
	groups := groupByName(request.Bundle, decisions.Installs)
	for _, group := range groups {
		for _, install := range group {
			predictor.findLacking(install)
		}
		choice := group[0].Choice
		choice.Options = weighAll(predictor, request.Bundle.Images, group)
		choice.OwnSources = weighOwnSources(predictor, request.Bundle, group[0])
		decisions.Choices = append(decisions.Choices, choice)
	}
	forcedFit := bestFit(decisions.Choices, request.Bundle.Forced)
	for _, group := range groups {
		choice := group[0].Choice
		choice.decide(request.Bundle, group[0], choice.forced(request.Bundle.Forced, forcedFit))
		choice.heedArtifacts(request, group[0])
		for _, install := range group {
			predictor.settle(install)
		}
	}
	nameNewISOs(request, decisions.Installs)
	decisions.HeadersToRead = predictor.headersToRead
	return decisions
}

// groupByName gives the installs that open one name one choice, since a link leads to one image.
func groupByName(bundle *facts.Bundle, installs []*Install) [][]*Install {
	var groups [][]*Install
	position := map[string]int{}
	for _, install := range installs {
		if install.Node.Unreachable != "" {
			continue
		}
		choice := newChoice(bundle, install)
		shared := choice.Name != "" && !choice.ByContents
		if i, seen := position[choice.Name]; seen && shared {
			choice = groups[i][0].Choice
			groups[i] = append(groups[i], install)
		} else {
			if shared {
				position[choice.Name] = len(groups)
			}
			groups = append(groups, []*Install{install})
		}
		choice.Nodes = append(choice.Nodes, install.Node)
		install.Choice = choice
	}
	return groups
}

func newChoice(bundle *facts.Bundle, install *Install) *Choice {
	choice := &Choice{ByContents: !install.InstallerMounts()}
	opensNone := !install.opensISO() || install.NeedsNoISO
	if opensNone || install.Node.OSError != "" {
		return choice
	}
	choice.NameErr = install.isoPathErr
	if choice.NameErr == nil {
		choice.Name = path.Join(bundle.Folder, install.isoPath)
	}
	return choice
}

// bestFit is how well an image fits the nodes that it suits best.
func bestFit(choices []*Choice, image *facts.Image) identity.Fit {
	best := identity.Unusable
	for _, choice := range choices {
		if option := choice.Option(image); option != nil {
			best = max(best, option.Fit)
		}
	}
	return best
}

// forced returns the option that the user named, if it is meant for these nodes:
// in a mixed fleet it is for those that it suits best.
func (c *Choice) forced(image *facts.Image, bestFit identity.Fit) *Option {
	option := c.Option(image)
	if option == nil || option.Fit < min(bestFit, identity.SeriesUnknown) {
		return nil
	}
	return option
}
