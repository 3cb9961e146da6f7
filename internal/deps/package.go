package deps

import (
	"strings"

	"github.com/gapready/gapready/internal/base/arch"
)

// ListSeparator joins the relations of one field of a Package.
const ListSeparator = ", "

// Package is one build of a package, on a node or in an image.
//
// Relations stay text until the resolver needs them, which for most packages is never. They are spelled as
// the family spells them: "bash, glibc >= 2.17, (a or b)" or "bash, libc6 (>= 2.17), a | b".
type Package struct {
	Name string `json:"name"`
	// Version is [epoch:]version[-release].
	Version string `json:"version"`
	// Arch is as the family spells it: x86_64 and noarch, or amd64 and all.
	Arch string `json:"arch"`
	// Provides need not repeat the package's own name.
	Provides string `json:"provides,omitempty"`
	// Requires holds Debian's Pre-Depends and Depends.
	Requires  string `json:"requires,omitempty"`
	Conflicts string `json:"conflicts,omitempty"`
	Breaks    string `json:"breaks,omitempty"`
	// Replaces holds RPM's Obsoletes.
	Replaces string `json:"replaces,omitempty"`
	// Recommends and RPM's Supplements are the weak dependencies that managers follow.
	Recommends  string `json:"recommends,omitempty"`
	Supplements string `json:"-"`
	// Files are the paths that an RPM owns, one a line.
	Files string `json:"files,omitempty"`

	// Source is a Debian package's Source field, or the file name of an RPM's source package.
	Source    string    `json:"source,omitempty"`
	MultiArch MultiArch `json:"multiArch,omitempty"`
	Priority  Priority  `json:"priority,omitempty"`
	Essential bool      `json:"essential,omitempty"`
	Held      bool      `json:"held,omitempty"`

	// Mentions is a Debian package's name and all its relations, the weak ones too. It sways apt's order among equals.
	Mentions string `json:"-"`
	// Path, Size and Checksum ("sha256:" and hex digits) describe the package's file in an image.
	Path     string `json:"-"`
	Size     int64  `json:"-"`
	Checksum string `json:"-"`
}

// MultiArch is Debian's Multi-Arch field. The numbers are stored in facts files.
type MultiArch uint8

// The values of Multi-Arch.
const (
	MultiArchNo MultiArch = iota
	MultiArchSame
	MultiArchForeign
	MultiArchAllowed
)

// Priority is Debian's Priority field, the highest first. The numbers are stored in facts files.
type Priority uint8

// The priorities.
const (
	PriorityUnset Priority = iota
	PriorityRequired
	PriorityImportant
	PriorityStandard
	PriorityOptional
	PriorityExtra
)

func (p *Package) String() string { return p.Name + " " + p.Version }

func (p *Package) anyArch() bool { return p.Arch == "noarch" || p.Arch == "all" }

// GoArch spells a package's architecture as Go does. It is empty for one that runs anywhere, and for a source package.
func GoArch(name string) string {
	switch name {
	case "noarch", "all", "src", "nosrc", "source":
		return ""
	}
	if named, found := arch.Named(name); found {
		return named.Go
	}
	return name
}

// MainArch returns the architecture of most packages in Go's spelling, or nothing if they all run anywhere.
// 32-bit x86 packages accompany 64-bit ones, so they count only when there is nothing else.
func MainArch(packages []*Package) string {
	counts := map[string]int{}
	for _, p := range packages {
		counts[GoArch(p.Arch)]++
	}
	delete(counts, "")
	if len(counts) > 1 {
		delete(counts, "386")
	}
	var most string
	for arch, count := range counts {
		if count > counts[most] || count == counts[most] && arch < most {
			most = arch
		}
	}
	return most
}

func isPath(capability string) bool { return strings.HasPrefix(capability, "/") }

// InPrimary says whether yum metadata lists this path in its main index. Other paths are only in the file lists.
func InPrimary(path string) bool {
	return strings.HasPrefix(path, "/etc/") || strings.Contains(path, "bin/") || path == "/usr/lib/sendmail"
}
