package run

import (
	"context"

	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/manifests"
)

func (s *session) request(survey facts.Survey, plan *installer.Plan) choose.Request {
	return choose.Request{
		Survey: survey, Manifest: s.manifest, Plan: *plan, Packages: manifests.Names{All: s.options.Packages}, InstallerVersion: s.options.InstallerVersion,
	}
}

// decide makes the decisions again where they depend on a server's files or on package headers, since only a decision tells which to read.
func (s *session) decide(ctx context.Context, survey facts.Survey, plan *installer.Plan) choose.Decisions {
	request := s.request(survey, plan)
	decisions := choose.Decide(request)
	if served := decisions.ServedImages(); len(served) > 0 {
		for _, image := range served {
			s.surveyor.Inspector.AskAfter(ctx, image, decisions.FilesToAskAfter(image))
		}
		decisions = choose.Decide(request)
	}
	if len(decisions.HeadersToRead) == 0 {
		return decisions
	}
	s.surveyor.Inspector.ReadHeaders(ctx, decisions.HeadersToRead)
	return choose.Decide(request)
}
