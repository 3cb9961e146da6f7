// Package textfile reads text files as people save them: with CRLF, a byte order mark or in UTF-16.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gapready/gapready/internal/base/words"
)

// MaxConfigSize bounds a release file, source list, fstab, manifest or inventory.
const MaxConfigSize = 8 << 20

// ErrTooLarge is the cause when a file is past its limit.
const ErrTooLarge = words.Error("too large")

// ErrSpecial is the cause when a pipe, socket or device stands where a file should.
const ErrSpecial = words.Error("not a regular file")

// Form is how a file was saved. The tool that owns the file may not read every form that we do.
type Form struct {
	BOM   bool `json:"bom,omitempty"`
	UTF16 bool `json:"utf16,omitempty"`
	CRLF  bool `json:"crlf,omitempty"`
}

// Decode returns the text with "\n" line ends and no byte order mark. UTF-16 is known by its mark alone.
// Bytes that are not UTF-8, such as a comment in GBK, are kept as they are.
func Decode(data []byte) (string, Form) {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data)) // it replaces what is invalid, and never fails
	form := Form{
		BOM:   isUTF16(data) || bytes.HasPrefix(data, []byte(mark)),
		UTF16: isUTF16(data),
		CRLF:  strings.Contains(text, "\r"),
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return strings.ReplaceAll(text, "\r", "\n"), form
}

func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}

// ReadAll reads r to its end, and refuses more than limit bytes.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, words.Errorf("%w: the limit is %s", ErrTooLarge, words.Size(limit))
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
