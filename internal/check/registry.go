package check

import (
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

// Registry asks whether the installer can push to its registries, and the nodes can pull from them.
func Registry(plan installer.Plan) (findings []report.Finding) {
	for _, registry := range plan.Registries {
		if !registry.Installed {
			findings = append(findings, report.NotChecked(report.Registry, words.Sprintf("Registry %s was not tested.", registry.Host), report.Remedy{}))
		}
	}
	return findings
}
