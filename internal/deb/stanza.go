// Package deb reads apt's metadata and dpkg's list of installed packages.
package deb

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

// MaxStanzaSize bounds one entry of an index. The largest in Debian is under 100 KiB, and a Release file 1 MiB.
const MaxStanzaSize = 8 << 20

// eachStanza calls visit with the text of each paragraph, which is valid only during the call.
func eachStanza(r io.Reader, visit func(stanza []byte) error) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 256<<10), MaxStanzaSize)
	scanner.Split(splitStanzas)
	for first := true; scanner.Scan(); first = false {
		stanza := scanner.Bytes()
		if first {
			stanza = bytes.TrimPrefix(stanza, []byte("\ufeff"))
		}
		if err := visit(stanza); err != nil {
			// A stream that broke off gives a last, cut stanza: the break is the cause.
			if cause := scanner.Err(); cause != nil {
				return cause
			}
			return err
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%w: an entry is longer than %s", textfile.ErrTooLarge, words.Size(MaxStanzaSize))
	}
	return scanner.Err()
}

func splitStanzas(data []byte, atEOF bool) (advance int, stanza []byte, err error) {
	start := len(data) - len(bytes.TrimLeft(data, "\r\n"))
	for end := start; ; {
		length := bytes.IndexByte(data[end:], '\n')
		if length < 0 {
			break
		}
		if length == 0 || length == 1 && data[end] == '\r' {
			return end, data[start:end], nil
		}
		end += length + 1
	}
	if atEOF && start < len(data) {
		return len(data), data[start:], nil
	}
	return start, nil, nil
}

// eachField calls visit with each field of a stanza. A folded value keeps its line breaks.
func eachField(stanza []byte, visit func(key, value []byte)) error {
	for len(stanza) > 0 {
		end := lineEnd(stanza, 0)
		colon := bytes.IndexByte(stanza[:end], ':')
		if colon < 0 && stanza[0] != '#' && len(bytes.TrimSpace(stanza[:end])) > 0 {
			return fmt.Errorf("%.40q is not a field", bytes.TrimSpace(stanza[:end]))
		}
		for end < len(stanza) && (stanza[end] == ' ' || stanza[end] == '\t') {
			end = lineEnd(stanza, end)
		}
		if colon >= 0 {
			visit(stanza[:colon], bytes.TrimSpace(stanza[colon+1:end]))
		}
		stanza = stanza[end:]
	}
	return nil
}

func lineEnd(text []byte, from int) int {
	if length := bytes.IndexByte(text[from:], '\n'); length >= 0 {
		return from + length + 1
	}
	return len(text)
}
