// Package fstab reads and edits /etc/fstab as libmount reads it. It touches no file.
package fstab

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

// Path is where a node keeps the table.
const Path = "/etc/fstab"

// Entry is one line. It goes into facts files, so it keeps no options and no network source: both can hold a password.
type Entry struct {
	Line   int    `json:"line"`
	Target string `json:"target,omitempty"`
	// Image is the source, when that is an ISO file.
	Image string `json:"image,omitempty"`
	// Required says that the node does not finish booting without this mount.
	Required bool `json:"required,omitempty"`
	// Broken marks a line about an ISO file that mount cannot read, most often for a bare space in a name.
	Broken bool `json:"broken,omitempty"`
}

// Parse returns the mounts of the table, and the flaw of a file that mount does not read as it was meant.
func Parse(data []byte) ([]Entry, textfile.Flaw) {
	lines, flaw := textfile.Lines(data)
	var entries []Entry
	for i, line := range lines {
		fields := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
		switch {
		case len(fields) == 0 || strings.HasPrefix(fields[0], "#"):
		case wellFormed(fields):
			entries = append(entries, newEntry(i+1, fields))
		case slices.ContainsFunc(fields, func(field string) bool { return field == "iso9660" || hasISOName(field) }):
			entries = append(entries, Entry{Line: i + 1, Broken: true})
		}
	}
	return entries, flaw
}

// wellFormed wants a source, an absolute target and a type, and numbers in the fifth and sixth fields if they are there.
func wellFormed(fields []string) bool {
	for _, field := range fields[min(4, len(fields)):min(6, len(fields))] {
		if _, err := strconv.Atoi(field); err != nil {
			return false
		}
	}
	return len(fields) >= 3 && strings.HasPrefix(fields[1], "/")
}

func newEntry(line int, fields []string) Entry {
	var options []string
	if len(fields) > 3 {
		options = strings.Split(fields[3], ",")
	}
	entry := Entry{
		Line:     line,
		Target:   path.Clean(unescape(fields[1])),
		Required: !slices.Contains(options, "nofail") && !slices.Contains(options, "noauto"),
	}
	source := unescape(fields[0])
	isFile := strings.HasPrefix(source, "/") && !strings.HasPrefix(source, "//") && !strings.HasPrefix(source, "/dev/")
	if isFile && (strings.Contains(fields[2], "iso9660") || hasISOName(source)) {
		entry.Image = source
	}
	return entry
}

func hasISOName(name string) bool { return strings.EqualFold(path.Ext(name), ".iso") }

// Add returns the table with a line that mounts the image at boot, and lets the node boot without it.
func Add(data []byte, image, target string) []byte {
	return textfile.Append(data, escape(image)+" "+escape(target)+" iso9660 ro,loop,nosuid,nodev,nofail 0 0")
}

// Disable returns the table with the lines of these entries made into comments.
func Disable(data []byte, entries []Entry) []byte {
	lines, _ := textfile.Lines(data)
	edits := map[int][]string{}
	for _, entry := range entries {
		edits[entry.Line] = []string{"# " + lines[entry.Line-1]}
	}
	return textfile.Replace(data, edits)
}

// escape spells in octal whatever could end a field or a line, or would not show.
func escape(name string) string {
	var out strings.Builder
	for _, character := range strings.Split(name, "") {
		if character != " " && character != `\` && words.Printable(character) == character {
			out.WriteString(character)
			continue
		}
		for _, c := range []byte(character) {
			fmt.Fprintf(&out, `\%03o`, c)
		}
	}
	return out.String()
}

func unescape(field string) string {
	parts := strings.Split(field, `\`)
	for i, part := range parts[1:] {
		c, err := strconv.ParseUint(part[:min(3, len(part))], 8, 8)
		if err == nil && len(part) >= 3 {
			parts[i+1] = string([]byte{byte(c)}) + part[3:]
		} else {
			parts[i+1] = `\` + part
		}
	}
	return strings.Join(parts, "")
}
