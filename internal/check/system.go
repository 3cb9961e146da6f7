package check

import "github.com/gapready/gapready/internal/report"

func (t target) systemFindings() []report.Finding { return nil }
