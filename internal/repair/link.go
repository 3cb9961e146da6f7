package repair

import (
	"path/filepath"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// Links makes each name that the installer opens lead to the image that was chosen for it.
func Links(choices []*choose.Choice) Plan {
	var cures Plan
	for _, choice := range choices {
		cure := Cure{ID: report.ImageName, Subject: choice.Name}
		switch {
		case choice.CopyTo != "":
			cures = append(cures, copyIn(cure, choice))
		case choice.Reason == choose.Linked:
			cure.Changes = Link(choice.Entry, choice.Chosen.Image.Path)
			cures = append(cures, cure)
		case choice.Reason == choose.CannotLink:
			cures = append(cures, cure.refused(choice.Entry.WhyNoLink))
		}
	}
	return cures
}

// copyIn copies an ISO from outside into the bundle, and makes the installer's name lead to the copy.
func copyIn(cure Cure, choice *choose.Choice) Cure {
	image := choice.Chosen.Image
	if sum := image.Sum; sum != nil && sum.Fault.Any() && !sum.Fault.Unknown() {
		return cure.refused(words.Sprintf("%s does not match its checksum in %s, so it is not copied into the bundle", image.Path, sum.File))
	}
	cure.Changes = []plan.Change{plan.Copy(choice.CopyTo, image.Path)}
	if choice.Entry != nil && choice.Entry.Path != choice.CopyTo {
		cure.Changes = append(cure.Changes, Link(choice.Entry, choice.CopyTo)...)
	}
	return cure
}

// Link makes an entry lead to the image at a path. The link is relative, so that it survives a move of the bundle.
func Link(entry *facts.Entry, image string) []plan.Change {
	target, _ := filepath.Rel(filepath.Dir(entry.Path), image) // both are absolute
	switch {
	case entry.Target != "":
		return []plan.Change{plan.Retarget(entry.Path, entry.Target, target)}
	case entry.Image != nil:
		return []plan.Change{plan.SetAside(entry.Path), plan.NewLink(entry.Path, target)}
	}
	return []plan.Change{plan.NewLink(entry.Path, target)}
}
