package repair

import (
	"cmp"
	"slices"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// DisableOnline turns off the public sources. A file that cannot be edited does not hold up the others.
func DisableOnline(system facts.System) Plan {
	cure := Cure{ID: report.RepoSources}
	for _, file := range system.Sources.Files {
		if !slices.ContainsFunc(file.Entries, file.Online) || system.Sources.IsRewritten(file.Path) {
			continue
		}
		if refusal := whyNotEdit(file.Path, file.Flaw); refusal != "" {
			cure.Refusal = cmp.Or(cure.Refusal, refusal)
			continue
		}
		cure.Changes = append(cure.Changes, write(system, file.Editable, file.DisableOnline(file.Data))...)
	}
	return Plan{cure}
}
