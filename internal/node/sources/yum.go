package sources

import (
	"github.com/gapready/gapready/internal/rpm/yumconf"
)

// Configure takes the defaults from the main section of yum.conf or dnf.conf.
// It returns the folders that reposdir names, which may be none, and its line. That is 0 for the usual folders.
func (r *Reader) Configure(data []byte) (dirs []string, line int) {
	main := yumconf.Parse(r.Manager, data).Section("main")
	r.Optional = main.Bool("skip_if_unavailable", false)
	if reposdir := main.Options["reposdir"]; reposdir != nil {
		return main.List("reposdir", r.Vars), reposdir.First
	}
	return nil, 0
}

func (r Reader) parseRepo(file *File, data []byte) {
	parsed := yumconf.Parse(r.Manager, data)
	file.flawed(parsed.Flaw, parsed.FlawLine)
	for _, section := range parsed.Sections {
		id := r.Vars.Expand(section.Name)
		// A section with a bad name is passed over, and the rest of the file is still read.
		isRepository := id != "main" && onlyOf(id, "-_.:$")
		if isRepository && section.Bool("enabled", true) {
			file.Entries = append(file.Entries, r.repoEntry(id, section))
		}
	}
}

func (r Reader) repoEntry(id string, section *yumconf.Section) Entry {
	entry := Entry{
		Line:       section.Line,
		ID:         id,
		Optional:   section.Bool("skip_if_unavailable", r.Optional),
		Unverified: !section.Bool("gpgcheck", true),
	}
	for _, key := range []string{"baseurl", "mirrorlist", "metalink"} {
		for _, address := range section.List(key, r.Vars) {
			if location, valid := Locate(address); valid {
				location.List = key != "baseurl"
				entry.Locations = append(entry.Locations, location)
			}
		}
	}
	return entry
}
