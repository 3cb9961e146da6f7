package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/carry"
	"github.com/gapready/gapready/internal/check"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/fetch/pick"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/site"
	"github.com/gapready/gapready/internal/stock"
)

// Site looks at a bundle and its nodes as check does, and returns what a connected machine needs to close the gaps.
func Site(ctx context.Context, options Options, progress Progress) (*site.Site, error) {
	options.findsNodes = true
	s, err := open(ctx, options, progress)
	if err != nil {
		return nil, err
	}
	defer s.close()
	seen, err := s.lookAtStock(ctx)
	if err != nil {
		return nil, err
	}
	described := s.describeSite(seen)
	described.Taken = now()
	for _, node := range described.Nodes {
		node.Schema = facts.Schema
		if len(options.Facts) == 0 {
			node.Taken = described.Taken // the node's own clock may be wrong
		}
	}
	return described, nil
}

// lookAtStock is the part of a look that finds what is missing. It makes no report.
func (s *session) lookAtStock(ctx context.Context) (snapshot, error) {
	survey, planned, err := s.surveyor.Survey(ctx)
	if err != nil {
		return snapshot{}, err
	}
	seen := snapshot{survey: survey, plan: planned, installs: s.decide(ctx, survey, planned).Installs}
	seen.gaps = stock.Compare(ctx, planned.Needs, planned.Places...)
	s.withSiteFile(&seen.survey, seen.gaps)
	return seen, cmp.Or(s.askServers(ctx, &seen.survey, planned, seen.gaps), ctx.Err())
}

func (s *session) describeSite(seen snapshot) *site.Site {
	described := &site.Site{
		Format: site.Format, Installer: s.manifest.Title, Unknown: unknowns(seen),
		Controller: seen.survey.Controller, Nodes: seen.survey.Nodes,
	}
	toCarry := need.ToCarry(seen.gaps)
	for _, gap := range seen.gaps {
		if slices.ContainsFunc(toCarry, gap.IsAt) {
			described.Gaps = append(described.Gaps, gap)
		}
		if isServed(gap, seen.plan) {
			described.Served = append(described.Served, gap.Need)
		}
	}
	for _, lack := range lackingPackages(seen.installs) {
		system := site.System{Release: lack.series.Newest().Node.OS}
		if s.options.ISO == "" { // the last command of the trip cannot name this ISO too, so the trip must do without it
			system.SetIndex(lack.index)
		}
		for _, node := range lack.nodes {
			r := node.Request
			system.Requests = append(system.Requests, site.Request{
				Nodes: node.Names, Manager: r.Manager, Wanted: r.Wanted, Optional: r.Optional, SkipInstalled: r.SkipInstalled, Weak: r.Weak,
			})
		}
		described.Systems = append(described.Systems, system)
	}
	return described
}

// isServed reports whether one of the site's servers has a need, as opposed to the bundle.
func isServed(gap need.Gap, plan *installer.Plan) bool {
	isPushed := slices.ContainsFunc(plan.Registries, func(registry installer.Registry) bool { return slices.Contains(registry.Pushed, gap.At) })
	return gap.State == need.Present && (carry.ServedPath(gap.Need) != "" || gap.Kind == need.Image && !isPushed)
}

// unknowns returns a sentence for each thing that may be missing without the site file knowing of it.
func unknowns(seen snapshot) (sentences []string) {
	for _, install := range seen.installs {
		switch node := install.Node; {
		case install.PassedOver():
		case node.Unreachable != "":
			sentences = append(sentences, words.Sprintf("The node %s was not read: %s.", node.Name, node.Unreachable))
		case node.Installed == nil:
			sentences = append(sentences, words.Sprintf("The packages of the node %s were not read: %s.", node.Name, node.InstalledError))
		}
	}
	for _, finding := range check.OtherNodes(seen.survey) {
		if finding.Status != report.Pass && len(seen.installs) > 0 {
			sentences = lists.AppendNew(sentences, finding.Summary)
		}
	}
	for _, finding := range seen.plan.Findings {
		hidesNeeds := finding.NotMade && (finding.ID == report.Binaries || finding.ID == report.ContainerImages)
		if hidesNeeds || finding.ID == report.Config && finding.Status == report.Fail && len(seen.gaps) == 0 {
			sentences = lists.AppendNew(sentences, finding.Summary)
		}
	}
	return sentences
}

// packageLack is a series whose nodes cannot install from the bundle's ISOs for it.
type packageLack struct {
	series choose.Series
	nodes  []pick.Node
	// bases are those ISOs, and index is what they have in valid form.
	bases []*facts.Image
	index *deps.Index
}

func lackingPackages(installs []*choose.Install) (lacks []packageLack) {
	installs = slices.DeleteFunc(slices.Clone(installs), func(install *choose.Install) bool {
		isKnown := install.Node.Installed != nil && install.Node.OS.Supported && install.Choice != nil
		return !isKnown || !install.WantsPackages() || install.PassedOver() || install.Choice.Reason == choose.OnMirror
	})
	for _, series := range choose.BySeries(installs) {
		lack, system := packageLack{series: series}, series[0].Node.OS
		var indexes []*deps.Index
		isServed := true
		for _, install := range series {
			lack.nodes = addNode(lack.nodes, install)
			isServed = isServed && install.Image != nil && install.Image.OverHTTP && install.Prediction.Verdict == deps.Installable
			if base := install.BaseOfNewISO(); base != nil && !base.OverHTTP && !slices.Contains(lack.bases, base) {
				lack.bases = append(lack.bases, base)
				indexes = append(indexes, carry.ValidPackages(base, system.Arch))
			}
		}
		lack.index = deps.Merge(system.Family, indexes...)
		if !isServed && len(pick.Prove(lack.nodes, lack.index)) > 0 {
			lacks = append(lacks, lack)
		}
	}
	return lacks
}

// readFacts reads the nodes from the files of --facts. It reads each only once, since one may be a pipe.
func (s *session) readFacts(ctx context.Context) (err error) {
	stored := s.options.stored
	if stored.Nodes == nil {
		stored, err = gather.FactsFiles(ctx, s.options.Facts)
	}
	s.surveyor.Remote, s.surveyor.InventoryNotes, s.site = stored.Nodes, stored.Notes, stored.Site
	return err
}

// withSiteController takes the site file's controller, unless this machine is checked as the controller.
func (s *session) withSiteController(survey *facts.Survey) {
	if s.site != nil && !s.options.Controller {
		survey.Controller = s.site.Controller
	}
}

// withSiteFile fills in, from the site file that --facts names, what this run did not see for itself.
func (s *session) withSiteFile(survey *facts.Survey, gaps []need.Gap) {
	if s.site == nil {
		return
	}
	s.withSiteController(survey)
	for i, gap := range gaps {
		if gap.Cause != need.NotAsked {
			continue
		}
		for _, stored := range s.site.Gaps {
			if stored.State == need.Missing && gap.IsAt(stored.Need) {
				gaps[i] = gap.Missing(stored.Cause, stored.Detail)
			}
		}
		if slices.ContainsFunc(s.site.Served, gap.IsAt) {
			gaps[i] = gap.Found()
		}
	}
}

// withoutBundle returns the options without those that facts accepts only with a bundle.
func (o Options) withoutBundle() Options {
	o.Bundle, o.Config, o.InstallerVersion, o.ISO, o.Repo = "", "", "", "", ""
	o.Packages, o.Facts, o.NodeOnly, o.Deep = nil, nil, false, true
	return o
}
