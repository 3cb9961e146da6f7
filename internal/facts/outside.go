package facts

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

// IsOutside says that an image lies outside the whole package, so that it does not travel with it.
func (b *Bundle) IsOutside(image *Image) bool {
	belowTop, _ := filepath.Rel(b.Top, b.Path) // both are absolute
	return !image.OverHTTP && strings.HasPrefix(path.Join(belowTop, image.Name), "../")
}

// NameForCopy returns the first name for a copy of the ISO at which no entry is known to stand.
func (b *Bundle) NameForCopy(iso string) string {
	stem := path.Join(b.Folder, strings.TrimSuffix(path.Base(iso), ".iso"))
	name := stem + ".iso"
	for number := 2; b.Entry(name) != nil && b.Entry(name).Fault.State != Absent; number++ {
		name = fmt.Sprintf("%s-%d.iso", stem, number)
	}
	return name
}
