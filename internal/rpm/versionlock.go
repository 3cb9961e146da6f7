package rpm

import (
	"regexp"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/rpm/yumconf"
)

// readLocks reads dnf 5's own locks, or those of the plugin that yum and dnf 4 have.
func readLocks(files optional.Files, conf yumconf.Conf, settings *deps.Settings) {
	if conf.Dnf5 {
		settings.Ranges = readRanges(files)
		return
	}
	plugin, enabled := conf.Plugin(files, "versionlock")
	name := strings.TrimPrefix(plugin.Get("locklist"), "file://")
	if !enabled || name == "" {
		return
	}
	if _, found := files.Stat(name); !found {
		files.Report(words.Errorf("the versionlock plugin's list is not a file on this node, and %s fails without that list", conf.Manager))
	}
	for line := range strings.Lines(files.Text(name)) {
		addLock(settings, strings.TrimSpace(line))
	}
}

// lockPattern finds a name, a version and perhaps a release. yum writes 0:bash-4.2-1.el7.* and dnf bash-0:4.4-1.el8.*,
// and people write docker-ce-19.03.* too. A version starts with a digit, which tells it from the end of a name.
var lockPattern = sync.OnceValue(func() *regexp.Regexp {
	const epoch = `(?:[\d*]+:)?`
	const arch = `(?:\.\*|\.noarch|\.x86_64|\.aarch64|\.i686|\.ppc64le|\.s390x|\.loongarch64)?`
	withRelease := epoch + `([^#\s]\S*)-(?:[\d*]+:([^-\s]+)|([\d*][^-\s]*))-([^-\s]+?)` + arch
	withoutRelease := epoch + `([^#\s]\S*)-` + epoch + `([\d*][^-\s]*)`
	return regexp.MustCompile(`^(?:` + withRelease + `|` + withoutRelease + `)$`)
})

func addLock(settings *deps.Settings, line string) {
	pattern, isBan := strings.CutPrefix(line, "!")
	name, version := splitLock(pattern)
	switch {
	case isBan:
		settings.Bans = append(settings.Bans, name+"-"+version)
	case version == anyVersion:
	case strings.ContainsAny(name, "*?["):
		settings.Ranges = append(settings.Ranges, deps.Range{Name: name, Conditions: []deps.Condition{{Key: deps.KeyPattern, Value: version}}})
	default:
		if settings.Locks == nil {
			settings.Locks = map[string][]string{}
		}
		settings.Locks[name] = append(settings.Locks[name], version)
	}
}

const anyVersion = "[0-9]*-*"

// splitLock returns the patterns of the name and of version-release. A comment reads as a name that no package has.
func splitLock(pattern string) (name, version string) {
	match := lockPattern().FindStringSubmatch(pattern)
	switch {
	case match == nil:
		return pattern, anyVersion
	case match[1] != "":
		return match[1], match[2] + match[3] + "-" + match[4]
	}
	return match[5], match[6] + "-*"
}

// readRanges reads versionlock.toml, as libdnf5's VersionlockConfig does.
func readRanges(files optional.Files) []deps.Range {
	const name = "/etc/dnf/versionlock.toml"
	var locks struct {
		Version  string
		Packages []deps.Range
	}
	text := strings.ToValidUTF8(files.Text(name), "?") // a comment in GBK
	_, err := toml.Decode(text, &locks)
	if !files.OK(name, err) || locks.Version != "1.0" {
		return nil
	}
	return locks.Packages
}
