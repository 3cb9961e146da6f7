package run

import (
	"context"

	"github.com/gapready/gapready/internal/choose"
)

// decide makes the decisions again where they depend on a server's files or on package headers, since only a decision tells which to read.
func (s *session) decide(ctx context.Context, request choose.Request) choose.Decisions {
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
