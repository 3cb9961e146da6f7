// Package words holds the phrasing that messages share, and keeps outside text from acting as anything but text.
package words

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/rivo/uniseg"
)

// List is "a, b and c". Past most items it ends in "and 5 more".
func List(items []string, most int) string {
	if len(items) > most {
		return Sprintf("%s and %d more", Commas(items[:most]), len(items)-most)
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return Sprintf("%s and %s", Commas(items[:len(items)-1]), items[len(items)-1])
}

// Commas is "a, b, c".
func Commas(items []string) string { return strings.Join(items, Sprintf(", ")) }

// Cause drops the operation and path from a file error, for a message that already names them.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

// Size spells a byte count for people.
func Size(bytes int64) string {
	value := float64(bytes)
	unit := Sprintf("bytes")
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if value < 1024 {
			break
		}
		value /= 1024
		unit = larger
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + " " + unit
}

// Clip cuts text that is longer than most bytes, between characters, and marks the cut.
func Clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}

// Width is how many columns of a terminal the text takes.
func Width(text string) int { return uniseg.StringWidth(text) }

// Pad adds spaces up to a width in columns.
func Pad(text string, width int) string {
	return text + strings.Repeat(" ", max(width-Width(text), 0))
}
