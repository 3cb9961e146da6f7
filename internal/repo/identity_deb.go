package repo

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
)

// debianRelease is a long-lived release, with the start of its libc6 version, which updates never change.
type debianRelease struct {
	identity
	codename, libc string
}

var debianReleases = []debianRelease{
	{identity{"ubuntu", "14.04"}, "trusty", "2.19-0ubuntu6"},
	{identity{"ubuntu", "16.04"}, "xenial", "2.23-0ubuntu"},
	{identity{"ubuntu", "18.04"}, "bionic", "2.27-3ubuntu1"},
	{identity{"ubuntu", "20.04"}, "focal", "2.31-0ubuntu9"},
	{identity{"ubuntu", "22.04"}, "jammy", "2.35-0ubuntu3"},
	{identity{"ubuntu", "24.04"}, "noble", "2.39-0ubuntu8"},
	{identity{"debian", "9"}, "stretch", "2.24-11+deb9"},
	{identity{"debian", "10"}, "buster", "2.28-10+deb10"},
	{identity{"debian", "11"}, "bullseye", "2.31-13+deb11"},
	{identity{"debian", "12"}, "bookworm", "2.36-9+deb12"},
	{identity{"debian", "13"}, "trixie", "2.41-12"},
}

// debianIdentity goes by the C library, or else by the tags that stable updates carry.
// A release inherits a few tagged packages from the one before it, so the tags must be all but unanimous.
func debianIdentity(packages []*deps.Package) identity {
	var ubuntu, derived int
	var byLibc []identity
	for _, p := range packages {
		if strings.Contains(p.Version, "ubuntu") {
			ubuntu++
		}
		if strings.Contains(p.Version, "deepin") || strings.Contains(p.Version, "kylin") {
			derived++
		}
		if p.Name != "libc6" {
			continue
		}
		for _, release := range debianReleases {
			if strings.HasPrefix(p.Version, release.libc) && !slices.Contains(byLibc, release.identity) {
				byLibc = append(byLibc, release.identity)
			}
		}
	}
	var id identity
	isDerivative := derived*50 > len(packages) // over 2%
	isUbuntu := ubuntu*5 > len(packages)       // over 20%
	switch {
	case isDerivative || len(byLibc) > 1:
		return identity{}
	case len(byLibc) == 1:
		return byLibc[0]
	case isUbuntu:
		id.distribution = "ubuntu"
	}
	return id.or(mostPackages(packages, func(version string) identity { return numberedBy(updateTag(), version) }, 3, 0.9))
}

var updateTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:ubuntu\d*[.~]|build0\.|-.*~)([12]\d\.(?:04|10))(?:$|\D)|[+~]deb(\d+)u\d+$`)
})

// numberedBy applies a pattern whose first group is an Ubuntu series and whose second is a Debian one.
func numberedBy(pattern *regexp.Regexp, text string) identity {
	match := pattern.FindStringSubmatch(text)
	switch {
	case match == nil:
		return identity{}
	case match[1] != "":
		return identity{"ubuntu", match[1]}
	default:
		return identity{"debian", match[2]}
	}
}

func suiteIdentity(sources []facts.RepositorySource) identity {
	var id identity
	for _, source := range sources {
		codename, _, _ := strings.Cut(source.Suite, "-")
		for _, release := range debianReleases {
			if release.codename != codename {
				continue
			}
			if id != (identity{}) && id != release.identity {
				return identity{}
			}
			id = release.identity
		}
	}
	return id
}

// diskIdentity reads the label of an installation image: Ubuntu-Server 18.04.2 LTS, or Debian GNU/Linux 12.5.0.
func diskIdentity(fsys fs.FS) identity {
	text, err := textfile.Read(fsys, ".disk/info")
	if err != nil {
		return identity{}
	}
	return numberedBy(regexp.MustCompile(`^Ubuntu\S* (\d\d\.\d\d)|^Debian GNU/Linux (\d+)`), text)
}

// Codename returns that of a long-lived release of Debian or Ubuntu, or nothing. Older ones do not give it in os-release.
func Codename(distribution, series string) string {
	for _, release := range debianReleases {
		if release.identity == (identity{distribution, series}) {
			return release.codename
		}
	}
	return ""
}
