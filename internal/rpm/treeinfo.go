package rpm

import "cmp"

// TreeInfo is what an installation image says of itself in .treeinfo.
type TreeInfo struct{ Name, Version, Arch string }

// ParseTreeInfo reads the text of a .treeinfo file.
func ParseTreeInfo(text string) TreeInfo {
	sections := parseINI(text)
	general, release := sections["general"], sections["release"]
	return TreeInfo{
		Name:    cmp.Or(release["name"], general["family"]),
		Version: cmp.Or(release["version"], general["version"]),
		Arch:    cmp.Or(sections["tree"]["arch"], general["arch"]),
	}
}
