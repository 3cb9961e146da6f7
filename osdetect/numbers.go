package osdetect

import (
	"cmp"
	"strconv"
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
	for _, known := range kylinVersions {
		if strings.EqualFold(version, known.version) {
			return known.series, known.series
		}
	}
	return version, ""
}

var kylinVersions = []struct{ version, series string }{
	{"V10 (Tercel)", "V10 SP1"},
	{"V10 (Sword)", "V10 SP2"},
	{"V10 (Lance)", "V10 SP3"},
	{"V10 (Halberd)", "V10 SP3-2403"},
	{"V10 (GFB)", "V10 GFB"},
	{"V11 (Swan25)", "V11"},
}

// neoKylinNumber reads "V7Update6" as 7.6, the release of RHEL that it follows.
func neoKylinNumber(r Release, _ optional.Files) (release, series string) {
	release = numeric(strings.Replace(strings.TrimPrefix(r.Release, "V"), "Update", ".", 1))
	return release, firstParts(release, 1)
}

// bigCloudNumber tells BCLinux's two lines apart: one follows RHEL, and one is built from openEuler and named by its date.
func bigCloudNumber(r Release, files optional.Files) (release, series string) {
	const firstYear = 20
	date := firstParts(numeric(r.Release), 2)
	if year, _ := strconv.Atoi(firstParts(date, 1)); year >= firstYear { // what is no number is no year
		return r.Release, date
	}
	return enterpriseNumber(r, files)
}

// eulerNumber reads openEuler's "20.03 (LTS-SP4)" and EulerOS's "2.0 (SP10)".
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
