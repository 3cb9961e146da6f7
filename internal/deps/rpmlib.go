package deps

import (
	"slices"
	"strings"
)

// An RPM's header names the features of rpm itself that it needs, such as rpmlib(PayloadIsZstd). An index leaves those
// out, so yum resolves the install, and rpm then refuses it.

// The features that stop most often.
const (
	FeatureZstd = "rpmlib(PayloadIsZstd)"
	FeatureRich = "rpmlib(RichDependencies)"
)

// el7Features are all that rpm 4.11 has.
var el7Features = []string{
	"rpmlib(BuiltinLuaScripts)", "rpmlib(CompressedFileNames)", "rpmlib(ConcurrentAccess)", "rpmlib(ExplicitPackageProvide)",
	"rpmlib(FileCaps)", "rpmlib(FileDigests)", "rpmlib(HeaderLoadSortsTags)", "rpmlib(PartialHardlinkSets)",
	"rpmlib(PayloadFilesHavePrefix)", "rpmlib(PayloadIsBzip2)", "rpmlib(PayloadIsLzma)", "rpmlib(PayloadIsXz)",
	"rpmlib(ScriptletExpansion)", "rpmlib(ScriptletInterpreterArgs)", "rpmlib(TildeInVersions)", "rpmlib(VersionedDependencies)",
}

// NewerThanEL7 returns those of some features that EL7's rpm lacks.
func NewerThanEL7(features []string) []string {
	return filter(features, func(feature string) bool { return !slices.Contains(el7Features, feature) })
}

// LackedFeatures returns those of some features that the rpm of a node with yum 3 lacks.
// A vendor may have added zstd to that rpm, which then needs the library.
func (in *Installed) LackedFeatures(features []string) []string {
	lacked := NewerThanEL7(features)
	usesZstd := func(p *Package) bool { return strings.Contains(p.Requires, "libzstd.so") }
	if slices.ContainsFunc(in.Named("rpm-libs"), usesZstd) {
		return filter(lacked, func(feature string) bool { return feature != FeatureZstd })
	}
	return lacked
}
