package rpm

import (
	"bytes"
	"errors"
	"html"
	"io"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

// MaxElementSize bounds one tag, or the text between two. The longest, a description, is some kilobytes.
const MaxElementSize = 4 << 20

const bufferSize = 128 << 10

const errCutShort = words.Error("it is cut short")

// tagReader walks the tags of yum's machine-written XML without copying them, in a bounded buffer.
// With it a whole index is read in the time that gosax, the quickest library, takes to find the tags.
type tagReader struct {
	source io.Reader
	buffer []byte
	unread []byte

	// text is what stood before the tag; name has a leading slash in an end tag. They last until the next tag.
	text, name, attributes []byte
}

func newTagReader(source io.Reader) *tagReader {
	return &tagReader{source: source, buffer: make([]byte, bufferSize)}
}

// next moves to the next tag. A document ends with a tag, so the end of the input is an error.
func (t *tagReader) next() error {
	for {
		if t.takeTag() {
			return nil
		}
		if err := t.fill(); err != nil {
			return err
		}
	}
}

// takeTag says whether the buffer holds a whole tag.
func (t *tagReader) takeTag() bool {
	start := bytes.IndexByte(t.unread, '<')
	if start < 0 {
		return false
	}
	length := tagLength(t.unread[start:])
	if length == 0 {
		return false
	}
	tag := t.unread[start+1 : start+length-1]
	t.text = t.unread[:start]
	t.unread = t.unread[start+length:]
	end := 0
	for end < len(tag) && tag[end] > ' ' {
		end++
	}
	t.name, t.attributes = tag[:end], tag[end:]
	return true
}

// tagLength measures the tag, comment or CDATA section at the start of data, or returns 0 if its end is not there.
func tagLength(data []byte) int {
	isDeclaration := len(data) > 2 && data[1] == '!'
	if isDeclaration && (data[2] == '-' || data[2] == '[') {
		closer := "-->"
		if data[2] == '[' {
			closer = "]]>"
		}
		if at := bytes.Index(data, []byte(closer)); at >= 0 {
			return at + len(closer)
		}
		return 0
	}
	end := bytes.IndexByte(data, '>')
	if end < 0 {
		return 0
	}
	// XML allows ">" inside a value. The usual endings show at once that this one is outside.
	endsAfterValue := end > 3 && string(data[end-2:end]) == `"/` && data[end-3] != '='
	if data[1] == '/' || endsAfterValue {
		return end + 1
	}
	var quote byte
	for i, c := range data {
		switch {
		case quote == 0 && c == '>':
			return i + 1
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c == quote:
			quote = 0
		}
	}
	return 0
}

func (t *tagReader) fill() error {
	if len(t.unread) == len(t.buffer) {
		if len(t.buffer) >= MaxElementSize {
			return words.Errorf("%w: an element is longer than %s", textfile.ErrTooLarge, words.Size(MaxElementSize))
		}
		t.buffer = make([]byte, 2*len(t.buffer))
	}
	kept := copy(t.buffer, t.unread)
	added := 0
	var err error
	for err == nil && kept+added < len(t.buffer) { // io.ReadFull would hide the source's own io.ErrUnexpectedEOF
		var n int
		n, err = t.source.Read(t.buffer[kept+added:])
		added += n
	}
	t.unread = t.buffer[:kept+added]
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case added == 0:
		return errCutShort
	}
	return nil
}

// finish reads to the end, where a compressed stream has its own checksum.
func (t *tagReader) finish() error {
	_, err := io.Copy(io.Discard, t.source)
	return err
}

// nextAttribute takes one attribute from the tag. After the last, the key is empty.
func (t *tagReader) nextAttribute() (key, value []byte) {
	rest := t.attributes
	start := 0
	for start < len(rest) && rest[start] <= ' ' {
		start++
	}
	end := start
	for end < len(rest) && rest[end] != '=' && rest[end] > ' ' {
		end++
	}
	open := end
	for open < len(rest) && rest[open] != '"' && rest[open] != '\'' {
		open++
	}
	if open == len(rest) {
		return nil, nil
	}
	length := bytes.IndexByte(rest[open+1:], rest[open])
	if length < 0 {
		return nil, nil
	}
	t.attributes = rest[open+length+2:]
	return rest[start:end], rest[open+1 : open+1+length]
}

// attribute finds one attribute, and uses up those before it.
func (t *tagReader) attribute(name string) string {
	for key, value := t.nextAttribute(); len(key) > 0; key, value = t.nextAttribute() {
		if string(key) == name {
			return string(unescape(value))
		}
	}
	return ""
}

func (t *tagReader) content() []byte { return unescape(bytes.TrimSpace(t.text)) }

func unescape(text []byte) []byte {
	if bytes.IndexByte(text, '&') < 0 {
		return text
	}
	return []byte(html.UnescapeString(string(text)))
}
