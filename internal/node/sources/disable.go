package sources

import (
	"strings"
	"unicode"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/rpm/yumconf"
)

// DisableOnline returns the data from which the file was parsed, with its online entries turned off.
// It changes an "enabled" value or adds text, and keeps every other byte. The file must be editable.
// An entry that an override enables is left alone, since no edit of this file can turn it off.
func (f File) DisableOnline(data []byte) []byte {
	online := map[int]Entry{}
	for _, entry := range f.Entries {
		if f.Online(entry) && entry.EnabledIn == "" {
			online[entry.Line] = entry
		}
	}
	lines, _ := textfile.Lines(data)
	e := editor{lines: lines, edits: map[int][]string{}}
	switch {
	case f.Manager != deps.Apt:
		for _, section := range yumconf.Parse(f.Manager, data).Sections {
			if _, found := online[section.Line]; found {
				e.disableSection(section)
			}
		}
	case isDeb822(f.Path):
		for _, stanza := range stanzas(lines) {
			if entry, found := online[stanza.line]; found {
				e.disableStanza(stanza, entry)
			}
		}
	default:
		for number := range online {
			e.commentOut(textfile.Span{First: number, Last: number})
		}
	}
	return textfile.Replace(data, e.edits)
}

// editor collects the edits to a file, for textfile.Replace.
type editor struct {
	lines []string
	edits map[int][]string
}

func (e editor) disableSection(section *yumconf.Section) {
	if enabled := section.Options["enabled"]; enabled != nil {
		e.overwrite(enabled.Span, "0")
		return
	}
	last := section.Line
	for _, option := range section.Options {
		last = max(last, option.Last)
	}
	e.edits[last] = []string{e.lines[last-1], "enabled=0"}
}

// disableStanza takes out only the public addresses, where the stanza has others too.
func (e editor) disableStanza(s stanza, entry Entry) {
	var kept []string
	for i, address := range s.words("uris") {
		if !entry.Locations[i].Public() {
			kept = append(kept, address)
		}
	}
	enabled, saysEnabled := s.Fields["enabled"]
	switch {
	case len(kept) > 0:
		uris := s.Fields["uris"]
		e.commentOut(uris.Span)
		e.edits[uris.Last] = append(e.edits[uris.Last], "URIs: "+strings.Join(kept, " "))
	case saysEnabled:
		e.overwrite(enabled.Span, "no")
	default:
		e.edits[s.line] = []string{"Enabled: no", e.lines[s.line-1]}
	}
}

// overwrite gives a setting a new value on its first line, and makes comments of its other lines.
func (e editor) overwrite(setting textfile.Span, value string) {
	line := e.lines[setting.First-1]
	old := strings.TrimSpace(line[strings.IndexAny(line, "=:")+1:])
	end := len(strings.TrimRightFunc(line, unicode.IsSpace))
	e.edits[setting.First] = []string{line[:end-len(old)] + value + line[end:]}
	e.commentOut(textfile.Span{First: setting.First + 1, Last: setting.Last})
}

func (e editor) commentOut(span textfile.Span) {
	for number := span.First; number <= span.Last; number++ {
		e.edits[number] = []string{"# " + e.lines[number-1]}
	}
}
