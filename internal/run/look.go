package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/check"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/repair"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock"
)

// snapshot is the result of one check: the report, and what fix would change now.
type snapshot struct {
	report  *report.Report
	changes []plan.Change
	// installs are what was decided for each node.
	installs []*choose.Install
	survey   facts.Survey
	plan     *installer.Plan
	gaps     []need.Gap
}

func (s *session) look(ctx context.Context) (snapshot, error) {
	onNode, err := s.repairBesideNodes(ctx)
	if err != nil {
		return snapshot{}, err
	}
	survey, planned, err := s.surveyor.Survey(ctx)
	if err != nil {
		return snapshot{}, err
	}
	if s.options.NodeOnly {
		planned = withoutStock(*planned)
	}
	s.withSiteController(&survey) // the choice of a netaddr depends on it
	decisions := s.decide(ctx, survey, planned)
	gaps := stock.Compare(ctx, planned.Needs, planned.Places...)
	s.withSiteFile(&survey, gaps)
	s.release = cmp.Or(s.options.InstallerVersion, planned.Release)
	if err := s.askServers(ctx, &survey, planned, gaps); err != nil {
		return snapshot{}, err
	}
	if !s.options.remote() {
		onNode = s.repairNode(ctx, decisions.Installs[0])
	}
	repairs := slices.Concat(repair.Links(decisions.Choices), onNode.repairs)
	if s.options.Repairs.Netaddr {
		repairs = slices.Concat(repairs, repair.Netaddr(survey.Controller, decisions.Netaddr))
	}
	r := check.Run(check.Input{Survey: survey, Decisions: decisions, Manifest: s.manifest, Plan: *planned, Gaps: gaps, WhyUnverified: onNode.whyUnverified})
	r.Spell = s.spell
	s.setScope(r, survey.Nodes)
	if s.fixing {
		showRefusals(r, repairs)
	}
	if onNode.waitForClean {
		showWaiting(r, survey.Nodes[0].Name)
	}
	if !s.options.Repairs.Clean {
		showObstaclesToClean(r, survey.Nodes)
	}
	seen := snapshot{r, repairs.Changes(), decisions.Installs, survey, planned, gaps}
	s.planTrip(seen)
	return seen, ctx.Err()
}

// nodeRepairs are those of the node on this machine.
type nodeRepairs struct {
	repairs repair.Plan
	// waitForClean is set when repairs that were asked for are left to the next round.
	waitForClean  bool
	whyUnverified string
}

// repairNode plans what was asked for. --clean moves the very files that the other repairs edit, so it has a round of its own.
func (s *session) repairNode(ctx context.Context, install *choose.Install) nodeRepairs {
	asked, system := s.options.Repairs, install.Node.System
	if asked.Clean {
		if repairs := slices.Concat(repair.Clean(system), repair.SourcePaths(install)); len(repairs) > 0 {
			return nodeRepairs{repairs: repairs, waitForClean: asked.Serve() || asked.DisableOnline || asked.AddSource}
		}
	}
	var planned nodeRepairs
	if asked.Serve() && install.CanBeServed() {
		serving := s.surveyor.Inspector.Serving(ctx, install.Node, install.Image, asked.Extract)
		planned.whyUnverified = repair.WhyUnverified(install, serving)
		if asked.Extract {
			planned.repairs = repair.Extract(install, serving)
		} else {
			planned.repairs = repair.Mount(install, serving)
		}
	}
	if asked.AddSource && install.CanBeServed() {
		serving := s.surveyor.Inspector.Serving(ctx, install.Node, install.Image, false)
		planned.whyUnverified = repair.WhyUnverified(install, serving)
		planned.repairs = repair.AddSource(install, serving, asked.AllowUnauthenticated)
	}
	if asked.AddSource && !install.CanBeServed() && s.options.Journal.FleetRun != "" {
		// The controller can read the repository, so its own report would not show that this node cannot.
		refusal := words.Sprintf("this node cannot use the repository at %s", s.options.Repo)
		planned.repairs = repair.Plan{{ID: report.RepoSources, Subject: "--add-source", Refusal: refusal}}
	}
	if asked.DisableOnline {
		planned.repairs = slices.Concat(planned.repairs, repair.DisableOnline(system))
	}
	return planned
}
