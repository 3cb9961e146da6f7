package rig

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// Forms returns a text, whose comments start with "#", in the forms in which people save it.
func Forms(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+crlf)))
	return map[string]string{
		"plain":            text,
		"crlf":             crlf,
		"cr":               strings.ReplaceAll(text, "\n", "\r"),
		"bom":              "\ufeff" + text,
		"utf-16":           string(wide),
		"trailing spaces":  strings.ReplaceAll(strings.ReplaceAll(text, "\n", "  \n"), "\n  \n", "\n\n"),
		"no final newline": strings.TrimSuffix(text, "\n"),
		"gbk comment":      text + "# \xb1\xbe\xb5\xd8\xd4\xb4\n",
	}
}
