package run

import (
	"context"

	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
)

// decide makes the decisions again where they depend on a server's files or on package headers, since only a decision tells which to read.
func (s *session) decide(ctx context.Context, survey facts.Survey) choose.Decisions {
	request := choose.Request{Survey: survey, Manifest: s.manifest, Packages: s.packages, InstallerVersion: s.options.InstallerVersion}
	decisions := choose.Decide(request)
	if s.options.Repo != "" {
		s.surveyor.Inspector.AskAfter(ctx, decisions.FilesToAskAfter(request.Bundle.Forced))
		decisions = choose.Decide(request)
	}
	if len(decisions.HeadersToRead) == 0 {
		return decisions
	}
	s.surveyor.Inspector.ReadHeaders(ctx, decisions.HeadersToRead)
	return choose.Decide(request)
}
