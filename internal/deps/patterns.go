package deps

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// matchesAny takes patterns as fnmatch does.
func matchesAny(patterns []string, texts ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(texts, func(text string) bool {
			matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), text) // a bad pattern matches nothing
			return matched
		})
	})
}

// AptMatcher returns the test of a pattern in apt's settings: a glob, or a regular expression between slashes.
// Both ignore case.
func AptMatcher(pattern string) func(text string) bool {
	if last := len(pattern) - 1; last > 0 && pattern[0] == '/' && pattern[last] == '/' {
		if expression, err := regexp.Compile("(?i)" + pattern[1:last]); err == nil {
			return expression.MatchString
		}
	}
	glob := []string{strings.ToLower(pattern)}
	return func(text string) bool { return matchesAny(glob, strings.ToLower(text)) }
}

func (p *pool) matchesForApt(pattern, text string) bool {
	if p.matchers[pattern] == nil {
		p.matchers[pattern] = AptMatcher(pattern)
	}
	p.effort.spend(len(pattern))
	return p.matchers[pattern](text)
}

// spellings are the ways in which the settings of yum and dnf may name a package.
func (q *Package) spellings() []string {
	parts := splitVersion(q.Version)
	epoch := "0:"
	if before, _, found := strings.Cut(q.Version, ":"); found {
		epoch = before + ":"
	}
	all := []string{q.Name, q.Name + "." + q.Arch}
	for _, version := range []string{parts.upstream, parts.upstream + "-" + parts.release, parts.upstream + "-" + parts.release + "." + q.Arch} {
		all = append(all, q.Name+"-"+version, q.Name+"-"+epoch+version, epoch+q.Name+"-"+version)
	}
	return all
}

// excluded says that yum.conf or dnf.conf hides a package.
func (s *Settings) excluded(q *Package) bool {
	return len(s.Excludes) > 0 && matchesAny(s.Excludes, q.spellings()...) || len(s.Includes) > 0 && !matchesAny(s.Includes, q.spellings()...)
}
