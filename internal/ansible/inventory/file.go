package inventory

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// File is one inventory file.
type File struct {
	// Path is absolute.
	Path string
	// Text is plain UTF-8. It is empty for a Program, which Ansible runs to get the inventory.
	Text    string
	Program bool
	// Flaw is a sentence on why Ansible cannot read the file as it was saved, if it cannot.
	Flaw   string
	effect facts.Effect
}

// Notes warns of the file's flaw, if it has one.
func (f File) Notes() []facts.Note {
	if f.Flaw == "" {
		return nil
	}
	return []facts.Note{{File: f.Path, Effect: f.effect, Text: words.Sprintf("%s gapready read a converted copy, but the installer will not convert the file. Save it as plain UTF-8.", f.Flaw)}}
}

// IsHostList reports whether a name that is no file stands for hosts, as in "node1,node2".
func IsHostList(name string) bool { return strings.Contains(name, ",") }

// Read takes an absolute path.
func Read(path string) (File, error) {
	data, err := textfile.ReadRaw(rootfs.Live, path, textfile.MaxConfigSize)
	looksLikeProgram := errors.Is(err, textfile.ErrTooLarge) || bytes.HasPrefix(data, []byte("#!")) || bytes.HasPrefix(data, []byte("\x7fELF"))
	if looksLikeProgram && isExecutable(path) {
		return File{Path: path, Program: true}, nil
	}
	if err != nil {
		return File{}, words.Errorf("cannot open %s: %w", path, words.Cause(err))
	}
	return decode(path, data)
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func decode(path string, data []byte) (File, error) {
	text, form := textfile.Decode(data)
	file := File{Path: path, effect: facts.StopsAnsible}
	name := filepath.Base(path)
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if utf8.ValidString(line) {
			continue
		}
		lines[i] = cutComment(line)
		if !utf8.ValidString(lines[i]) {
			return File{}, words.Errorf("cannot read %s: line %d is not UTF-8, outside a comment; save the file as UTF-8", path, i+1)
		}
		if IsYAML(path) {
			file.Flaw = words.Sprintf("%s has a comment on line %d that is not UTF-8, which Ansible cannot read.", name, i+1)
		} else if line[0] != '#' && line[0] != ';' { // the INI parser passes over a comment that fills its line
			file.Flaw = words.Sprintf("%s has a comment on line %d that is not UTF-8, which Ansible on Python 2 cannot read.", name, i+1)
			file.effect = facts.StopsAnsibleOnPython2
		}
	}
	if form.UTF16 || form.BOM {
		file.effect = facts.StopsAnsible
	}
	switch {
	case form.UTF16:
		file.Flaw = words.Sprintf("%s is saved as UTF-16, which Ansible cannot read.", name)
	case form.BOM && !IsYAML(path):
		file.Flaw = words.Sprintf("%s starts with a byte order mark (BOM), which Ansible reads as part of the first line.", name)
	}
	file.Text = strings.Join(lines, "\n")
	return file, nil
}

// cutComment drops the comment of a line that is not empty. A # between quotes may be part of a password.
func cutComment(line string) string {
	trimmed := strings.TrimSpace(line)
	if trimmed[0] == '#' || trimmed[0] == ';' {
		return ""
	}
	quote := byte(0)
	for i := range len(line) {
		char := line[i]
		switch {
		case char == quote:
			quote = 0
		case quote != 0:
		case char == '"' || char == '\'':
			quote = char
		case char == '#' && (line[i-1] == ' ' || line[i-1] == '\t'):
			return line[:i]
		}
	}
	return line
}

// IsYAML reports whether Ansible takes a file for YAML by its name.
func IsYAML(path string) bool {
	return slices.Contains([]string{".yml", ".yaml", ".json"}, filepath.Ext(path))
}
