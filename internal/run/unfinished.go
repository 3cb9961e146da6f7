package run

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// refuseWhileUnfinished reports whether an earlier run on this machine must be undone before anything else is
// changed, and says so in its finding. A plan that was made from half-changed files would build on them.
func (s *session) refuseWhileUnfinished(r *report.Report) bool {
	for i, finding := range r.Findings {
		isElsewhere := finding.Node != "" && s.options.remote()
		if finding.ID != report.Journal || finding.Status != report.Fail || isElsewhere {
			continue
		}
		if !slices.ContainsFunc(s.options.Ignore, finding.IsIgnoredBy) {
			r.Findings[i].Refused = words.Sprintf("an earlier run is unfinished, so nothing was changed; undo that run, or add --ignore journal")
			return true
		}
	}
	return false
}
