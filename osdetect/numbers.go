package osdetect

import (
	"cmp"
	"strings"

	"github.com/gapready/gapready/internal/base/optional"
)

// enterpriseNumber is major.minor. Where os-release has only the major, the minor is in a *-release file.
func enterpriseNumber(r Release, files optional.Files) (release, series string) {
	release = firstParts(numeric(r.Release), 2)
	series = firstParts(release, 1)
	if release != series || series == "" {
		return release, series
	}
	for _, name := range []string{strings.ToLower(r.ID), "system", "redhat"} {
		banner := parseBanner(files.Text("etc/" + name + "-release"))
		exact := numeric(banner.Release)
		if strings.EqualFold(banner.ID, r.ID) && firstParts(exact, 1) == series {
			return firstParts(exact, 2), series
		}
	}
	return release, series
}

// kylinNumber reads the service pack, which Kylin writes as a code name.
func kylinNumber(r Release, _ optional.Files) (release, series string) {
	version := cmp.Or(r.Version, r.Release)
	servicePacks := []struct{ codeName, series string }{
		{"Tercel", "V10 SP1"}, {"Sword", "V10 SP2"}, {"Lance", "V10 SP3"}, {"Halberd", "V10 SP3-2403"},
	}
	for _, pack := range servicePacks {
		if strings.EqualFold(version, "V10 ("+pack.codeName+")") {
			return pack.series, pack.series
		}
	}
	return version, ""
}

// eulerNumber reads "20.03 (LTS-SP4)".
func eulerNumber(r Release, _ optional.Files) (release, series string) {
	release = numeric(r.Release)
	if _, pack, found := strings.Cut(cmp.Or(r.Version, r.Release), "SP"); found && release != "" {
		release += " SP" + numeric(pack)
	}
	return release, release
}

// ubuntuNumber takes the point release from VERSION, or else from lsb-release.
func ubuntuNumber(r Release, files optional.Files) (release, series string) {
	series = firstParts(numeric(r.Release), 2)
	version := r.Version
	if version == "" {
		version = strings.TrimPrefix(assignments(files.Text("etc/lsb-release"))["DISTRIB_DESCRIPTION"], "Ubuntu ")
	}
	if exact := numeric(version); firstParts(exact, 2) == series {
		return exact, series
	}
	return series, series
}

// debianNumber takes the point release from debian_version. Testing and unstable have no number, and so no series.
func debianNumber(r Release, files optional.Files) (release, series string) {
	series = firstParts(numeric(r.Release), 1)
	if exact := debianVersion(files); r.Release == "" || firstParts(numeric(exact), 1) == series {
		return exact, series
	}
	return r.Release, series
}

// numeric returns the dotted number that text starts with.
func numeric(text string) string {
	number := text[:len(text)-len(strings.TrimLeft(text, "0123456789."))]
	if strings.HasPrefix(number, ".") {
		return ""
	}
	return strings.TrimRight(number, ".")
}

func firstParts(number string, n int) string {
	parts := strings.SplitN(number, ".", n+1)
	return strings.Join(parts[:min(n, len(parts))], ".")
}
