package sources

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deb/aptconf"
	"github.com/gapready/gapready/internal/deb/deb822"
)

func (r Reader) parseList(file *File, lines []string) {
	for i, line := range lines {
		words, options := listEntry(line)
		if len(words) == 0 {
			continue
		}
		if len(words) < 3 {
			file.flawed(textfile.FlawSyntax, i+1)
			continue
		}
		// apt decodes each word as it splits the line, and the address once more when it opens a file.
		for j, word := range words {
			words[j] = unescape(word)
		}
		entry := r.aptEntry(i+1, words[2:3], words[3:], func(key string) string { return options[key] })
		entry.OtherArch = r.leavesOut(options["arch"], options["arch+"], options["arch-"])
		file.addApt(entry, words[:1], r.expandArch(words[1:2]))
	}
}

// listEntry returns the words of a line, and apart from them the options in square brackets.
func listEntry(line string) (words []string, options map[string]string) {
	words = listWords(line)
	options = map[string]string{}
	if len(words) < 2 || !strings.HasPrefix(words[1], "[") {
		return words, options
	}
	for option := range strings.FieldsSeq(strings.Trim(words[1], "[]")) {
		key, value, _ := strings.Cut(option, "=")
		options[key] = strings.Trim(value, `"`)
	}
	return slices.Delete(words, 1, 2), options
}

func (r Reader) aptEntry(line int, suites, components []string, option func(key string) string) Entry {
	return Entry{
		Line:       line,
		Suites:     r.expandArch(suites),
		Unverified: aptconf.Bool(option("trusted"), false),
		AptOptions: AptOptions{
			Components:      components,
			Insecure:        aptconf.Bool(option("allow-insecure"), false),
			SignedBy:        items(option("signed-by")),
			CheckValidUntil: option("check-valid-until"),
		},
	}
}

func items(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// expandArch replaces $(ARCH), which apt knows in an address and in a suite.
func (r Reader) expandArch(texts []string) []string {
	if r.Arch == "" {
		return texts
	}
	expanded := make([]string, len(texts))
	for i, text := range texts {
		expanded[i] = strings.ReplaceAll(text, "$(ARCH)", r.Arch)
	}
	return expanded
}

// leavesOut says whether the architectures that an entry sets, adds and removes lack the node's.
func (r Reader) leavesOut(set, added, removed string) bool {
	switch {
	case r.Arch == "":
		return false
	case slices.Contains(items(removed), r.Arch):
		return true
	}
	return set != "" && !slices.Contains(items(set+","+added), r.Arch)
}

// listWords splits a line up to its comment. Quotes and square brackets hold a word together.
func listWords(line string) []string {
	var words []string
	var word []byte
	var closer byte
	for _, c := range []byte(line + " ") {
		switch {
		case c == '"' && closer == 0:
			closer = '"'
			continue
		case c == '"' && closer == '"':
			closer = 0
			continue
		case c == '[' && closer == 0:
			closer = ']'
		case c == ']' && closer == ']':
			closer = 0
		case closer == 0 && strings.IndexByte(" \t\r\v\f#", c) >= 0:
			if len(word) > 0 {
				words = append(words, string(word))
				word = nil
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

func (r Reader) parseDeb822(file *File, lines []string) {
	all := stanzas(lines)
	for _, s := range all {
		if s.badLine > 0 {
			file.flawed(textfile.FlawSyntax, s.badLine)
		}
	}
	for _, s := range all {
		_, hasTypes := s.Fields["types"]
		switch {
		case len(s.Fields) == 0:
		case !hasTypes:
			file.flawed(textfile.FlawSyntax, s.line)
		case aptconf.Bool(s.Get("enabled"), true) && len(s.words("types")) > 0:
			entry := r.aptEntry(s.line, s.words("suites"), s.words("components"), s.Get)
			entry.OtherArch = r.leavesOut(s.Get("architectures"), s.Get("architectures-add"), s.Get("architectures-remove"))
			file.addApt(entry, s.words("types"), r.expandArch(s.words("uris")))
		}
	}
}

// stanza is one source of a .sources file.
type stanza struct {
	deb822.Fields
	// line is that of its first field, and badLine the first that is no field. Each is 0 if there is none.
	line, badLine int
}

func (s stanza) words(name string) []string { return strings.Fields(s.Get(name)) }

func stanzas(lines []string) []stanza {
	var all []stanza
	for text := range deb822.Stanzas([]byte(strings.Join(lines, "\n"))) {
		fields, err := text.Fields()
		s := stanza{Fields: fields}
		if bad, found := errors.AsType[*deb822.SyntaxError](err); found {
			s.badLine = bad.Line
		}
		_ = text.EachField(func(field deb822.Field) { s.line = cmp.Or(s.line, field.First) }) // the same error again
		all = append(all, s)
	}
	return all
}

// addApt adds an entry, or records that apt calls it malformed.
func (f *File) addApt(entry Entry, types, addresses []string) {
	if !wellFormed(types, addresses, entry.Suites, entry.Components) {
		f.flawed(textfile.FlawSyntax, entry.Line)
		return
	}
	entry.SourceOnly = !slices.Contains(types, "deb")
	for _, address := range addresses {
		location, _ := Locate(address)
		entry.Locations = append(entry.Locations, location)
		for _, suite := range entry.Suites {
			entry.addAddress(Address{Location: location, URL: address, Suite: suite})
		}
	}
	// Only a local suite is looked up. Any other could be the tail of a password with a space in it.
	if !slices.ContainsFunc(entry.Locations, Location.Local) {
		entry.Suites = nil
	}
	f.Entries = append(f.Entries, entry)
}

func wellFormed(types, addresses, suites, components []string) bool {
	for _, kind := range types {
		if kind != "deb" && kind != "deb-src" {
			return false
		}
	}
	for _, suite := range suites {
		if Flat(suite) != (len(components) == 0) {
			return false
		}
	}
	for _, address := range addresses {
		if _, isURL := Locate(address); !isURL || path.IsAbs(address) {
			return false
		}
	}
	return len(addresses) > 0 && len(suites) > 0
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
