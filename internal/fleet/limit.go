package fleet

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
)

// limitHosts returns the hosts that --limit selects. It follows Ansible's InventoryManager._evaluate_patterns:
// the plain patterns are joined, then those with & narrow that, and those with ! take from it.
func (r Request) limitHosts() ([]installer.Host, error) {
	patterns, err := splitLimit(r.Limit)
	if err != nil {
		return nil, err
	}
	var anyOf, allOf, noneOf [][]string
	for _, pattern := range patterns {
		bare := strings.TrimLeft(pattern, "&!")
		names, found := hostsMatching(r.Logins, bare)
		if !found {
			return nil, r.unmatched(bare)
		}
		switch pattern[0] {
		case '&':
			allOf = append(allOf, names)
		case '!':
			noneOf = append(noneOf, names)
		default:
			anyOf = append(anyOf, names)
		}
	}
	var selected []installer.Host
	for _, host := range r.Logins.Hosts {
		has := func(names []string) bool { return slices.Contains(names, host.Name) }
		lacks := func(names []string) bool { return !has(names) }
		joined := len(anyOf) == 0 || slices.ContainsFunc(anyOf, has)
		removed := slices.ContainsFunc(allOf, lacks) || slices.ContainsFunc(noneOf, has)
		if joined && !removed {
			selected = append(selected, host)
		}
	}
	if len(selected) == 0 {
		return nil, r.noneSelected()
	}
	return selected, nil
}

// splitLimit cuts at commas, or else at colons and spaces. @FILE stands for the lines of that file.
func splitLimit(limit string) ([]string, error) {
	separators := ": "
	if strings.Contains(limit, ",") {
		separators = ","
	}
	var patterns []string
	for _, part := range strings.FieldsFunc(limit, func(char rune) bool { return strings.ContainsRune(separators, char) }) {
		file, isFile := strings.CutPrefix(strings.TrimSpace(part), "@")
		if isFile {
			data, err := os.ReadFile(file)
			if err != nil {
				return nil, words.Errorf("cannot open %s: %w", file, words.Cause(err))
			}
			part, _ = textfile.Decode(data)
		}
		patterns = append(patterns, strings.Fields(part)...)
	}
	if limit != "" && len(patterns) == 0 {
		return nil, words.Errorf("--limit %s names no host", words.Quote(limit))
	}
	return patterns, nil
}

// hostsMatching returns the hosts that a pattern names, by themselves or by a group. A group may be found and be empty.
func hostsMatching(logins installer.Inventory, pattern string) (names []string, found bool) {
	for _, group := range logins.Groups {
		found = found || nameMatches(pattern, group)
	}
	for _, host := range logins.Hosts {
		matchable := append([]string{"all", host.Name}, host.Groups...)
		if len(host.Groups) == 0 {
			matchable = append(matchable, "ungrouped")
		}
		if slices.ContainsFunc(matchable, func(name string) bool { return nameMatches(pattern, name) }) {
			names = append(names, host.Name)
		}
	}
	return names, found || len(names) > 0
}

// nameMatches reports whether a name matches a pattern with wildcards, or after ~ a regular expression. A malformed one matches
// nothing.
func nameMatches(pattern, name string) bool {
	var matched bool
	if expression, isRegexp := strings.CutPrefix(pattern, "~"); isRegexp {
		matched, _ = regexp.MatchString("^(?:"+expression+")", name)
	} else if !matches(`\[[-\d:]+\]$`, pattern) { // to Ansible, that is a position in a group
		matched, _ = path.Match(pattern, name)
	}
	return matched
}
