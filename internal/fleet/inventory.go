package fleet

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

// inventory is what Ansible is given for the user's -i.
type inventory struct {
	path  string
	notes []Note
}

// prepareInventory leaves alone what Ansible can read. Of anything else it makes a clean copy, in the private folder.
func prepareInventory(name, private string) (inventory, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return inventory{}, words.Errorf("cannot open %s: %w", name, err)
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) && strings.Contains(name, ",") {
		return inventory{path: name}, nil // a list of hosts
	}
	if err != nil {
		return inventory{}, words.Errorf("cannot open %s: %w", name, words.Cause(err))
	}
	if info.IsDir() {
		return prepareFolder(path, private)
	}
	file, err := readSource(path)
	switch {
	case err != nil:
		return inventory{}, err
	case file.flaw == "":
		return inventory{path: path}, nil
	}
	mirrored, err := mirror(filepath.Dir(path), private, []source{file})
	mirrored.path = filepath.Join(mirrored.path, filepath.Base(path))
	return mirrored, err
}

func prepareFolder(dir, private string) (inventory, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return inventory{}, words.Errorf("cannot open %s: %w", dir, words.Cause(err))
	}
	var flawed []source
	for _, entry := range entries {
		// What cannot be read here is for Ansible to refuse or to ignore, as its settings say.
		file, err := readSource(filepath.Join(dir, entry.Name()))
		if err == nil && file.flaw != "" {
			flawed = append(flawed, file)
		}
	}
	if len(flawed) == 0 {
		return inventory{path: dir}, nil
	}
	return mirror(dir, private, flawed)
}

// mirror makes a folder that stands in for dir: clean copies of the flawed files, and links to
// everything else, so that group_vars and host_vars are still found.
func mirror(dir, private string, flawed []source) (inventory, error) {
	mirrored := inventory{path: filepath.Join(private, "inventory")}
	entries, err := os.ReadDir(dir)
	err = errors.Join(err, os.Mkdir(mirrored.path, 0o700))
	for _, entry := range entries {
		original := filepath.Join(dir, entry.Name())
		standIn := filepath.Join(mirrored.path, entry.Name())
		i := slices.IndexFunc(flawed, func(file source) bool { return file.path == original })
		if i < 0 {
			err = errors.Join(err, os.Symlink(original, standIn))
			continue
		}
		err = errors.Join(err, os.WriteFile(standIn, []byte(flawed[i].text), 0o600))
		mirrored.notes = append(mirrored.notes, Note{File: original, Text: words.Sprintf(
			"%s gapready used a clean copy, but an installer will not: save it as plain UTF-8.", flawed[i].flaw)})
	}
	if err != nil {
		return inventory{}, words.Errorf("cannot make a clean copy of the inventory: %w", err)
	}
	return mirrored, nil
}

// source is one inventory file as plain UTF-8. The flaw is a sentence on why Ansible cannot read the original, if it cannot.
type source struct {
	path, text, flaw string
}

func readSource(path string) (source, error) {
	data, err := textfile.ReadRaw(rootfs.Live, path, textfile.MaxConfigSize)
	looksLikeProgram := errors.Is(err, textfile.ErrTooLarge) || bytes.HasPrefix(data, []byte("#!")) || bytes.HasPrefix(data, []byte("\x7fELF"))
	if looksLikeProgram && isExecutable(path) {
		return source{path: path}, nil // Ansible runs it, and it prints the inventory
	}
	if err != nil {
		return source{}, words.Errorf("cannot open %s: %w", path, words.Cause(err))
	}
	return cleanSource(path, data)
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func cleanSource(path string, data []byte) (source, error) {
	text, form := textfile.Decode(data)
	file := source{path: path}
	name := filepath.Base(path)
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if utf8.ValidString(line) {
			continue
		}
		lines[i] = cutComment(line)
		if !utf8.ValidString(lines[i]) {
			return source{}, words.Errorf("cannot read %s: line %d is not UTF-8, outside a comment; save the file as UTF-8", path, i+1)
		}
		if isYAML(path) {
			file.flaw = words.Sprintf("%s has a comment on line %d that is not UTF-8, which Ansible cannot read.", name, i+1)
		} else if line[0] != '#' && line[0] != ';' { // the INI parser passes over a comment that fills its line
			file.flaw = words.Sprintf("%s has a comment on line %d that is not UTF-8, which Ansible on Python 2 cannot read.", name, i+1)
		}
	}
	switch {
	case form.UTF16:
		file.flaw = words.Sprintf("%s is saved as UTF-16, which Ansible cannot read.", name)
	case form.BOM && !isYAML(path):
		file.flaw = words.Sprintf("%s starts with a byte order mark, which Ansible takes for part of the first line.", name)
	}
	file.text = strings.Join(lines, "\n")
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

func isYAML(path string) bool {
	return slices.Contains([]string{".yml", ".yaml", ".json"}, filepath.Ext(path))
}
