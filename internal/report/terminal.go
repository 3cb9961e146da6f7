package report

import (
	"regexp"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// Terminal is what the text report may use of the screen. The zero value is plain text.
type Terminal struct {
	Colour bool
	// Width is where summaries wrap, or 0 for never. Evidence may hold commands, and never wraps.
	Width int
}

// textWriter lays out rows of three columns: a status, a finding's ID and text.
type textWriter struct {
	Terminal
	strings.Builder
	idWidth int
}

// labelWidth is that of the first column, with its margins.
const labelWidth = len("  FAIL  ")

// line is the one way in which text reaches the screen.
func (t *textWriter) line(painted, text string) {
	t.WriteString(painted + words.Printable(text) + "\n")
}

func (t *textWriter) paragraph(text string) {
	t.line("", text)
	t.line("", "")
}

var colours = map[Status]string{Pass: "32", Warn: "33", Fail: "1;31", Unknown: "35"}

func (t *textWriter) paint(status Status, text string) string {
	if !t.Colour || colours[status] == "" {
		return text
	}
	return "\x1b[" + colours[status] + "m" + text + "\x1b[0m"
}

func (t *textWriter) label(status Status) string {
	var word string
	switch status {
	case Pass:
		word = words.Sprintf("ok")
	case Warn:
		word = words.Sprintf("warn")
	case Fail:
		word = words.Sprintf("FAIL")
	case Unknown:
		word = words.Sprintf("??")
	default:
		word = words.Sprintf("skip")
	}
	return "  " + t.paint(status, words.Pad(word, len("FAIL"))) + "  "
}

func (t *textWriter) row(status Status, id ID, text string) {
	head := t.label(status) + words.Pad(string(id), t.idWidth) + "  "
	for _, line := range wrap(text, t.Width-len(t.indent())) {
		t.line(head, line)
		head = t.indent()
	}
}

// wrapped is a row whose text starts in the second column.
func (t *textWriter) wrapped(head, text string) {
	for _, line := range wrap(text, t.Width-labelWidth) {
		t.line(head, line)
		head = strings.Repeat(" ", labelWidth)
	}
}

// detail is a line under a row's text.
func (t *textWriter) detail(text string) { t.line(t.indent(), text) }

func (t *textWriter) indent() string { return strings.Repeat(" ", labelWidth+t.idWidth+2) }

// wrap breaks text after a space or a Chinese character, and never inside a path or before a closing mark.
func wrap(text string, width int) []string {
	const narrowest = 30
	if width < narrowest {
		return []string{text}
	}
	var lines []string
	var line string
	for _, piece := range unbreakable.FindAllString(text, -1) {
		if line != "" && words.Width(strings.TrimRight(line+piece, " ")) > width {
			lines = append(lines, strings.TrimRight(line, " "))
			line = ""
		}
		line += piece
	}
	return append(lines, line)
}

// unbreakable is a Chinese character, or else a word, with the marks around it and the spaces after it.
var unbreakable = regexp.MustCompile(`[（“]*(?:\p{Han}|[^ ，。；：、！？）”（]+)?[，。；：、！？）”]* *`)
