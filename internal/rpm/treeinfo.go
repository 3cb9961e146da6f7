package rpm

import (
	"cmp"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/rpm/yumconf"
)

// TreeInfo is what an installation ISO says of itself in .treeinfo.
type TreeInfo struct{ Name, Version, Arch string }

// ParseTreeInfo reads the text of a .treeinfo file, whose syntax is Python's, as yum's is.
func ParseTreeInfo(text string) TreeInfo {
	file := yumconf.Parse(deps.Yum, []byte(text))
	general := file.Section("general")
	release := file.Section("release")
	return TreeInfo{
		Name:    cmp.Or(release.Get("name"), general.Get("family")),
		Version: cmp.Or(release.Get("version"), general.Get("version")),
		Arch:    cmp.Or(file.Section("tree").Get("arch"), general.Get("arch")),
	}
}
