package manifests

import (
	"regexp"
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/osdetect"
)

// Row is names that count for some releases, systems, groups and settings. Every key that is given must hold.
type Row struct {
	Names []string `yaml:"names" required:"true" check:"package"`
	// Since is the first release of the installer for which the row holds, and Before the first for which it no longer does.
	Since  string `yaml:"since" check:"release"`
	Before string `yaml:"before" check:"release"`
	// The node must match one of When, and none of Unless.
	When   []Match `yaml:"when"`
	Unless []Match `yaml:"unless"`
	// The host must be in one of Groups.
	Groups []string `yaml:"groups" check:"line"`
	// If are conditions on variables, written as Conditions are.
	If []string `yaml:"if" check:"condition"`
}

// Target is one node as an installer sees it.
type Target struct {
	OS osdetect.Release
	// Release is the installer's.
	Release string
	// Groups is nil when they are not known. The host then counts as a member of every group.
	Groups []string
	// Variable returns a variable's value, which is empty when it is not set. It is not known when only the installer can work it out.
	Variable func(name string) (value string, known bool)
}

// Selection is what rows give for a target. Each list has a name once.
type Selection struct {
	Names []string
	// Maybe are the other names whose rows depend on the Undecided variables.
	Maybe     []string
	Undecided []string
}

// Select returns the names of the rows that hold for the target.
func (t Target) Select(rows []Row) Selection {
	var selection Selection
	for _, row := range rows {
		if !t.isCovered(row) {
			continue
		}
		mayHold, undecided := t.evaluate(row.If)
		switch {
		case !mayHold:
		case len(undecided) > 0:
			selection.Maybe = lists.AppendNew(selection.Maybe, row.Names...)
			selection.Undecided = lists.AppendNew(selection.Undecided, undecided...)
		default:
			selection.Names = lists.AppendNew(selection.Names, row.Names...)
		}
	}
	selection.Maybe = slices.DeleteFunc(selection.Maybe, func(name string) bool { return slices.Contains(selection.Names, name) })
	return selection
}

// InAny reports whether the host is in one of the groups. Every host is, of an empty list.
func (t Target) InAny(groups []string) bool { return t.Groups == nil || allows(groups, t.Groups...) }

func (t Target) isCovered(row Row) bool {
	matches := func(match Match) bool { return match.matches(t.OS) }
	switch {
	case row.Since != "" && identity.Compare(t.Release, row.Since) < 0:
		return false
	case row.Before != "" && identity.Compare(t.Release, row.Before) >= 0:
		return false
	case len(row.When) > 0 && !slices.ContainsFunc(row.When, matches):
		return false
	}
	return !slices.ContainsFunc(row.Unless, matches) && t.InAny(row.Groups)
}

func (t Target) evaluate(conditions []string) (mayHold bool, undecided []string) {
	for _, condition := range conditions {
		name := keyOf(condition)
		value, known := t.Variable(name)
		if !known {
			undecided = append(undecided, name)
			continue
		}
		if !holds(condition, value) {
			return false, nil
		}
	}
	return true, undecided
}

var releasePattern = regexp.MustCompile(`^v?\d+\.\d+`)

// seriesOf returns 2.28 for v2.28.1.
func seriesOf(release string) string { return releasePattern.FindString(release) }

func checkRelease(value string) error {
	if !releasePattern.MatchString(value) {
		return words.Errorf("expected a release such as 2.28 or 2.28.1, found %q", value)
	}
	return nil
}
