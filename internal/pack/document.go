package pack

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
)

// document is a file of the index.
type document struct {
	name string
	data []byte
}

// compressed is a text in gzip, and what an index says of the text itself.
type compressed struct {
	data      []byte
	plainSum  hash.Hash
	plainSize int
	buffer    bytes.Buffer
	zipper    *gzip.Writer
}

func newCompressed() *compressed {
	c := &compressed{plainSum: sha256.New()}
	c.zipper = gzip.NewWriter(&c.buffer)
	return c
}

func (c *compressed) add(text []byte) {
	c.plainSum.Write(text)
	c.plainSize += len(text)
	c.zipper.Write(text) //nolint:errcheck // a bytes.Buffer takes everything
}

func (c *compressed) finish() *compressed {
	c.zipper.Close()
	c.data = c.buffer.Bytes()
	return c
}

func compress(text []byte) *compressed {
	c := newCompressed()
	c.add(text)
	return c.finish()
}

const xmlDeclaration = `<?xml version="1.0" encoding="UTF-8"?>`

// xmlText is XML being written. Every string that is formatted into it is escaped.
type xmlText []byte

func (x *xmlText) add(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = escape(text)
		}
	}
	*x = fmt.Appendf(*x, format, args...)
}

func (x *xmlText) line(format string, args ...any) {
	x.add(format, args...)
	*x = append(*x, '\n')
}

// escape makes any bytes valid XML text. Old packages are in Latin-1, and XML cannot hold most control characters at all.
func escape(text string) string {
	if !strings.ContainsFunc(text, needsCare) {
		return text
	}
	runes := []rune(text)
	if !utf8.ValidString(text) {
		runes = runes[:0]
		for _, b := range []byte(text) {
			runes = append(runes, rune(b))
		}
	}
	var out strings.Builder
	for _, r := range runes {
		switch {
		case r == '&':
			out.WriteString("&amp;")
		case r == '<':
			out.WriteString("&lt;")
		case r == '>':
			out.WriteString("&gt;")
		case r == '"':
			out.WriteString("&quot;")
		case r == '\r':
			out.WriteString("&#13;")
		case allowedInXML(r):
			out.WriteRune(r)
		}
	}
	return out.String()
}

// needsCare is false for the ASCII characters that stand for themselves in XML.
func needsCare(r rune) bool {
	switch r {
	case '&', '<', '>', '"':
		return true
	}
	return r < ' ' || r > '~'
}

func allowedInXML(r rune) bool {
	switch r {
	case '\n', '\t':
		return true
	case 0xfffe, 0xffff:
		return false
	}
	return r >= ' '
}
