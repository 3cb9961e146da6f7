package inventory

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// maxRange bounds the hosts that one line stands for.
const maxRange = 10_000

var (
	// A field is made of plain text, escaped characters and quoted text.
	fieldPattern = regexp.MustCompile(`^(?:[^ \t#'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+`)
	quotePattern = regexp.MustCompile(`\\.|'[^']*'|"(?:[^"\\]|\\.)*"`)

	portPattern  = regexp.MustCompile(`^((?:[^:\[\]]|\[[^\]]*\])+):([1-9]\d*)$`)
	rangePattern = regexp.MustCompile(`\[(?:(\d{1,9}):(\d{1,9})|([a-z]):([a-z]))(?::([1-9]\d{0,8}))?\]`)
	namePattern  = regexp.MustCompile(`^[\pL\pN_]([\pL\pN_.-]*[\pL\pN])?$`)

	// Python reads these as themselves, whatever comment follows.
	plainLiteral = regexp.MustCompile(`^(?:(0|[1-9]\d*|True|False)|'([^'\\]*)'|"([^"\\]*)")\s*(?:#.*)?$`)
	// Python may read these as a number, a list, or a string with escapes.
	otherLiteral = regexp.MustCompile(`(?i)^\s*(?:[-+\s]*(?:0[xob][\da-f_]+|(?:\d[\d_]*\.?|\.\d)[\d_]*(?:e[-+]?\d+)?)[jl]?\s*(?:[#,].*|[-+].*j)?$|` +
		`(?-i:None|True|False|\.\.\.)\s*(?:[#,].*)?$|[bur]{0,2}['"].*['"]|[\[({].*[\])}]\s*(?:[#,].*)?$)`)
)

// splitFields cuts a line of hosts as Python's shlex does: a # outside quotes starts a comment, even within a word.
func splitFields(line string) (fields []string, err error) {
	for line != "" && line[0] != '#' {
		field := fieldPattern.FindString(line)
		if field == "" {
			return nil, words.Errorf("a quote is not closed")
		}
		fields = append(fields, quotePattern.ReplaceAllStringFunc(field, unquote))
		line = strings.TrimLeft(line[len(field):], " \t")
	}
	return fields, nil
}

func unquote(quoted string) string {
	switch quoted[0] {
	case '\\':
		return quoted[1:]
	case '"':
		return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(quoted[1 : len(quoted)-1])
	}
	return quoted[1 : len(quoted)-1]
}

// expandHosts spells out a pattern such as node[01:20]:2222.
func expandHosts(pattern string) (names []string, port string, err error) {
	if match := portPattern.FindStringSubmatch(pattern); match != nil {
		pattern, port = match[1], match[2]
		if address, err := netip.ParseAddrPort(match[0]); err == nil && address.Addr().Is6() {
			pattern = strings.Trim(pattern, "[]")
		}
	}
	if _, err := netip.ParseAddr(pattern); err == nil {
		return []string{pattern}, port, nil
	}
	names = expandRanges(pattern)
	if len(names) == 0 || !namePattern.MatchString(names[0]) {
		return nil, "", words.Errorf("expected a host name, or a range such as node[1:9]")
	}
	return names, port, nil
}

// expandRanges returns nil for a range that is invalid or too large.
func expandRanges(pattern string) (names []string) {
	place := rangePattern.FindStringIndex(pattern)
	if place == nil {
		return []string{pattern}
	}
	items, tails := rangeItems(rangePattern.FindStringSubmatch(pattern)), expandRanges(pattern[place[1]:])
	if len(items)*len(tails) > maxRange {
		return nil
	}
	for _, item := range items {
		for _, tail := range tails {
			names = append(names, pattern[:place[0]]+item+tail)
		}
	}
	return names
}

// rangeItems takes a match of rangePattern.
func rangeItems(match []string) (items []string) {
	first, _ := strconv.Atoi(match[1])
	last, _ := strconv.Atoi(match[2])
	step, _ := strconv.Atoi(cmp.Or(match[5], "1"))
	format := "%d"
	switch {
	case match[3] != "":
		first, last, format = int(match[3][0]), int(match[4][0]), "%c"
	case len(match[1]) > 1 && match[1][0] == '0':
		if len(match[1]) != len(match[2]) {
			return nil
		}
		format = "%0" + strconv.Itoa(len(match[1])) + "d"
	}
	for item := first; item <= last && len(items) <= maxRange; item += step {
		items = append(items, fmt.Sprintf(format, item))
	}
	return items
}

// Value returns the text that Ansible makes of a variable, which it first tries to read as a Python literal.
// It is not certain for such as 0123, 1.10 or [a], where the result depends on Python.
func Value(spelled string) (text string, certain bool) {
	if match := plainLiteral.FindStringSubmatch(spelled); match != nil {
		return match[1] + match[2] + match[3], true
	}
	return spelled, !otherLiteral.MatchString(spelled)
}
