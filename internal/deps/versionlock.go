package deps

import (
	"cmp"

	"github.com/gapready/gapready/osdetect"
)

// Range is a lock that allows the packages of a name only where they meet all its conditions, or those of another
// range for that name.
type Range struct {
	// Name is a pattern.
	Name       string      `json:"name"`
	Conditions []Condition `json:"conditions,omitempty"`
}

// Condition compares a part of a package with a value, as in dnf 5's versionlock.toml.
type Condition struct {
	// Key is evr, epoch, arch or KeyPattern.
	Key        string `json:"key"`
	Comparator string `json:"comparator,omitempty"`
	Value      string `json:"value"`
}

// KeyPattern marks a condition whose value is a pattern of version-release.
const KeyPattern = "pattern"

// outOfRange follows libdnf5's load_versionlock_excludes.
func (s *Settings) outOfRange(q *Package) bool {
	locked := false
	for _, lock := range s.Ranges {
		if !matchesAny([]string{lock.Name}, q.Name) {
			continue
		}
		if every(lock.Conditions, func(c Condition) bool { return c.holdsFor(q) }) {
			return false
		}
		locked = true
	}
	return locked
}

// holdsFor is true of a condition that makes no sense, since dnf 5 passes over that.
func (c Condition) holdsFor(q *Package) bool {
	parts := splitVersion(q.Version)
	var order int
	switch c.Key {
	case KeyPattern:
		return matchesAny([]string{c.Value}, parts.upstream+"-"+parts.release)
	case "evr":
		order = Compare(osdetect.RPM, q.Version, c.Value)
	case "epoch":
		order = Compare(osdetect.RPM, cmp.Or(parts.epoch, "0"), c.Value)
	case "arch":
		order = cmp.Compare(q.Arch, c.Value)
	default:
		return true
	}
	switch c.Comparator {
	case "=", "==":
		return order == 0
	case "!=", "<>":
		return order != 0
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	}
	return true
}

// Filtered says whether a repository with these patterns of exclude and includepkgs hides a package.
func Filtered(excludes, includes []string, q *Package) bool {
	filters := Settings{Excludes: excludes, Includes: includes}
	return filters.excluded(q)
}
