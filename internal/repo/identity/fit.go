package identity

import (
	"cmp"
	"strings"

	"github.com/gapready/gapready/osdetect"
)

// Fit is how well an ISO suits a node. Higher is better.
type Fit int

// The fits.
const (
	// Unusable is another family or arch.
	Unusable Fit = iota
	OtherSeries
	// SeriesUnknown means that neither name nor contents give the series.
	SeriesUnknown
	// OtherDistribution is the node's series from another vendor, as a CentOS 7 ISO is for RHEL 7.
	// For a system that is in no table, it is any ISO that does not bear its name.
	OtherDistribution
	Fits
)

// Fit compares the ISO with a node.
func (id Identity) Fit(node osdetect.Release) Fit {
	otherArch := id.Arch != "" && id.Arch != node.Arch
	switch {
	case node.Family == "", conflict(id.Family, node.Family), otherArch:
		return Unusable
	case node.Supported:
		return id.fitBySeries(node)
	case id.bearsNameOf(node):
		return Fits
	}
	return OtherDistribution
}

func (id Identity) fitBySeries(node osdetect.Release) Fit {
	series := SeriesOf(node)
	foreign := id.Distribution != "" && !strings.EqualFold(id.Distribution, node.ID)
	bothEL := isEL(id.Distribution) && elSeries(node) != ""
	lessExact := id.Series != series && within(series, id.Series)
	switch {
	case id.Series == "" && foreign && !bothEL:
		return OtherSeries
	case id.Series == "", lessExact, isEditionOf(id.Series, series):
		return SeriesUnknown
	case id.Series != series && id.Series != elSeries(node):
		return OtherSeries
	case foreign:
		return OtherDistribution
	}
	return Fits
}

// bearsNameOf wants the system's ID and then its version in the file's name, each as a whole word.
// A name that goes on to a service pack is that of a system which the tables do know.
func (id Identity) bearsNameOf(node osdetect.Release) bool {
	version := cmp.Or(node.VersionID, node.Release, node.Codename)
	if version == "" || strings.Contains(id.Series, " ") {
		return false
	}
	asWords := strings.NewReplacer("_", "-", " ", "-")
	name := "-" + asWords.Replace(strings.TrimSuffix(id.FileName, ".iso")) + "-"
	return strings.Contains(name, "-"+asWords.Replace(strings.ToLower(node.ID+"-"+version))+"-")
}

// SeriesOf is a node's series as an Identity spells it. Only the platform tells UOS's editions apart.
func SeriesOf(node osdetect.Release) string {
	switch {
	case node.Series == "":
	case strings.HasPrefix(node.Platform, "platform:uelc"):
		return node.Series + "a"
	case strings.HasPrefix(node.Platform, "platform:uel"):
		return node.Series + "e"
	}
	return node.Series
}

// elSeries is the Enterprise Linux major that a node is built from, which on TencentOS 3 is not its own number.
func elSeries(node osdetect.Release) string {
	if major, ok := strings.CutPrefix(node.Platform, "platform:el"); ok {
		return major
	}
	distribution := strings.ToLower(node.ID)
	switch distribution + " " + SeriesOf(node) {
	case "alinux 2", "bclinux 7", "neokylin 7":
		return "7"
	case "alinux 3", "bclinux 8", "opencloudos 8", "uos 20a":
		return "8"
	}
	if isEL(distribution) {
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
