// Package identity tells which system a repository image is for, and whether that is a given node's.
package identity

import (
	"cmp"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/osdetect"
)

// Identity is what is known of an image. An empty field is not known.
type Identity struct {
	// Distribution is an os-release ID in lower case.
	Distribution string
	Family       osdetect.Family
	// Series is spelled as in osdetect, except that it may lack the service pack, and that it has UOS's edition: "20e".
	Series  string
	Release string
	Arch    string
	// FileName is in lower case. It alone can tie the ISO to a system that is in no table.
	FileName string
}

// String is a few words for people: "centos 7.7 amd64".
func (id Identity) String() string {
	system := cmp.Or(id.Distribution, string(id.Family))
	if id.Distribution == "" && id.Family == osdetect.RPM && isNumber(id.Series) {
		system = "EL"
	}
	return strings.Join(strings.Fields(system+" "+cmp.Or(id.Release, id.Series)+" "+id.Arch), " ")
}

// Combine lets the contents decide family, series and arch where they tell, and returns what in the name they contradict.
// The minor release comes from the name alone, since one image holds packages of many.
func Combine(name, contents Identity) (id Identity, contradictions []string) {
	differ := func(named, found string) {
		contradictions = append(contradictions, words.Sprintf("its name says %s, its contents %s", named, found))
	}
	id = name
	contents = withoutParent(name, contents)
	if conflict(name.Family, contents.Family) {
		differ(string(name.Family), string(contents.Family))
		id = Identity{Arch: name.Arch, FileName: name.FileName}
	}
	id.Family = cmp.Or(contents.Family, id.Family)

	if contents.Series != "" && !within(id.Series, contents.Series) {
		if id.Series != "" && !within(contents.Series, id.Series) {
			contradictions = append(contradictions, words.Sprintf("its name says series %s, its contents series %s", id.Series, contents.Series))
		}
		id.Series = contents.Series
		id.Release = ""
	}

	if conflict(id.Arch, contents.Arch) {
		differ(id.Arch, contents.Arch)
	}
	id.Arch = cmp.Or(contents.Arch, id.Arch)

	if conflict(id.Distribution, contents.Distribution) {
		differ(id.Distribution, contents.Distribution)
	}
	id.Distribution = cmp.Or(contents.Distribution, id.Distribution)
	return id, contradictions
}

// withoutParent drops what the contents of a BCLinux ISO say only because its packages keep the dist tag of their origin.
func withoutParent(name, contents Identity) Identity {
	if name.Distribution != "bclinux" {
		return contents
	}
	switch {
	case contents.Distribution == "anolis":
		contents.Distribution = ""
	case contents.Distribution == "openeuler" && !isNumber(name.Series):
		contents.Distribution = ""
		contents.Series = ""
	}
	return contents
}

// conflict says whether both values are known, and differ.
func conflict[T ~string](a, b T) bool { return a != "" && b != "" && a != b }

// within says whether a series is the wider one, or a service pack or an edition of it.
func within(series, wider string) bool {
	return series == wider || strings.HasPrefix(series, wider+" ") || isEditionOf(series, wider)
}

// isEditionOf knows UOS 20a, which is built from Anolis, and 20e, which is built from openEuler.
func isEditionOf(series, wider string) bool { return series == wider+"a" || series == wider+"e" }

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
