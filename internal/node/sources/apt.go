package sources

import (
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deb/aptconf"
)

func parseList(file *File, lines []string) {
	for i, line := range lines {
		words := listWords(line)
		if len(words) == 0 {
			continue
		}
		options := map[string]string{}
		if len(words) > 1 && strings.HasPrefix(words[1], "[") {
			for option := range strings.FieldsSeq(strings.Trim(words[1], "[]")) {
				key, value, _ := strings.Cut(option, "=")
				options[key] = strings.Trim(value, `"`)
			}
			words = slices.Delete(words, 1, 2)
		}
		if len(words) < 3 {
			file.flawed(textfile.FlawSyntax, i+1)
			continue
		}
		// apt decodes each word as it splits the line, and the address once more when it opens a file.
		for j, word := range words {
			words[j] = unescape(word)
		}
		file.addApt(aptEntry(i+1, words[2:3], func(key string) string { return options[key] }), words[:1], words[1:2], words[3:])
	}
}

func aptEntry(line int, suites []string, option func(key string) string) Entry {
	return Entry{
		Line: line, Suites: suites, Unverified: aptconf.Bool(option("trusted"), false), Insecure: aptconf.Bool(option("allow-insecure"), false),
		SignedBy: strings.Fields(strings.ReplaceAll(option("signed-by"), ",", " ")),
	}
}

// listWords splits a line up to its comment. Quotes and square brackets hold a word together.
func listWords(line string) []string {
	var words []string
	var word []byte
	var closer byte
	for _, c := range []byte(line + " ") {
		switch {
		case c == '"' && closer != ']':
			closer ^= '"'
			continue
		case c == '[' && closer == 0:
			closer = ']'
		case c == ']' && closer == ']':
			closer = 0
		case closer == 0 && strings.IndexByte(" \t\r\v\f#", c) >= 0:
			if len(word) > 0 {
				words, word = append(words, string(word)), nil
			}
			if c == '#' {
				return words
			}
			continue
		}
		word = append(word, c)
	}
	if len(word) > 0 {
		return []string{string(word)} // never closed: too few words for an entry
	}
	return words
}

func parseDeb822(file *File, lines []string) {
	for _, stanza := range stanzas(lines, file.flawed) {
		words := func(key string) []string { return strings.Fields(stanza.get(key)) }
		switch {
		case stanza.fields["types"] == nil:
			file.flawed(textfile.FlawSyntax, stanza.line)
		case aptconf.Bool(stanza.get("enabled"), true) && len(words("types")) > 0:
			file.addApt(aptEntry(stanza.line, words("suites"), stanza.get), words("types"), words("uris"), words("components"))
		}
	}
}

// stanzas ends a stanza only at an empty line. For apt, a line of spaces continues the field above it.
func stanzas(lines []string, flawed func(textfile.Flaw, int)) []*block {
	var all []*block
	var open *field
	for i, line := range lines {
		key, value, isField := strings.Cut(line, ":")
		switch {
		case line == "":
			open = nil
		case line[0] == '#':
		case isIndented(line) && open != nil:
			open.extend(line, i+1)
		case strings.TrimSpace(line) == "":
		case isIndented(line) || !isField:
			flawed(textfile.FlawSyntax, i+1)
		default:
			if open == nil {
				all = append(all, newBlock(i+1, ""))
			}
			open = all[len(all)-1].set(strings.ToLower(strings.TrimSpace(key)), value, i+1)
		}
	}
	return all
}

// addApt adds an entry, or records that apt calls it malformed.
func (f *File) addApt(entry Entry, types, addresses, components []string) {
	entry.SourceOnly = !slices.Contains(types, "deb")
	valid := len(addresses) > 0 && len(entry.Suites) > 0
	for _, kind := range types {
		valid = valid && (kind == "deb" || kind == "deb-src")
	}
	for _, suite := range entry.Suites {
		valid = valid && Flat(suite) == (len(components) == 0)
	}
	for _, address := range addresses {
		location, known := Locate(address)
		valid = valid && known && !strings.HasPrefix(address, "/")
		entry.Locations = append(entry.Locations, location)
	}
	if !valid {
		f.flawed(textfile.FlawSyntax, entry.Line)
		return
	}
	// Only a local suite is looked up. Any other could be the tail of a password with a space in it.
	if !slices.ContainsFunc(entry.Locations, Location.Local) {
		entry.Suites = nil
	}
	f.Entries = append(f.Entries, entry)
}

// Flat says that an apt suite names a folder with a Packages file, not one under dists.
func Flat(suite string) bool { return strings.HasSuffix(suite, "/") }

// ReleaseDir returns the folder of a suite's Release file.
func ReleaseDir(dir, suite string) string {
	if Flat(suite) {
		return path.Join(dir, suite)
	}
	return path.Join(dir, "dists", suite)
}

func disableStanzas(lines []string, online map[int]Entry, edits map[int][]string) {
	for _, stanza := range stanzas(lines, func(textfile.Flaw, int) {}) {
		entry, found := online[stanza.line]
		if !found {
			continue
		}
		var kept []string
		for i, address := range strings.Fields(stanza.get("uris")) {
			if !entry.Locations[i].Public() {
				kept = append(kept, address)
			}
		}
		switch uris, enabled := stanza.fields["uris"], stanza.fields["enabled"]; {
		case len(kept) > 0:
			commentOut(lines, uris.first, uris.last, edits)
			edits[uris.last] = append(edits[uris.last], "URIs: "+strings.Join(kept, " "))
		case enabled != nil:
			enabled.overwrite(lines, "no", edits)
		default:
			edits[stanza.line] = []string{"Enabled: no", lines[stanza.line-1]}
		}
	}
}
