package check

import "github.com/gapready/gapready/internal/report"

// With --facts or -i the controller is not probed unless --controller or --netaddr asks for it: facts.Controller is then the zero value.
func (in *Input) controllerFindings() []report.Finding { return nil }
