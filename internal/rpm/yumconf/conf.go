package yumconf

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
)

// The main file of each manager. Since EL8 yum.conf is a link to dnf.conf, until `sed -i` makes it a stale copy.
const (
	YumFile = "/etc/yum.conf"
	DnfFile = "/etc/dnf/dnf.conf"
)

// Conf is the settings of a node that bear on every source. The zero value has none.
type Conf struct {
	Manager deps.Manager
	// Dnf5 says that the command dnf runs dnf 5.
	Dnf5 bool
	// Main is the section of that name, on top of dnf 5's drop-in files.
	Main Section
	Vars Vars
	// UnreadVars is why the file of a variable could not be read. That matters only where the variable is used:
	// one that only root may read is a credential.
	UnreadVars error
	// overrides are dnf 5's, in order. Their names are patterns of repository IDs.
	overrides []*Section
}

// Read reads a node's settings.
func Read(files optional.Files, manager deps.Manager, system System) Conf {
	c := Conf{Manager: manager, Dnf5: manager == deps.Dnf && IsDnf5(files.FS)}
	if c.Dnf5 {
		for _, file := range readDropIns(files, ".conf", "/usr/share/dnf5/libdnf.conf.d", "/etc/dnf/libdnf5.conf.d") {
			c.apply(&c.Main, file.Section("main"))
		}
		for _, file := range readDropIns(files, ".repo", "/usr/share/dnf5/repos.override.d", "/etc/dnf/repos.override.d") {
			c.overrides = append(c.overrides, file.Sections...)
		}
	}
	c.apply(&c.Main, c.readMain(files))
	c.Vars = c.builtinVars(system)
	c.readVars(files.FS)
	return c
}

// IsDnf5 says whether the command dnf runs dnf 5. Before Fedora 41, dnf 5 could be there beside it.
func IsDnf5(fsys fs.FS) bool {
	if target, err := fs.ReadLink(fsys, "usr/bin/dnf"); err == nil {
		return path.Base(target) == "dnf5"
	}
	_, dnf := fs.Stat(fsys, "usr/bin/dnf")
	_, dnf5 := fs.Stat(fsys, "usr/bin/dnf5")
	return dnf != nil && dnf5 == nil
}

// MainFile returns the path of the file with the section main.
func (c Conf) MainFile() string {
	if c.Manager == deps.Yum {
		return YumFile
	}
	return DnfFile
}

// readMain follows yum's include= to one file of the node. A flaw in the main file is found when it is read for its sources.
func (c Conf) readMain(files optional.Files) *Section {
	main := readFile(files, c.Manager, c.MainFile()).Section("main")
	include := main.Options["include"]
	if include == nil || c.Manager != deps.Yum {
		return main
	}
	name := strings.TrimPrefix(main.Get("include"), "file://")
	if !path.IsAbs(name) {
		name = path.Join(path.Dir(YumFile), name)
	}
	data, found := files.Bytes(name)
	if !found {
		files.Report(words.Errorf("line %d of %s includes a file that cannot be read on this node", include.First, YumFile))
	}
	included := Parse(c.Manager, append([]byte("[main]\n"), data...)).Section("main")
	for key, option := range included.Options {
		if own := main.Options[key]; own == nil || own.First < include.First {
			option.File = YumFile
			option.Span = include.Span
			main.Options[key] = option
		}
	}
	return main
}

// readFile is Parse for a file of the node, whose name its options remember.
func readFile(files optional.Files, manager deps.Manager, name string) File {
	data, _ := files.Bytes(name)
	file := Parse(manager, data)
	for _, section := range file.Sections {
		for _, option := range section.Options {
			option.File = name
		}
	}
	return file
}

// readDropIns follows libdnf5's create_sorted_file_list: the files go by their names, and of two with the same
// name, the one in the later folder counts.
func readDropIns(files optional.Files, extension string, dirs ...string) []File {
	paths := map[string]string{}
	for _, dir := range dirs {
		for _, name := range files.List(dir) {
			if path.Ext(name) == extension {
				paths[path.Base(name)] = name
			}
		}
	}
	var all []File
	for _, base := range slices.Sorted(maps.Keys(paths)) {
		file := readFile(files, deps.Dnf, paths[base])
		if file.Flaw != "" {
			files.Report(words.Errorf("%s is malformed on line %d", paths[base], max(file.FlawLine, 1)))
		}
		all = append(all, file)
	}
	return all
}

// RepoDirs returns the folders of .repo files, and the option that names them unless they are the usual ones.
func (c Conf) RepoDirs() ([]string, *Option) {
	const usual = "/etc/yum.repos.d"
	switch {
	case c.Main.Options["reposdir"] != nil:
		return c.Main.List("reposdir", c.Vars), c.Main.Options["reposdir"]
	case c.Manager == deps.Yum:
		return []string{"/etc/yum/repos.d", usual}, nil
	case c.Dnf5:
		return []string{usual, "/etc/distro.repos.d", "/usr/share/dnf5/repos.d"}, nil
	}
	return []string{"/etc/distro.repos.d", "/etc/yum/repos.d", usual}, nil
}

// Plugin returns the settings of a plugin of yum or dnf 4, and whether it is on.
func (c Conf) Plugin(files optional.Files, name string) (settings *Section, enabled bool) {
	isDnf := c.Manager == deps.Dnf
	if c.Dnf5 || !c.Main.Bool("plugins", isDnf) {
		return &Section{}, false
	}
	dir := "/etc/yum/pluginconf.d"
	if isDnf {
		dir = "/etc/dnf/plugins"
	}
	// Plugins read their files with Python's parser, as yum does.
	settings = readFile(files, deps.Yum, path.Join(dir, name+".conf")).Section("main")
	return settings, len(settings.Options) > 0 && settings.Bool("enabled", isDnf)
}
