package aptconf

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// statement is the text before a ';', '{' or '}', and the line where it starts. At the end of a file, end is 0.
type statement struct {
	text string
	end  byte
	line int
}

const spaces = " \t\r\n\v\f"

var directives = []string{"#clear", "#include", "#x-apt-configure-index"}

// statements takes a file's bytes as they are, since apt decodes nothing. A quote ends with its line.
func statements(text string) iter.Seq[statement] {
	return func(yield func(statement) bool) {
		var pending unfinished
		inComment := false
		number := 0
		for line := range strings.Lines(text) {
			number++
			line, inComment = withoutComments(strings.Trim(line, spaces), inComment)
			for {
				at := unquoted(line, endsStatement)
				if at == len(line) {
					break
				}
				pending.add(strings.TrimLeft(line[:at], spaces), number)
				if !yield(pending.finish(line[at])) {
					return
				}
				line = line[at+1:]
			}
			pending.add(strings.TrimLeft(line, " \t"), number) // a CR here stays, and stands for an empty name
		}
		if len(pending.pieces) > 0 {
			yield(pending.finish(0))
		}
	}
}

// unfinished is the pieces of a statement, one from each line, and the line of the first.
type unfinished struct {
	pieces []string
	line   int
}

func (u *unfinished) add(piece string, line int) {
	if len(u.pieces) == 0 {
		u.line = line
	}
	piece = strings.TrimRight(piece, spaces)
	if piece != "" {
		u.pieces = append(u.pieces, piece)
	}
}

func (u *unfinished) finish(end byte) statement {
	text := strings.Join(u.pieces, " ")
	u.pieces = nil
	return statement{text: text, end: end, line: u.line}
}

func endsStatement(rest string) bool { return strings.IndexByte("{;}", rest[0]) >= 0 }

func startsLineComment(rest string) bool {
	if rest[0] == '#' {
		return !slices.ContainsFunc(directives, func(name string) bool { return strings.HasPrefix(rest, name) })
	}
	return strings.HasPrefix(rest, "//")
}

// withoutComments takes out // and # before /*, as apt does, so they can hide the end of a comment on its first line.
func withoutComments(line string, inComment bool) (code string, stillInComment bool) {
	if inComment {
		var ends bool
		_, line, ends = strings.Cut(line, "*/")
		if !ends {
			return "", true
		}
	}
	line = line[:unquoted(line, startsLineComment)]
	var kept strings.Builder
	for {
		at := unquoted(line, func(rest string) bool { return strings.HasPrefix(rest, "/*") })
		kept.WriteString(line[:at])
		if at == len(line) {
			return kept.String(), false
		}
		var ends bool
		_, line, ends = strings.Cut(line[at+2:], "*/")
		if !ends {
			return kept.String(), true
		}
	}
}

// unquoted returns the first place outside quotes that matches, or the length of the line.
func unquoted(line string, matches func(rest string) bool) int {
	inQuotes := false
	for i := range len(line) {
		if line[i] == '"' {
			inQuotes = !inQuotes
		} else if !inQuotes && matches(line[i:]) {
			return i
		}
	}
	return len(line)
}

// nameAndValue is a word, and then quoted texts, one more word or nothing.
var nameAndValue = sync.OnceValue(func() *regexp.Regexp {
	const word = `(?:"[^"]*"|\[[^\]]*\]|[^\s"\[])+`
	return regexp.MustCompile(`^(` + word + `)?(?:\s+((?:"[^"]*"\s*)+|` + word + `))?\s*$`)
})

// parse returns a statement's name in lower case, and its value if it has one.
func (s statement) parse() (name, value string, hasValue, ok bool) {
	text, _, _ := strings.Cut(s.text, "\x00")
	match := nameAndValue().FindStringSubmatch(text)
	if match == nil || text == "" {
		return "", "", false, s.text == "" && s.end != '{'
	}
	name = strings.ToLower(strings.ReplaceAll(match[1], `"`, ""))
	value = strings.ReplaceAll(match[2], `"`, "")
	return name, value, match[2] != "", s.end != 0
}
