package netaddr

import (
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
func Calls(fsys fs.FS, dir string) []string {
	call := regexp.MustCompile(`(?m)^[^#\n]*?\| *((?:ansible\.utils\.)?ipaddr)\b`)
	names := map[string]bool{}
	entries := 0
	_ = fs.WalkDir(fsys, dir, func(name string, _ fs.DirEntry, _ error) error {
		entries++
		if entries > MaxEntries {
			return fs.SkipAll
		}
		if !slices.Contains([]string{".yml", ".yaml", ".j2"}, path.Ext(name)) {
			return nil
		}
		text, _ := textfile.Read(fsys, name)
		if strings.Contains(text, facts.ShortFilter) {
			for _, match := range call.FindAllStringSubmatch(text, -1) {
				names[match[1]] = true
			}
		}
		return nil
	})
	return slices.Sorted(maps.Keys(names))
}
