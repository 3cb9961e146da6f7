// Package textfile reads text files as people save them: with CRLF, a byte order mark or in UTF-16.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf16"

	"github.com/gapready/gapready/internal/base/words"
)

// MaxConfigSize bounds a release file, source list, fstab, manifest or inventory.
const MaxConfigSize = 8 << 20

// ErrTooLarge is the cause when a file is past its limit.
var ErrTooLarge = errors.New("too large")

// ErrSpecial is the cause when a pipe, socket or device stands where a file should.
var ErrSpecial = errors.New("not a regular file")

// Form is how a file was saved. The tool that owns the file may not read every form that we do.
type Form struct {
	BOM   bool `json:"bom,omitempty"`
	UTF16 bool `json:"utf16,omitempty"`
	CRLF  bool `json:"crlf,omitempty"`
}

// Decode returns the text with "\n" line ends and no byte order mark.
// Bytes that are not UTF-8, such as a comment in GBK, are kept as they are.
func Decode(data []byte) (string, Form) {
	var form Form
	text := string(data)
	if order := utf16Order(data); order != nil {
		form.UTF16 = true
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		text = string(utf16.Decode(units))
	}
	text, form.BOM = strings.CutPrefix(text, "\ufeff")
	if form.CRLF = strings.Contains(text, "\r"); form.CRLF {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	return text, form
}

// utf16Order tells UTF-16 by its mark, or else by the zero half of two leading ASCII characters.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return binary.BigEndian
	case len(data) < 4:
		return nil
	case data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return binary.LittleEndian
	case data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return binary.BigEndian
	}
	return nil
}

// ReadAll reads r to its end, and refuses more than limit bytes.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%w: the limit is %s", ErrTooLarge, words.Size(limit))
	}
	return data, nil
}

// ReadRaw returns the bytes of a file of at most limit bytes.
func ReadRaw(fsys fs.FS, name string, limit int64) ([]byte, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := ReadAll(file, limit)
	if errors.Is(err, ErrTooLarge) {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return data, err
}

// Read returns the decoded text of a configuration file.
func Read(fsys fs.FS, name string) (string, error) {
	data, err := ReadRaw(fsys, name, MaxConfigSize)
	text, _ := Decode(data)
	return text, err
}
