package sources

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deps"
)

// maxExpansion bounds what variables may add to one value, so that a small file cannot fill the memory.
const maxExpansion = 4096

// Configure takes the defaults from the main section of yum.conf or dnf.conf.
// It returns the folders that reposdir names, which may be none, and its line. That is 0 for the usual folders.
func (r *Reader) Configure(data []byte) (dirs []string, line int) {
	lines, _ := textfile.Lines(data)
	for _, section := range sections(r.Manager, lines, func(textfile.Flaw, int) {}) {
		if section.name == "main" {
			r.Optional = yumBool(section.get("skip_if_unavailable"), false)
			if reposdir := section.fields["reposdir"]; reposdir != nil {
				return r.list(section, "reposdir"), reposdir.first
			}
		}
	}
	return nil, 0
}

func (r Reader) parseRepo(file *File, lines []string) {
	for _, section := range sections(r.Manager, lines, file.flawed) {
		id := r.expand(section.name)
		// A section with a bad name is passed over, and the rest of the file is still read.
		if id == "main" || !onlyOf(id, "-_.:$") || !yumBool(section.get("enabled"), true) {
			continue
		}
		entry := Entry{Line: section.line, ID: id, Optional: yumBool(section.get("skip_if_unavailable"), r.Optional)}
		entry.Unverified = !yumBool(section.get("gpgcheck"), true)
		for _, key := range []string{"baseurl", "mirrorlist", "metalink"} {
			for _, address := range r.list(section, key) {
				if location, valid := Locate(address); valid {
					location.List = key != "baseurl"
					entry.Locations = append(entry.Locations, location)
				}
			}
		}
		file.Entries = append(file.Entries, entry)
	}
}

// sections reads an INI file as libdnf does, or as yum 3's iniparse does, which also takes "key: value",
// keys in any case, and a continuation after a comment or an empty line.
func sections(manager deps.Manager, lines []string, flawed func(textfile.Flaw, int)) []*block {
	var all []*block
	var section *block
	var open *field
	named, separators := map[string]*block{}, "="
	if manager == deps.Yum {
		separators = "=:"
	}
	for i, line := range lines {
		text := strings.TrimSpace(line)
		end, split := strings.IndexByte(text, ']'), strings.IndexAny(line, separators)
		switch {
		case text == "" || line[0] == '#' || line[0] == ';':
			if manager == deps.Dnf {
				open = nil
			}
			continue
		case text[0] == '[' && end > 1:
			if manager == deps.Dnf && textAfterSection(text, end) {
				flawed(textfile.FlawSyntax, i+1)
			}
			if section, open = named[text[1:end]], nil; section == nil {
				section = newBlock(i+1, text[1:end])
				all, named[section.name] = append(all, section), section
			}
			continue
		case isIndented(line) && open != nil:
			open.extend(text, i+1)
		case isIndented(line) || section == nil || split < 1:
			flawed(textfile.FlawSyntax, i+1)
		case manager == deps.Yum:
			open = section.set(strings.ToLower(strings.TrimSpace(line[:split])), line[split+1:], i+1)
		default:
			open = section.set(strings.TrimSpace(line[:split]), line[split+1:], i+1)
		}
		if manager == deps.Dnf && !utf8.ValidString(line) {
			flawed(textfile.FlawEncoding, i+1)
		}
	}
	return all
}

// textAfterSection lets a comment pass, and a name with brackets of its own, which only spoils that section.
func textAfterSection(line string, end int) bool {
	rest := strings.TrimSpace(line[end+1:])
	return rest != "" && rest[0] != '#' && rest[0] != ';' && !strings.Contains(line[1:end], "[")
}

func disableSections(manager deps.Manager, lines []string, online map[int]Entry, edits map[int][]string) {
	for _, section := range sections(manager, lines, func(textfile.Flaw, int) {}) {
		if _, found := online[section.line]; !found {
			continue
		}
		if enabled := section.fields["enabled"]; enabled != nil {
			enabled.overwrite(lines, "0", edits)
			continue
		}
		last := section.line
		for _, field := range section.fields {
			last = max(last, field.last)
		}
		edits[last] = []string{lines[last-1], "enabled=0"}
	}
}

// list returns the items of a value, which spaces or commas separate.
func (r Reader) list(section *block, key string) []string {
	return strings.FieldsFunc(r.expand(unquote(section.get(key))), func(c rune) bool { return c == ',' || unicode.IsSpace(c) })
}

// expand replaces $name and ${name}. A variable that is not set stays as it is written, as it does for yum.
func (r Reader) expand(text string) string {
	parts := strings.Split(text, "$")
	budget := maxExpansion
	for i, part := range parts[1:] {
		name, rest := cutName(part)
		if value, set := r.Vars[name]; set && len(value) <= budget {
			parts[i+1], budget = value+rest, budget-len(value)
		} else {
			parts[i+1] = "$" + part
		}
	}
	return strings.Join(parts, "")
}

func cutName(text string) (name, rest string) {
	if name, rest, closed := strings.Cut(text, "}"); closed && strings.HasPrefix(name, "{") {
		return name[1:], rest
	}
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return isAlphanumeric(r) || r == '_' })
	return text[:len(text)-len(rest)], rest
}

// yumBool falls back for a value that is no boolean, such as "0 # off": yum warns and does the same.
func yumBool(value string, fallback bool) bool {
	value = strings.ToLower(unquote(value))
	if fallback {
		return !slices.Contains([]string{"0", "no", "false", "off"}, value)
	}
	return slices.Contains([]string{"1", "yes", "true", "on"}, value)
}

func unquote(value string) string {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return value[1:last]
	}
	return value
}
