package words

import "strings"

// FoldCommand breaks a shell line into lines of at most width columns, which a shell reads as the same command.
// A line that the page wraps by itself falls apart when it is copied from paper or a PDF.
func FoldCommand(line string, width int) string {
	var folded strings.Builder
	column := 0
	for _, word := range shellWords(line) {
		// One column is for the backslash.
		if column > 0 && column+Width(word) >= width {
			folded.WriteString("\\\n")
			column = 0
		}
		var quoting quoting
		for _, r := range word {
			closing, opening := quoting.reopen()
			// The room is for this character, a quote and the backslash.
			if column+Width(string(r))+2 > width && quoting.mayBreak(r) {
				folded.WriteString(closing + "\\\n" + opening)
				column = len(opening)
			}
			folded.WriteRune(r)
			column += Width(string(r))
			quoting.read(r)
		}
	}
	return folded.String()
}

// shellWords cuts a line after each space that is not quoted.
func shellWords(line string) []string {
	var words []string
	var quoting quoting
	start := 0
	for i, r := range line {
		if r == ' ' && quoting.open == "" && !quoting.escaped {
			words = append(words, line[start:i+1])
			start = i + 1
		}
		quoting.read(r)
	}
	return append(words, line[start:])
}

// quoting is where a shell stands in reading a word.
type quoting struct {
	// open is the quote that is not yet closed: ', $' or ".
	open    string
	escaped bool
	last    rune
}

func (q *quoting) read(r rune) {
	switch {
	case q.escaped:
		q.escaped = false
	case r == '\\' && q.open != "'":
		q.escaped = true
	case q.open != "" && strings.HasSuffix(q.open, string(r)):
		q.open = ""
	case q.open == "" && r == '\'' && q.last == '$':
		q.open = "$'"
	case q.open == "" && (r == '\'' || r == '"'):
		q.open = string(r)
	}
	q.last = r
}

// mayBreak is false in an escape, and in $'...', which is all escapes and rare.
func (q *quoting) mayBreak(next rune) bool {
	return !q.escaped && q.open != "$'" && q.last != '$' && next != ' '
}

// reopen returns what must stand before and after a break. Only in single quotes is a backslash no continuation.
func (q *quoting) reopen() (closing, opening string) {
	if q.open == "'" {
		return "'", "'"
	}
	return "", ""
}
