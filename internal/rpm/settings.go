package rpm

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/deps"
)

// first returns the text of the first of these files that has any.
func first(node optional.Files, names ...string) string {
	for _, name := range names {
		if text := node.Text(name); text != "" {
			return text
		}
	}
	return ""
}

func list(node optional.Files, dir, suffix string) []string {
	return slices.DeleteFunc(node.List(dir), func(name string) bool { return !strings.HasSuffix(name, suffix) })
}

// readSettings prefers the manager's own files. Since EL8 yum.conf is a link to dnf.conf, until `sed -i` makes it a stale copy.
func readSettings(root rootfs.Root, manager deps.Manager) (deps.Settings, error) {
	var failure error
	node := optional.KeepFirst(root, &failure)
	mainFiles := []string{"/etc/dnf/dnf.conf", "/etc/yum.conf"}
	lockFiles := []string{"/etc/dnf/plugins/versionlock.conf", "/etc/yum/pluginconf.d/versionlock.conf"}
	if manager == deps.Yum {
		slices.Reverse(mainFiles)
		slices.Reverse(lockFiles)
	}
	main := parseINI(first(node, mainFiles...))["main"]
	platform := cmp.Or(main["module_platform_id"], parseINI(first(node, "/etc/os-release", "/usr/lib/os-release"))[""]["PLATFORM_ID"])
	settings := deps.Settings{
		Platform:     strings.TrimPrefix(strings.Trim(platform, `"'`), "platform:"),
		InstallOnly:  splitOption(main["installonlypkgs"]),
		Streams:      readStreams(node),
		NoRecommends: slices.Contains([]string{"0", "no", "false", "off"}, strings.ToLower(main["install_weak_deps"])),
	}
	if disabled := main["disable_excludes"]; !strings.Contains(disabled, "main") && !strings.Contains(disabled, "all") {
		settings.Excludes = splitOption(main["exclude"] + " " + main["excludepkgs"])
		if manager != deps.Yum { // which knows it only in a repository's section
			settings.Includes = splitOption(main["includepkgs"])
		}
	}
	readLocks(node, first(node, lockFiles...), &settings)
	for _, name := range list(node, "/var/lib/dnf/modulefailsafe", ".yaml") {
		modules, err := ReadModules(strings.NewReader(first(node, name)))
		node.OK(name, err)
		settings.FailSafe = append(settings.FailSafe, modules.Builds...)
	}
	return settings, failure
}

func readStreams(node optional.Files) map[string]string {
	sections := map[string]map[string]string{}
	for _, name := range list(node, "/etc/dnf/modules.d", ".module") {
		maps.Copy(sections, parseINI(first(node, name)))
	}
	streams := map[string]string{}
	for module, options := range sections {
		switch options["state"] {
		case "enabled", "1", "true":
			streams[module] = options["stream"]
		case "disabled", "0", "false":
			streams[module] = ""
		}
	}
	return streams
}

// readLocks reads versionlock's list, where yum writes 0:bash-4.2-1.el7.* and dnf bash-0:4.4-1.el8.*.
func readLocks(node optional.Files, conf string, settings *deps.Settings) {
	plugin := parseINI(conf)["main"]
	if plugin["locklist"] == "" || plugin["enabled"] == "0" || strings.EqualFold(plugin["enabled"], "false") {
		return
	}
	lock := regexp.MustCompile(`^(!?)(?:\d+:)?([^#\s]\S*)-(?:\d+:)?([^-\s]+-[^-\s]+?)(?:\.\*|\.noarch|\.x86_64|\.aarch64)?$`)
	settings.Locks = map[string][]string{}
	for line := range strings.Lines(first(node, strings.TrimPrefix(plugin["locklist"], "file://"))) {
		switch match := lock.FindStringSubmatch(strings.TrimSpace(line)); {
		case match == nil:
		case match[1] == "!":
			settings.Bans = append(settings.Bans, match[2]+"-"+match[3])
		default:
			settings.Locks[match[2]] = append(settings.Locks[match[2]], match[3])
		}
	}
}

func splitOption(value string) []string {
	return slices.Collect(strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(", \t\"'", r) }))
}

// parseINI returns the options of each section. An indented line without "=" continues the option before it.
func parseINI(text string) map[string]map[string]string {
	section, key := map[string]string{}, ""
	sections := map[string]map[string]string{"": section}
	for raw := range strings.Lines(text) {
		line := strings.TrimSpace(raw)
		name, value, assigns := strings.Cut(line, "=")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			name, _, _ = strings.Cut(line[1:], "]")
			if sections[name] == nil {
				sections[name] = map[string]string{}
			}
			section, key = sections[name], ""
		case assigns:
			key = strings.TrimSpace(name)
			section[key] = strings.TrimSpace(value)
		case key != "" && raw[0] != line[0] && len(section[key]) < MaxElementSize/64:
			section[key] += " " + line
		}
	}
	return sections
}
