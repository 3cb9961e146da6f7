// Package yumconf reads the settings of yum and dnf as they do.
package yumconf

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deps"
)

// File is an INI file. All that can be read of it is there, even when it has a flaw.
type File struct {
	Sections []*Section
	// Flaw is the first thing at which the manager gives up on the file. FlawLine is 0 when that is its whole form.
	Flaw     textfile.Flaw
	FlawLine int
	// Includes is the first line at which yum reads in another file, or 0.
	Includes int
}

// Section has the options under one name, which may head several parts of the file.
type Section struct {
	Name string
	Line int
	// Options has the last of each repeated key.
	Options map[string]*Option
}

// Option is a value and the lines that it spans.
type Option struct {
	// File is set where the option was read as a part of a Conf.
	File string
	textfile.Span
	parts []string
}

// Parse reads an INI file as libdnf's IniParser does, or as yum 3's iniparse does, which also takes
// "key: value", keys in any case, and a continuation after a comment or an empty line.
func Parse(manager deps.Manager, data []byte) File {
	lines, flaw := textfile.Lines(data)
	p := parser{yum: manager == deps.Yum, named: map[string]*Section{}}
	if flaw != textfile.FlawBOM || p.yum {
		p.Flaw = flaw
	}
	for i, line := range lines {
		p.read(line, i+1)
	}
	return p.File
}

type parser struct {
	File
	yum     bool
	named   map[string]*Section
	section *Section
	// open is the option that an indented line would continue.
	open *Option
}

func (p *parser) read(line string, number int) {
	text := strings.TrimSpace(line)
	switch {
	case text == "" || isComment(line):
		if !p.yum {
			p.open = nil
		}
	case text[0] == '[' && strings.IndexByte(text, ']') > 1:
		p.readHeading(text, number)
	default:
		p.readOption(line, number)
		if !p.yum && !utf8.ValidString(line) {
			p.flawed(textfile.FlawEncoding, number)
		}
	}
}

func (p *parser) readHeading(text string, number int) {
	name, rest, _ := strings.Cut(text[1:], "]")
	rest = strings.TrimSpace(rest)
	// A name with brackets of its own spoils only that section.
	hasJunk := rest != "" && !isComment(rest) && !strings.Contains(name, "[")
	if hasJunk && !p.yum {
		p.flawed(textfile.FlawSyntax, number)
	}
	if p.named[name] == nil {
		p.named[name] = &Section{Name: name, Line: number, Options: map[string]*Option{}}
		p.Sections = append(p.Sections, p.named[name])
	}
	p.section = p.named[name]
	p.open = nil
}

func (p *parser) readOption(line string, number int) {
	separator := strings.IndexByte(line, '=')
	if p.yum {
		separator = strings.IndexAny(line, "=:")
	}
	if p.yum && isInclude(line) {
		p.Includes = cmp.Or(p.Includes, number)
	}
	indented := line[0] == ' ' || line[0] == '\t'
	switch {
	case p.yum && p.section == nil && isInclude(line):
	case indented && p.open != nil:
		p.open.parts = append(p.open.parts, strings.TrimSpace(line))
		p.open.Last = number
	case indented, p.section == nil, separator < 1:
		p.flawed(textfile.FlawSyntax, number)
	default:
		key := strings.TrimSpace(line[:separator])
		value := line[separator+1:]
		if p.yum {
			key = strings.ToLower(key)
			value = withoutComment(value)
		}
		p.open = &Option{Span: textfile.Span{First: number, Last: number}, parts: []string{value}}
		p.section.Options[key] = p.open
	}
}

func (p *parser) flawed(flaw textfile.Flaw, line int) {
	if p.Flaw == "" {
		p.Flaw = flaw
		p.FlawLine = line
	}
}

// withoutComment follows iniparse, for which the first semicolon of a value starts a comment if a space stands before it.
func withoutComment(value string) string {
	before, _, found := strings.Cut(value, ";")
	if found && strings.TrimRight(before, " \t") != before {
		return before
	}
	return value
}

func isInclude(line string) bool {
	key, _, assigns := strings.Cut(line, "=")
	return assigns && strings.TrimSpace(key) == "include"
}

func isComment(line string) bool { return line[0] == '#' || line[0] == ';' }

// Section returns the section of that name, or an empty one.
func (f File) Section(name string) *Section {
	for _, section := range f.Sections {
		if section.Name == name {
			return section
		}
	}
	return &Section{Name: name}
}

// Get returns a value without the quotes around it, or nothing.
func (s *Section) Get(key string) string {
	option := s.Options[key]
	if option == nil {
		return ""
	}
	value := strings.TrimSpace(strings.Join(option.parts, "\n"))
	for _, quote := range []string{`"`, `'`} {
		if len(value) > 1 && strings.HasPrefix(value, quote) && strings.HasSuffix(value, quote) {
			return value[1 : len(value)-1]
		}
	}
	return value
}

// Bool falls back for a value that is no boolean, such as "0 # off": yum warns and does the same.
func (s *Section) Bool(key string, fallback bool) bool {
	switch strings.ToLower(s.Get(key)) {
	case "0", "no", "false", "off":
		return false
	case "1", "yes", "true", "on":
		return true
	}
	return fallback
}

// List returns the items of a value, which spaces or commas separate, with the variables expanded.
func (s *Section) List(key string, vars Vars) []string {
	isSeparator := func(c rune) bool { return c == ',' || unicode.IsSpace(c) }
	var items []string
	for item := range strings.FieldsFuncSeq(vars.Expand(s.Get(key)), isSeparator) {
		items = append(items, item)
	}
	return items
}
