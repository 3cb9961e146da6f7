package textfile

import (
	"bytes"
	"strings"
)

const mark = "\ufeff"

// Flaw is why the program that owns a file does not read it as its author meant.
type Flaw string

// The flaws. Facts files store these names.
const (
	FlawUTF16    Flaw = "utf-16"
	FlawCR       Flaw = "cr"
	FlawBOM      Flaw = "bom"
	FlawEncoding Flaw = "encoding"
	FlawSyntax   Flaw = "syntax"
)

// Editable says whether lines can be changed in place in a file with this flaw.
func (f Flaw) Editable() bool { return f != FlawUTF16 && f != FlawCR }

// Span is the lines from First to Last, counted from 1.
type Span struct{ First, Last int }

// Lines splits a file at "\n", as mount and the package managers do, and drops the line ends and the byte
// order mark. A file that they cannot split is decoded, so that it can be diagnosed, and has a flaw.
func Lines(data []byte) (lines []string, flaw Flaw) {
	text, hasMark := strings.CutPrefix(string(data), mark)
	switch {
	case isUTF16(data):
		flaw = FlawUTF16
	case !strings.Contains(text, "\n") && strings.Contains(strings.TrimSpace(text), "\r"):
		flaw = FlawCR
	case hasMark:
		flaw = FlawBOM
	}
	if !flaw.Editable() {
		text, _ = Decode(data)
	}
	for line := range strings.Lines(text) {
		content, _ := cutEnd(line)
		lines = append(lines, content)
	}
	return lines, flaw
}

// Replace puts the given lines in the place of each line that is named by its number, counted from 1.
// Every other byte stays, and new lines end as the file's own do. The file must be editable.
func Replace(data []byte, edits map[int][]string) []byte {
	text, _ := strings.CutPrefix(string(data), mark)
	out := bytes.Clone(data[:len(data)-len(text)])
	usualEnd := lineEnd(data)
	number := 0
	for line := range strings.Lines(text) {
		number++
		if replacement, edited := edits[number]; edited {
			_, end := cutEnd(line)
			line = strings.Join(replacement, usualEnd) + end
		}
		out = append(out, line...)
	}
	return out
}

// Append adds a line that ends as the file's own do. The file must be editable.
func Append(data []byte, line string) []byte {
	end := lineEnd(data)
	if text := bytes.TrimPrefix(data, []byte(mark)); len(text) > 0 && text[len(text)-1] != '\n' {
		line = end + line
	}
	return append(bytes.Clone(data), line+end...)
}

func cutEnd(line string) (content, end string) {
	content = strings.TrimRight(line, "\r\n")
	return content, line[len(content):]
}

func lineEnd(data []byte) string {
	if first, _, ended := bytes.Cut(data, []byte("\n")); ended && bytes.HasSuffix(first, []byte("\r")) {
		return "\r\n"
	}
	return "\n"
}
