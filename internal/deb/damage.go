package deb

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb/deb822"
)

// StatusDamage returns the line of a status file at which dpkg's parsedb gives up, and why. It is stricter than
// apt, and than our own reading of the packages. The line is 0 if dpkg reads it all.
func StatusDamage(data []byte) (line int, cause string) {
	_, form := textfile.Decode(data[:min(len(data), 4096)])
	switch {
	case form.BOM:
		return 1, words.Sprintf("it starts with a byte order mark")
	case bytes.Contains(data, []byte("\r\n\r\n")):
		return 1, words.Sprintf("its lines end with CRLF")
	case len(data) > 0 && data[len(data)-1] != '\n':
		return bytes.Count(data, []byte("\n")) + 1, words.Sprintf("it is cut short in the middle of a line")
	}
	for stanza := range deb822.Stanzas(data) {
		if line, cause := entryDamage(stanza); line > 0 {
			return line, cause
		}
	}
	return 0, ""
}

func entryDamage(stanza deb822.Stanza) (line int, cause string) {
	var e entry
	var names [][]byte
	err := stanza.EachField(func(field deb822.Field) {
		repeated := slices.ContainsFunc(names, func(name []byte) bool { return bytes.EqualFold(name, field.Name) })
		if repeated && line == 0 {
			line = field.First
			cause = words.Sprintf("an entry has the field %.40q twice", field.Name)
		}
		names = append(names[:min(len(names), maxFields)], field.Name)
		e.set(field)
	})
	if bad, found := errors.AsType[*deb822.SyntaxError](err); found {
		return bad.Line, bad.Error()
	}
	if line > 0 {
		return line, cause
	}
	start := stanza.LinesAbove + 1
	if at := bytes.Index(stanza.Text, []byte("\n#")); at >= 0 || stanza.Text[0] == '#' {
		return start + bytes.Count(stanza.Text[:at+1], []byte("\n")), words.Sprintf("it has a comment")
	}
	status := strings.Fields(string(e.status))
	switch {
	case len(e.name) == 0:
		return start, words.Sprintf("an entry has no Package field")
	case len(status) == 0: // a package that dpkg has only heard of
	case len(status) != 3 || !slices.Contains(states, status[2]):
		return start, words.Sprintf("the entry of %.80q has no valid Status", e.name)
	case len(e.version) == 0 && status[2] != "not-installed" && status[2] != "half-installed":
		return start, words.Sprintf("the entry of %.80q has no Version", e.name)
	}
	return 0, ""
}

// maxFields bounds the search for a repeated field. An entry has about twenty.
const maxFields = 100

var states = []string{
	"not-installed", "config-files", "half-installed", "unpacked", "half-configured", "triggers-awaited", "triggers-pending", "installed",
}
