// Package sources reads and edits the source lists of yum, dnf and apt, and writes our own. It touches no file.
//
// Its types go into facts files, so they keep no part of a line that could hold a password or a token.
package sources

import (
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/rpm/yumconf"
)

// Where the managers look unless they are told otherwise.
const (
	YumConf = yumconf.YumFile
	DnfConf = yumconf.DnfFile
	RepoDir = "/etc/yum.repos.d"
	// SubscriptionFile is the one that subscription-manager writes.
	SubscriptionFile = RepoDir + "/redhat.repo"
	MainList         = "/etc/apt/sources.list"
	ListDir          = "/etc/apt/sources.list.d"
)

// File is one source list.
type File struct {
	// Path is the node's own.
	Path    string       `json:"path"`
	Manager deps.Manager `json:"manager"`
	// Entries are the enabled sources. They are listed even when the file has a flaw.
	Entries  []Entry       `json:"entries,omitempty"`
	Flaw     textfile.Flaw `json:"flaw,omitempty"`
	FlawLine int           `json:"flaw_line,omitempty"`
	// IDs are those of all its repositories, enabled or not.
	IDs []string `json:"-"`
	// Includes is the first line at which yum reads in another file, or 0.
	Includes int `json:"-"`
}

// Entry is a section of a .repo file, a line of a .list file or a stanza of a .sources file.
type Entry struct {
	Line int `json:"line"`
	// ID is yum's name for the repository.
	ID string `json:"id,omitempty"`
	// Locations are alternatives for yum, and each a source of its own for apt.
	Locations []Location `json:"locations,omitempty"`
	Suites    []string   `json:"suites,omitempty"`
	// SourceOnly marks a deb-src entry, from which nothing can be installed.
	SourceOnly bool `json:"source_only,omitempty"`
	// Optional says that the manager carries on without it: skip_if_unavailable.
	Optional bool `json:"optional,omitempty"`
	// Unverified says that signature checking is off: for yum, that of packages.
	Unverified bool `json:"unverified,omitempty"`
	// EnabledIn and EnabledOn are the file and line of an override of dnf 5 that enables it, whatever its own file says.
	EnabledIn string `json:"enabled_in,omitempty"`
	EnabledOn int    `json:"enabled_on,omitempty"`

	// Addresses are those that a probe tries.
	Addresses []Address `json:"-"`

	AptOptions `json:"-"`
	YumOptions `json:"-"`
}

// AptOptions decide what apt makes of a repository that it has found.
type AptOptions struct {
	Components []string
	// Insecure, SignedBy and CheckValidUntil are allow-insecure, signed-by and check-valid-until.
	Insecure        bool
	SignedBy        []string
	CheckValidUntil string
	// OtherArch says that its option arch leaves out the node's.
	OtherArch bool
}

// YumOptions decide what yum or dnf makes of a repository that it has found.
type YumOptions struct {
	// VerifyIndex and Keys are repo_gpgcheck and gpgkey.
	VerifyIndex bool
	Keys        []Location
	// Excludes and Includes are patterns of packages.
	Excludes, Includes []string
}

// Reader parses the source lists of one node.
type Reader struct {
	Manager deps.Manager
	// Vars are yum's variables, such as releasever.
	Vars yumconf.Vars
	// Conf is what yum's sources inherit.
	Conf yumconf.Conf
	// Arch is apt's own, as dpkg spells it, if that is known.
	Arch string
}

// Reads says whether the manager reads a file of this name in its folder of source lists.
func (r Reader) Reads(name string) bool {
	if strings.HasPrefix(name, ".") {
		return false
	}
	if r.Manager != deps.Apt {
		return path.Ext(name) == ".repo"
	}
	return (path.Ext(name) == ".list" || isDeb822(name)) && onlyOf(name, "_-:.")
}

// Parse reads the file at the node's path name.
func (r Reader) Parse(name string, data []byte) File {
	file := File{Path: name, Manager: r.Manager}
	if r.Manager != deps.Apt {
		r.parseRepo(&file, data)
		return file
	}
	lines, flaw := textfile.Lines(data)
	file.Flaw = flaw
	if isDeb822(name) {
		r.parseDeb822(&file, lines)
	} else {
		r.parseList(&file, lines)
	}
	return file
}

// Stops says that the flaw stops the manager altogether. Otherwise it only passes over the file.
func (f File) Stops() bool {
	if f.Flaw == "" {
		return false
	}
	return f.Manager != deps.Dnf || f.Flaw == textfile.FlawEncoding || f.Path == DnfConf
}

// Online says whether the entry fails without the internet. For yum, one other location is enough to save it.
func (f File) Online(entry Entry) bool {
	if f.Manager != deps.Apt && slices.ContainsFunc(entry.Locations, Location.internal) {
		return false
	}
	return slices.ContainsFunc(entry.Locations, Location.Public)
}

// FallsOnline says that yum has only the internet left when the entry's local folders are empty.
func (f File) FallsOnline(entry Entry) bool {
	entry.Locations = slices.DeleteFunc(slices.Clone(entry.Locations), Location.Local)
	return f.Manager != deps.Apt && f.Online(entry)
}

// flawed keeps the first flaw, which is the one that the manager reports.
func (f *File) flawed(flaw textfile.Flaw, line int) {
	if f.Flaw == "" {
		f.Flaw = flaw
		f.FlawLine = line
	}
}

func isDeb822(name string) bool { return path.Ext(name) == ".sources" }

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// onlyOf says whether the text has nothing but ASCII letters, digits and the extra characters.
func onlyOf(text, extra string) bool { return strings.Trim(text, alphanumeric+extra) == "" }
