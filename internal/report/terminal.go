package report

import (
	"regexp"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// Terminal is what the text report may use of the screen. The zero value is plain text.
type Terminal struct {
	Colour bool
	// Width is where lines wrap, or 0 for never.
	Width int
}

// textWriter is the one way in which text reaches the screen. It lets no control character through.
type textWriter struct {
	Terminal
	strings.Builder
}

func (t *textWriter) line(text string) { t.WriteString(words.Printable(text) + "\n") }

var colours = map[Status]string{Pass: "32", Warn: "33", Fail: "1;31", Unknown: "35"}

func (t *textWriter) paint(status Status, text string) string {
	text = words.Printable(text)
	if !t.Colour || colours[status] == "" {
		return text
	}
	return "\x1b[" + colours[status] + "m" + text + "\x1b[0m"
}

// wrapped writes text after a head, and the lines that follow under the start of the text.
func (t *textWriter) wrapped(head, text string) { t.painted("", head, text) }

// painted is wrapped, in the colour of a status.
func (t *textWriter) painted(status Status, head, text string) {
	head = words.Printable(head)
	for _, line := range wrap(words.Printable(text), t.Width-words.Width(head)) {
		t.WriteString(head + t.paint(status, line) + "\n")
		head = strings.Repeat(" ", words.Width(head))
	}
}

// command writes a shell line, in pieces that a shell reads as one if it is too long.
func (t *textWriter) command(indent, command string) {
	command = words.Printable(command)
	if t.Width-len(indent) >= narrowest && len(indent)+words.Width(command) > t.Width {
		command = words.FoldCommand(command, t.Width-len(indent))
		// Only between words do the spaces of an indent change nothing.
		if !strings.Contains(command, `"`) {
			command = strings.ReplaceAll(command, " \\\n", " \\\n"+indent)
		}
	}
	t.WriteString(indent + command + "\n")
}

// narrowest is the width below which nothing is wrapped.
const narrowest = 30

// wrap breaks text after a space or a Chinese character, and never inside a path or before a closing mark.
func wrap(text string, width int) []string {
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
