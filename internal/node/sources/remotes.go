package sources

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb/aptconf"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/rpm/yumconf"
)

// Remote is an enabled source with its whole addresses, to download from.
// Unlike the other types here it may hold a password, so it goes into no facts file.
type Remote struct {
	// Addresses are mirrors of each other. MirrorLists name more of them, in plain text or as a metalink.
	Addresses, MirrorLists []string
	// Suite, Components and Arches are apt's. With no Arches it has every one.
	Suite              string
	Components, Arches []string
	// Keys are where its signing keys are, as paths or addresses. InlineKey is one that stands in the list itself.
	Keys      []string
	InlineKey string
	// User and Password are yum's, for Addresses.
	User, Password string
	// Optional says that the manager carries on without it.
	Optional bool
}

// Remotes reads a source list in any form that people save it in.
func (r Reader) Remotes(name string, data []byte) ([]Remote, error) {
	text, _ := textfile.Decode(data)
	file := r.Parse(name, []byte(strings.ToValidUTF8(text, "")))
	if file.Flaw != "" {
		return nil, words.Errorf("line %d is malformed", max(file.FlawLine, 1))
	}
	lines := strings.Split(text, "\n")
	switch {
	case r.Manager != deps.Apt:
		return r.yumRemotes(strings.ToValidUTF8(text, "")), nil
	case isDeb822(name):
		return deb822Remotes(lines), nil
	}
	return listRemotes(lines), nil
}

func (r Reader) yumRemotes(text string) []Remote {
	var found []Remote
	for _, section := range yumconf.Parse(r.Manager, []byte(text)).Sections {
		if section.Name == "main" || !section.Bool("enabled", true) {
			continue
		}
		found = append(found, Remote{
			Addresses:   section.List("baseurl", r.Vars),
			MirrorLists: slices.Concat(section.List("metalink", r.Vars), section.List("mirrorlist", r.Vars)),
			Keys:        section.List("gpgkey", r.Vars),
			User:        section.Get("username"),
			Password:    section.Get("password"),
			Optional:    section.Bool("skip_if_unavailable", false),
		})
	}
	return found
}

func listRemotes(lines []string) []Remote {
	var found []Remote
	for _, line := range lines {
		fields, options := listEntry(line)
		if len(fields) < 3 || fields[0] != "deb" {
			continue
		}
		remote := aptRemote(fields[1], unescape(fields[2]), fields[3:])
		remote.Arches = items(options["arch"])
		remote.Keys = items(options["signed-by"])
		found = append(found, remote)
	}
	return found
}

func deb822Remotes(lines []string) []Remote {
	var found []Remote
	for _, s := range stanzas(lines) {
		if !aptconf.Bool(s.Get("enabled"), true) || !slices.Contains(s.words("types"), "deb") {
			continue
		}
		for _, address := range s.words("uris") {
			for _, suite := range s.words("suites") {
				remote := aptRemote(address, suite, s.words("components"))
				remote.Arches = s.words("architectures")
				if signedBy := s.Get("signed-by"); strings.HasPrefix(signedBy, "-----BEGIN") {
					remote.InlineKey = unfold(signedBy)
				} else {
					remote.Keys = items(signedBy)
				}
				found = append(found, remote)
			}
		}
	}
	return found
}

func aptRemote(address, suite string, components []string) Remote {
	remote := Remote{Suite: cmp.Or(suite, "./"), Components: components}
	if list, isList := strings.CutPrefix(address, "mirror+"); isList {
		remote.MirrorLists = []string{list}
	} else if list, isList := strings.CutPrefix(address, "mirror://"); isList {
		remote.MirrorLists = []string{"http://" + list}
	} else {
		remote.Addresses = []string{address}
	}
	return remote
}

// unfold undoes deb822's folding, which indents each line and writes an empty one as a dot.
func unfold(value string) string {
	var text strings.Builder
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if line != "." {
			text.WriteString(line)
		}
		text.WriteString("\n")
	}
	return text.String()
}
