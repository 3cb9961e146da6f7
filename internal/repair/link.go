package repair

import (
	"path/filepath"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/report"
)

// Links makes each name that the installer opens lead to the image that was chosen for it.
func Links(choices []*choose.Choice) Plan {
	var cures Plan
	for _, choice := range choices {
		switch choice.Reason {
		case choose.Linked:
			cures = append(cures, Cure{ID: report.ImageName, Subject: choice.Name, Changes: link(choice)})
		case choose.CannotLink:
			cures = append(cures, Cure{ID: report.ImageName, Subject: choice.Name, Refusal: choice.Entry.WhyNoLink})
		}
	}
	return cures
}

// link is relative, so that it survives a move of the bundle.
func link(choice *choose.Choice) []plan.Change {
	entry := choice.Entry
	target, _ := filepath.Rel(filepath.Dir(entry.Path), choice.Chosen.Image.Path) // both are absolute
	switch {
	case entry.Target != "":
		return []plan.Change{plan.Retarget(entry.Path, entry.Target, target)}
	case entry.Image != nil:
		return []plan.Change{plan.SetAside(entry.Path), plan.NewLink(entry.Path, target)}
	}
	return []plan.Change{plan.NewLink(entry.Path, target)}
}
