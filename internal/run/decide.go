package run

import (
	"context"

	"github.com/gapready/gapready/internal/choose"
)

// decide makes the decisions twice where they depend on package headers, since only the first time tells which to read.
func (s *session) decide(ctx context.Context, request choose.Request) choose.Decisions {
	decisions := choose.Decide(request)
	if len(decisions.HeadersToRead) == 0 {
		return decisions
	}
	s.surveyor.Inspector.ReadHeaders(ctx, decisions.HeadersToRead)
	return choose.Decide(request)
}
