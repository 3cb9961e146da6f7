package ansible

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

// LoadError says why Ansible could not load an inventory, its variables or a playbook.
// Ansible's own remarks quote the line that it cannot parse, which may hold a password, so only the place is passed on.
func LoadError(remarks, inventory string) error {
	text := strings.Join(strings.Fields(remarks), " ")
	find := func(pattern string) []string { return regexp.MustCompile(pattern).FindStringSubmatch(text) }
	if find(`(?i)vault secret|decrypt|vault password`) != nil {
		return words.Errorf("Ansible cannot decrypt the variables of %s; pass the vault password with --vault-password-file", inventory)
	}
	if role := find(`the role '([\w./-]+)' was not found`); role != nil {
		return words.Errorf("Ansible cannot find the role %s", role[1])
	}
	if file := find(`Could not find or access '([^']+)'`); file != nil {
		return words.Errorf("Ansible cannot find %s", file[1])
	}
	place := find(`with ini plugin: (\S+?):(\d+):`)
	if place == nil || strings.HasSuffix(place[1], "ml") {
		place = find(`(?:appears to be in '|Origin: )([^':]+)(?:': line |:)(\d+)`)
	}
	if place != nil {
		return words.Errorf("Ansible cannot parse %s, line %s", place[1], place[2])
	}
	if err := NotUTF8(inventory); err != nil {
		return err
	}
	if find(`(?i)(failed|unable) to parse|no inventory was parsed`) != nil {
		return words.Errorf("Ansible cannot parse %s", inventory)
	}
	cause := regexp.MustCompile(`['"({].*`).ReplaceAllString(complaint(remarks), "...") // where a value would be quoted
	return words.Errorf("ansible-playbook failed with %s: %s", inventory, cause)
}

// NotUTF8 returns an error that names the first file in an inventory's group_vars or host_vars that is not UTF-8, or nil.
// Ansible stops at such a file, even for a comment, and does not say which file it is.
func NotUTF8(inventory string) error {
	dir := inventory
	if rootfs.IsFile(inventory) {
		dir = filepath.Dir(inventory)
	}
	var found error
	for _, folder := range []string{"group_vars", "host_vars"} {
		fsys := os.DirFS(filepath.Join(dir, folder))
		_ = fs.WalkDir(fsys, ".", func(name string, _ fs.DirEntry, _ error) error { // what cannot be read has another error
			if found == nil && isVariablesFile(name) {
				found = firstBadLine(filepath.Join(dir, folder, name))
			}
			return nil
		})
	}
	return found
}

func isVariablesFile(name string) bool {
	switch filepath.Ext(name) {
	case "", ".yml", ".yaml", ".json":
		return !strings.HasPrefix(filepath.Base(name), ".") && !strings.HasSuffix(name, "~")
	}
	return false
}

func firstBadLine(path string) error {
	data, _ := textfile.ReadRaw(rootfs.Live, path, textfile.MaxConfigSize) // a folder has no lines
	for i, line := range strings.Split(string(data), "\n") {
		if !utf8.ValidString(line) {
			return words.Errorf("Ansible cannot read %s: line %d is not UTF-8; save the file as UTF-8", path, i+1)
		}
	}
	return nil
}
