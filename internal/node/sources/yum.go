package sources

import (
	"cmp"
	"slices"

	"github.com/gapready/gapready/internal/rpm/yumconf"
)

func (r Reader) parseRepo(file *File, data []byte) {
	parsed := yumconf.Parse(r.Manager, data)
	file.flawed(parsed.Flaw, parsed.FlawLine)
	if file.Path != YumConf { // whose include yumconf follows
		file.Includes = parsed.Includes
	}
	for _, own := range parsed.Sections {
		id := r.Vars.Expand(own.Name)
		// A section with a bad name is passed over, and the rest of the file is still read.
		if id == "main" || !onlyOf(id, "-_.:$") {
			continue
		}
		file.IDs = append(file.IDs, id)
		if section := r.Conf.Repository(id, own); section.Bool("enabled", true) {
			file.Entries = append(file.Entries, r.repoEntry(section))
		}
	}
}

// DropRepeated takes out the repositories whose IDs an earlier file has, as yum and dnf do, and adds its own to those.
func (f *File) DropRepeated(earlier map[string]bool) {
	f.Entries = slices.DeleteFunc(f.Entries, func(entry Entry) bool { return earlier[entry.ID] })
	if f.Flaw != "" {
		return
	}
	for _, id := range f.IDs {
		earlier[id] = true
	}
}

func (r Reader) repoEntry(section *yumconf.Section) Entry {
	entry := Entry{
		Line:       section.Line,
		ID:         section.Name,
		Optional:   section.Bool("skip_if_unavailable", false),
		Unverified: !section.Bool("gpgcheck", false),
	}
	if enabled := section.Options["enabled"]; enabled != nil && enabled.IsOverride() {
		entry.EnabledIn = enabled.File
		entry.EnabledOn = enabled.First
	}
	entry.VerifyIndex = section.Bool("repo_gpgcheck", false)
	entry.Excludes, entry.Includes = r.Conf.Filters(section)
	for _, address := range section.List("gpgkey", r.Vars) {
		if location, valid := Locate(address); valid {
			entry.Keys = append(entry.Keys, location)
		}
	}
	for _, key := range []string{"baseurl", "mirrorlist", "metalink"} {
		for _, address := range section.List(key, r.Vars) {
			if location, valid := Locate(address); valid {
				location.List = key != "baseurl"
				entry.Locations = append(entry.Locations, location)
				entry.addAddress(Address{Location: location, URL: address, Proxy: cmp.Or(section.Get("proxy"), r.Conf.Main.Get("proxy"))})
			}
		}
	}
	return entry
}
