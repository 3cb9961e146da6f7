package deps

import (
	"cmp"
	"strings"

	"pault.ag/go/debian/version"

	"github.com/gapready/gapready/osdetect"
)

// Compare orders two versions as rpm or dpkg does: -1, 0 or 1.
func Compare(family osdetect.Family, a, b string) int {
	if a == b {
		return 0
	}
	x, y := splitVersion(a), splitVersion(b)
	if order := compareNumbers(x.epoch, y.epoch); order != 0 {
		return order
	}
	if family == osdetect.Debian {
		return cmp.Compare(version.Compare(
			version.Version{Version: x.upstream, Revision: x.release},
			version.Version{Version: y.upstream, Revision: y.release}), 0)
	}
	return cmp.Or(compareRPMPart(x.upstream, y.upstream), compareRPMPart(x.release, y.release))
}

type versionParts struct{ epoch, upstream, release string }

func splitVersion(text string) versionParts {
	var parts versionParts
	digits, rest := cutWhile(text, isDigit)
	if strings.HasPrefix(rest, ":") {
		parts.epoch = digits
		text = rest[1:]
	}
	parts.upstream = text
	if dash := strings.LastIndexByte(text, '-'); dash >= 0 {
		parts.upstream = text[:dash]
		parts.release = text[dash+1:]
	}
	return parts
}

// compareRPMPart compares runs of digits and runs of letters in turn; other characters only separate them.
func compareRPMPart(a, b string) int {
	for {
		_, a = cutWhile(a, isSeparator)
		_, b = cutWhile(b, isSeparator)
		kind := kindOfRun(a)
		order := cmp.Compare(kind, kindOfRun(b))
		if order != 0 || kind == runEnd {
			return order
		}
		var x, y string
		switch kind {
		case runDigits:
			x, a = cutWhile(a, isDigit)
			y, b = cutWhile(b, isDigit)
			order = compareNumbers(x, y)
		case runLetters:
			x, a = cutWhile(a, isLetter)
			y, b = cutWhile(b, isLetter)
			order = strings.Compare(x, y)
		default:
			a, b = a[1:], b[1:]
		}
		if order != 0 {
			return order
		}
	}
}

// What can come next in an RPM version, from oldest to newest: 1~rc < 1 < 1^git < 1a < 1.1.
const (
	runTilde = iota
	runEnd
	runCaret
	runLetters
	runDigits
)

func kindOfRun(text string) int {
	switch {
	case text == "":
		return runEnd
	case text[0] == '~':
		return runTilde
	case text[0] == '^':
		return runCaret
	case isDigit(text[0]):
		return runDigits
	}
	return runLetters
}

// compareNumbers orders strings of digits of any length.
func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

func cutWhile(text string, test func(byte) bool) (run, rest string) {
	end := 0
	for end < len(text) && test(text[end]) {
		end++
	}
	return text[:end], text[end:]
}

func isDigit(c byte) bool     { return '0' <= c && c <= '9' }
func isLetter(c byte) bool    { return 'a' <= c|0x20 && c|0x20 <= 'z' } // 0x20 makes it lower case
func isMark(c byte) bool      { return c == '~' || c == '^' }
func isSeparator(c byte) bool { return !isDigit(c) && !isLetter(c) && !isMark(c) }
