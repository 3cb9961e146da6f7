package words

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable spells out control characters, bidirectional overrides and bytes that are not UTF-8,
// so that a name cannot move the cursor, start a line or reorder what is around it.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			out.WriteString(text[:size])
		} else {
			for i := range size {
				fmt.Fprintf(&out, `\x%02x`, text[i])
			}
		}
		text = text[size:]
	}
	return out.String()
}

// Command joins arguments into one line that a shell splits back into exactly those arguments.
func Command(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = Quote(arg)
	}
	return strings.Join(quoted, " ")
}

// Quote makes text one shell word on one line.
func Quote(text string) string {
	switch {
	case text != "" && !strings.ContainsFunc(text, needsQuotes):
		return text
	case Printable(text) == text:
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	// A quote is spelled in hex, so that a shell without $'...' still sees one word.
	return "$'" + Printable(strings.NewReplacer(`\`, `\\`, "'", `\x27`).Replace(text)) + "'"
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=.,:/@%", r)
}
