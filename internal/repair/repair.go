// Package repair plans what fix does: facts and decisions in, changes and refusals out. It is pure; package change acts.
package repair

import (
	"slices"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// Plan is the cures of one run, in the order in which their changes are made.
type Plan []Cure

// Cure is what a repair does about one finding, or why it will not.
type Cure struct {
	// ID and Subject name the finding.
	ID      report.ID
	Subject string
	Changes []plan.Change
	Refusal string
	// Instead is what the operator can do about a refusal.
	Instead report.Remedy
}

// Changes returns all that the plan would do.
func (p Plan) Changes() []plan.Change {
	var changes []plan.Change
	for _, cure := range p {
		changes = append(changes, cure.Changes...)
	}
	return changes
}

// refused returns the cure with no changes. An empty reason leaves it as it is.
func (c Cure) refused(reason string) Cure {
	if reason != "" {
		c.Changes = nil
		c.Refusal = reason
	}
	return c
}

// write returns the change that gives a node's file this content, if it needs one.
func write(system facts.System, file facts.Editable, content []byte) []plan.Change {
	path := system.Here(file.Real)
	switch {
	case slices.Equal(file.Data, content):
		return nil
	case file.Exists:
		return []plan.Change{plan.EditFile(path, file.Data, content)}
	}
	return []plan.Change{plan.NewFile(path, content, 0o644)}
}

// whyNotEdit is the refusal for a file that is only diagnosed, or empty if it can be edited.
func whyNotEdit(name string, flaw textfile.Flaw) string {
	if flaw.Editable() {
		return ""
	}
	return words.Sprintf("%s, and gapready does not edit such a file", facts.DescribeFlaw(flaw, facts.Place{File: name}))
}

// unmountAll unmounts a stack from the top, unless that could not be undone.
func unmountAll(stack facts.Stack) (changes []plan.Change, refusal string) {
	for _, mount := range slices.Backward(stack) {
		if mount.Image == "" {
			return nil, words.Sprintf("%s is mounted on %s, and undo can restore only the mount of an ISO file", mount, mount.Target)
		}
		changes = append(changes, plan.Unmount(mount.Target, mount.Image))
	}
	return changes, ""
}
