// Package deb822 reads the stanzas of fields in which apt and dpkg keep nearly everything:
// indexes, the status file, control files, preferences and .sources files.
package deb822

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

// MaxStanzaSize bounds one stanza of a stream. The largest in Debian is under 100 KiB, and a Release file 1 MiB.
const MaxStanzaSize = 8 << 20

// Stanza is the text up to an empty line. A line of spaces does not end it: for apt, that continues the field above.
type Stanza struct {
	Text []byte
	// LinesAbove is the number of lines in the file before it.
	LinesAbove int
}

// Read calls visit with each stanza of a stream. Its text is valid only during the call.
func Read(r io.Reader, visit func(Stanza) error) error {
	var cutter cutter
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 256<<10), MaxStanzaSize)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		used := cutter.cut(data, atEOF)
		return used, cutter.stanza.Text, nil
	})
	for scanner.Scan() {
		if err := visit(cutter.stanza); err != nil {
			// A stream that broke off gives a last, cut stanza: the break is the cause.
			if cause := scanner.Err(); cause != nil {
				return cause
			}
			return err
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return words.Errorf("%w: an entry is longer than %s", textfile.ErrTooLarge, words.Size(MaxStanzaSize))
	}
	return scanner.Err()
}

// Stanzas yields the stanzas of a text that is at hand whole.
func Stanzas(text []byte) iter.Seq[Stanza] {
	return func(yield func(Stanza) bool) {
		var cutter cutter
		for rest := text; ; {
			rest = rest[cutter.cut(rest, true):]
			if cutter.stanza.Text == nil || !yield(cutter.stanza) {
				return
			}
		}
	}
}

// cutter takes one stanza after another from a file, and counts the lines.
type cutter struct {
	stanza    Stanza
	linesUsed int
}

// cut finds the stanza at the start of data, and returns how many bytes it used up.
// The stanza has no text if data holds no whole one.
func (c *cutter) cut(data []byte, atEOF bool) (used int) {
	rest := data
	if c.linesUsed == 0 {
		rest = bytes.TrimPrefix(rest, []byte("\ufeff"))
	}
	rest = bytes.TrimLeft(rest, "\r\n")
	start := len(data) - len(rest)
	c.linesUsed += bytes.Count(data[:start], []byte("\n"))
	c.stanza = Stanza{LinesAbove: c.linesUsed}

	length, lines, closed := measure(rest)
	if !closed && (!atEOF || len(rest) == 0) {
		return start
	}
	c.stanza.Text = rest[:length]
	c.linesUsed += lines
	return start + length
}

// measure returns the length and the lines of the text before its first empty line, and whether there is one.
func measure(text []byte) (length, lines int, closed bool) {
	for {
		size := bytes.IndexByte(text[length:], '\n')
		switch {
		case size < 0:
			return len(text), lines, false
		case size == 0, size == 1 && text[length] == '\r':
			return length, lines, true
		}
		length += size + 1
		lines++
	}
}
