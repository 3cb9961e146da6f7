package deb822

import (
	"bytes"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

// Field is a name and its value, which goes on over the indented lines that follow.
type Field struct {
	Name []byte
	// Raw is all that follows the colon, with its spaces and line ends, but without comment lines.
	Raw []byte
	textfile.Span
}

// Value is the value without the space around it. A folded one keeps its line breaks.
func (f Field) Value() []byte { return bytes.TrimSpace(f.Raw) }

// SyntaxError is a line that is neither a field, a part of one, nor a comment.
type SyntaxError struct {
	Line int
	Text string
}

func (e *SyntaxError) Error() string { return words.Sprintf("%.40q is not a field", e.Text) }

// EachField calls visit with every field, also past a bad line. It returns the first of those, as a *SyntaxError.
func (s Stanza) EachField(visit func(Field)) error {
	var first error
	for text, number := s.Text, s.LinesAbove+1; len(text) > 0; number++ {
		line := text[:lineLength(text)]
		colon := bytes.IndexByte(line, ':')
		if colon < 0 || isIndented(line) || isComment(line) {
			if first == nil {
				first = badLine(line, number)
			}
			text = text[len(line):]
			continue
		}
		field := Field{Name: line[:colon], Raw: line[colon+1:], Span: textfile.Span{First: number, Last: number}}
		length := len(line)
		if next := text[length:]; isIndented(next) || isComment(next) {
			length = field.extend(text, length)
		}
		visit(field)
		text = text[length:]
		number = field.Last
	}
	return first
}

// Fields maps each name, in lower case, to its field. Of a repeated name, the last counts.
type Fields map[string]Field

// Fields returns every field, and the error of EachField.
func (s Stanza) Fields() (Fields, error) {
	fields := Fields{}
	err := s.EachField(func(field Field) {
		fields[strings.ToLower(strings.TrimSpace(string(field.Name)))] = field
	})
	return fields, err
}

// Get returns the value of a field, or nothing.
func (f Fields) Get(name string) string { return string(f[name].Value()) }

// badLine returns nil for a comment or a blank line.
func badLine(line []byte, number int) error {
	text := bytes.TrimSpace(line)
	if isComment(line) || len(text) == 0 {
		return nil
	}
	return &SyntaxError{Line: number, Text: string(text)}
}

// extend adds the lines that continue the first, which ends at length in text. It returns where they end.
func (f *Field) extend(text []byte, length int) int {
	folded, lines, hasComments := continuation(text[length:])
	end := length + folded
	f.Last += lines
	if hasComments {
		f.Raw = withoutComments(f.Raw, text[length:end])
	} else {
		f.Raw = text[length-len(f.Raw) : end]
	}
	return end
}

// continuation measures the indented lines at the start of text, with the comments between them.
func continuation(text []byte) (length, lines int, hasComments bool) {
	for at, seen := 0, 1; isIndented(text[at:]) || isComment(text[at:]); seen++ {
		indented := isIndented(text[at:])
		at += lineLength(text[at:])
		if indented {
			hasComments = hasComments || seen > lines+1
			length = at
			lines = seen
		}
	}
	return length, lines, hasComments
}

func withoutComments(first, folded []byte) []byte {
	value := bytes.Clone(first)
	for line := range bytes.Lines(folded) {
		if !isComment(line) {
			value = append(value, line...)
		}
	}
	return value
}

func isIndented(line []byte) bool { return len(line) > 0 && (line[0] == ' ' || line[0] == '\t') }

func isComment(line []byte) bool { return len(line) > 0 && line[0] == '#' }

// lineLength counts the line's end too.
func lineLength(text []byte) int {
	if length := bytes.IndexByte(text, '\n'); length >= 0 {
		return length + 1
	}
	return len(text)
}
