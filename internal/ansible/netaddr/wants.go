package netaddr

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/facts"
)

// Required returns the version of netaddr that a pip requirements file asks for, or "".
func Required(fsys fs.FS, name string) string {
	text, _ := textfile.Read(fsys, name)
	requirement := regexp.MustCompile(`(?mi)^[ \t]*netaddr *[=>~]= *(\d+(?:\.\d+)*)`)
	if match := requirement.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// Calls returns the names by which the playbooks and templates in a folder call the ipaddr filter.
// It returns none unless it could read them all, since the rest may use another name.
func Calls(fsys fs.FS, dir string) []string {
	call := regexp.MustCompile(`(?m)^[^#\n]*?\| *((?:ansible\.utils\.)?ipaddr)\b`)
	names := map[string]bool{}
	entries := 0
	err := fs.WalkDir(fsys, dir, func(name string, entry fs.DirEntry, err error) error {
		entries++
		if entries > MaxEntries {
			return textfile.ErrTooLarge
		}
		if err != nil {
			return err
		}
		if entry.IsDir() || !slices.Contains([]string{".yml", ".yaml", ".j2"}, path.Ext(name)) {
			return nil
		}
		text, err := textfile.Read(fsys, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if strings.Contains(text, facts.ShortFilter) {
			for _, match := range call.FindAllStringSubmatch(text, -1) {
				names[match[1]] = true
			}
		}
		return nil
	})
	if err != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(names))
}
