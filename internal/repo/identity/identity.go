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
	// Series is spelled as in osdetect, except that it may lack the service pack.
	Series  string
	Release string
	Arch    string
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
	if conflict(name.Family, contents.Family) {
		differ(string(name.Family), string(contents.Family))
		id = Identity{Arch: name.Arch}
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

// conflict says whether both values are known, and differ.
func conflict[T ~string](a, b T) bool { return a != "" && b != "" && a != b }

// within says whether a series is the wider one, or a service pack of it.
func within(series, wider string) bool {
	return series == wider || strings.HasPrefix(series, wider+" ")
}

// Fit is how well an image suits a node. Higher is better.
type Fit int

// The fits.
const (
	// Unusable is another family or arch.
	Unusable Fit = iota
	OtherSeries
	// SeriesUnknown means that neither name nor contents give the series.
	SeriesUnknown
	// OtherDistribution is the node's series from another vendor, as a CentOS 7 image is for RHEL 7.
	OtherDistribution
	Fits
)

// Fit compares the image with a node.
func (id Identity) Fit(node osdetect.Release) Fit {
	foreign := id.Distribution != "" && !strings.EqualFold(id.Distribution, node.ID)
	bothEL := isEL(id.Distribution) && elSeries(node) != ""
	switch {
	case !node.Supported, conflict(id.Family, node.Family), id.Arch != "" && id.Arch != node.Arch:
		return Unusable
	case id.Series == "" && foreign && !bothEL:
		return OtherSeries
	case id.Series == "", strings.HasPrefix(node.Series, id.Series+" "):
		return SeriesUnknown
	case id.Series != node.Series && id.Series != elSeries(node):
		return OtherSeries
	case foreign:
		return OtherDistribution
	}
	return Fits
}

// elSeries is the Enterprise Linux major that a node is built from, which on TencentOS 3 is not its own number.
func elSeries(node osdetect.Release) string {
	if major, ok := strings.CutPrefix(node.Platform, "platform:el"); ok {
		return major
	}
	if isEL(strings.ToLower(node.ID)) {
		return node.Series
	}
	return ""
}

func isEL(distribution string) bool {
	switch distribution {
	case "centos", "rhel", "rocky", "almalinux", "ol", "anolis":
		return true
	}
	return false
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
