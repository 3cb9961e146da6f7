package osdetect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/optional"
)

// identify reads what the system says of itself, from the most telling file that it has.
func identify(files optional.Files) (Release, bool) {
	for _, source := range []func(optional.Files) Release{fromOSRelease, fromBanners, fromLSB, fromDebianVersion} {
		if release := source(files); release.ID != "" {
			return release, true
		}
	}
	return Release{}, false
}

func fromOSRelease(files optional.Files) Release {
	for _, name := range []string{"etc/os-release", "usr/lib/os-release"} {
		values := assignments(files.Text(name))
		if values["ID"] == "" && values["NAME"] == "" {
			continue
		}
		id := cmp.Or(values["ID"], "linux") // the default that os-release(5) gives
		return Release{
			ID:        id,
			Name:      cmp.Or(values["NAME"], id),
			Release:   values["VERSION_ID"],
			VersionID: values["VERSION_ID"],
			Version:   values["VERSION"],
			IDLike:    values["ID_LIKE"],
			Platform:  values["PLATFORM_ID"],
			Codename:  values["VERSION_CODENAME"],
		}
	}
	return Release{}
}

// fromBanners reads the one-line *-release files. A distribution's own file comes before
// those that rebuilds keep for compatibility: on Oracle Linux, redhat-release names Red Hat.
func fromBanners(files optional.Files) Release {
	shared := []string{"system-release", "centos-release", "redhat-release"}
	var own []string
	for _, name := range files.List("etc") {
		name = path.Base(name)
		isOwn := strings.HasSuffix(name, "-release") && !slices.Contains(shared, name)
		if isOwn && !files.IsFolder("etc/"+name) {
			own = append(own, name)
		}
	}
	for _, name := range append(own, shared...) {
		if release := parseBanner(files.Text("etc/" + name)); release.ID != "" {
			return release
		}
	}
	return Release{}
}

// parseBanner reads "CentOS Linux release 7.8.2003 (Core)".
func parseBanner(text string) Release {
	for line := range strings.Lines(text) {
		name, rest, found := strings.Cut(strings.TrimSpace(line), " release ")
		if !found || strings.HasPrefix(name, "#") || strings.Contains(name, "=") {
			continue
		}
		rest = strings.TrimSpace(rest)
		if number, _, _ := strings.Cut(rest, " "); numeric(strings.TrimPrefix(number, "V")) != "" {
			return Release{ID: idOf(name), Name: name, Release: rest}
		}
	}
	return Release{}
}

func fromLSB(files optional.Files) Release {
	values := assignments(files.Text("etc/lsb-release"))
	name := values["DISTRIB_ID"]
	return Release{ID: idOf(name), Name: name, Release: values["DISTRIB_RELEASE"]}
}

func fromDebianVersion(files optional.Files) Release {
	if version := debianVersion(files); version != "" {
		return Release{ID: "debian", Name: "Debian", Release: version}
	}
	return Release{}
}

func debianVersion(files optional.Files) string {
	for line := range strings.Lines(files.Text("etc/debian_version")) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			return line
		}
	}
	return ""
}

// assignments reads the shell variables of os-release and lsb-release.
func assignments(text string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if key, value, found := strings.Cut(line, "="); found {
			values[strings.TrimSpace(key)] = unquote(strings.TrimSpace(value))
		}
	}
	return values
}

// unquote takes off quotes, escapes and a trailing comment as a shell would, but keeps bare spaces.
func unquote(value string) string {
	var out []byte
	var quote byte
	for i := 0; i < len(value); i++ {
		c := value[i]
		switch {
		case c == '\\' && isEscapable(value[i+1:], quote):
			i++
			out = append(out, value[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && c == '#' && endsInSpace(value[:i]):
			return strings.TrimSpace(string(out))
		default:
			out = append(out, c)
		}
	}
	return strings.TrimSpace(string(out))
}

// isEscapable says whether a backslash before rest takes its first character as it is, inside this quote or none.
func isEscapable(rest string, quote byte) bool {
	switch {
	case rest == "", quote == '\'':
		return false
	case quote == '"':
		return strings.ContainsAny(rest[:1], "\"\\$`")
	}
	return true
}

func endsInSpace(text string) bool {
	return strings.HasSuffix(text, " ") || strings.HasSuffix(text, "\t")
}
