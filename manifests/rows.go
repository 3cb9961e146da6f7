package manifests

import (
	"regexp"
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/osdetect"
)

// Row is names that count for some releases and systems. Every key that is given must hold.
type Row struct {
	Names []string `yaml:"names" required:"true" check:"package"`
	// Since is the first release of the installer for which the row holds, and Before the first for which it no longer does.
	Since  string `yaml:"since" check:"release"`
	Before string `yaml:"before" check:"release"`
	// The node must match one of When, and none of Unless.
	When   []Match `yaml:"when"`
	Unless []Match `yaml:"unless"`
	// Groups are those of an inventory. A table is used only where no inventory was evaluated, so a node counts as in all of them.
	Groups []string `yaml:"groups" check:"line"`
	// If are conditions on the installer's settings, which only the installer can decide.
	If []string `yaml:"if" check:"condition"`
}

// Select returns the names of the rows that hold for a system and a release of the installer, and the other names that
// depend on the installer's settings. An empty release counts as the newest.
func Select(rows []Row, system osdetect.Release, release string) (names, undecided []string) {
	for _, row := range rows {
		switch {
		case !row.covers(system, release):
		case len(row.If) > 0:
			undecided = lists.AppendNew(undecided, row.Names...)
		default:
			names = lists.AppendNew(names, row.Names...)
		}
	}
	return names, slices.DeleteFunc(undecided, func(name string) bool { return slices.Contains(names, name) })
}

func (r Row) covers(system osdetect.Release, release string) bool {
	matches := func(match Match) bool { return match.matches(system) }
	switch {
	case r.Since != "" && release != "" && identity.Compare(release, r.Since) < 0:
		return false
	case r.Before != "" && (release == "" || identity.Compare(release, r.Before) >= 0):
		return false
	case len(r.When) > 0 && !slices.ContainsFunc(r.When, matches):
		return false
	}
	return !slices.ContainsFunc(r.Unless, matches)
}

var (
	releasePattern   = regexp.MustCompile(`^v?\d+\.\d+`)
	conditionPattern = regexp.MustCompile(`^[\w.-]+ (?:is (?:set|unset|true|false)|(?:=|!=|>=|<) \S+)$`)
)

func checkRelease(value string) error {
	if !releasePattern.MatchString(value) {
		return words.Errorf("expected a release such as 2.28 or 2.28.1, found %q", value)
	}
	return nil
}

func checkCondition(value string) error {
	if !conditionPattern.MatchString(value) {
		return words.Errorf("expected KEY is set, unset, true or false, or KEY, one of = != >= < and a value, found %q", value)
	}
	return nil
}
