package rpm

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/rpm/yumconf"
	"github.com/gapready/gapready/osdetect"
)

// readSettings reads what decides which packages the manager will take.
func readSettings(fsys fs.FS, manager deps.Manager) (deps.Settings, error) {
	var failure error
	files := optional.KeepFirst(fsys, &failure)
	release, _ := osdetect.Detect(fsys) // the finding on the system says why it is not known
	main := readMain(files, manager, "/etc/dnf/dnf.conf", "/etc/yum.conf")
	settings := deps.Settings{
		Platform:     strings.TrimPrefix(cmp.Or(main.Get("module_platform_id"), release.Platform), "platform:"),
		InstallOnly:  main.List("installonlypkgs", nil),
		Streams:      readStreams(files),
		FailSafe:     readFailSafe(files),
		NoRecommends: !main.Bool("install_weak_deps", true),
	}
	if manager == deps.Yum {
		settings.AllArches = main.Get("multilib_policy") == "all"
		settings.Protected = append(main.List("protected_packages", nil), readProtected(files)...)
	}
	disabled := main.List("disable_excludes", nil)
	if !slices.Contains(disabled, "main") && !slices.Contains(disabled, "all") {
		settings.Excludes = append(main.List("exclude", nil), main.List("excludepkgs", nil)...)
		if manager != deps.Yum { // which knows it only in a repository's section
			settings.Includes = main.List("includepkgs", nil)
		}
	}
	plugin := readMain(files, manager, "/etc/dnf/plugins/versionlock.conf", "/etc/yum/pluginconf.d/versionlock.conf")
	if list := plugin.Get("locklist"); list != "" && plugin.Bool("enabled", true) {
		addLocks(&settings, files.Text(strings.TrimPrefix(list, "file://")))
	}
	return settings, failure
}

// readMain prefers the manager's own file. Since EL8 yum.conf is a link to dnf.conf, until `sed -i` makes it a stale copy.
func readMain(files optional.Files, manager deps.Manager, dnfFile, yumFile string) *yumconf.Section {
	names := []string{dnfFile, yumFile}
	if manager == deps.Yum {
		slices.Reverse(names)
	}
	data, _ := files.Bytes(names[0])
	if len(data) == 0 {
		data, _ = files.Bytes(names[1])
	}
	return yumconf.Parse(manager, data).Section("main")
}

// readProtected reads the lists of packages that yum will not remove.
func readProtected(files optional.Files) []string {
	var names []string
	for _, file := range files.List("/etc/yum/protected.d") {
		if path.Ext(file) != ".conf" {
			continue
		}
		for line := range strings.Lines(files.Text(file)) {
			line, _, _ = strings.Cut(line, "#")
			names = append(names, strings.Fields(strings.ReplaceAll(line, ",", " "))...)
		}
	}
	return names
}

func readStreams(files optional.Files) map[string]string {
	streams := map[string]string{}
	for _, name := range files.List("/etc/dnf/modules.d") {
		if path.Ext(name) != ".module" {
			continue
		}
		data, _ := files.Bytes(name)
		for _, module := range yumconf.Parse(deps.Dnf, data).Sections {
			switch module.Get("state") {
			case "enabled", "1", "true":
				streams[module.Name] = module.Get("stream")
			case "disabled", "0", "false":
				streams[module.Name] = ""
			default:
				delete(streams, module.Name)
			}
		}
	}
	return streams
}

func readFailSafe(files optional.Files) []deps.ModuleBuild {
	var builds []deps.ModuleBuild
	for _, name := range files.List("/var/lib/dnf/modulefailsafe") {
		if path.Ext(name) != ".yaml" {
			continue
		}
		modules, err := ReadModules(strings.NewReader(files.Text(name)))
		if files.OK(name, err) {
			builds = append(builds, modules.Builds...)
		}
	}
	return builds
}

// addLocks reads versionlock's list, where yum writes 0:bash-4.2-1.el7.* and dnf bash-0:4.4-1.el8.*.
func addLocks(settings *deps.Settings, list string) {
	const epoch = `(?:\d+:)?`
	lock := regexp.MustCompile(`^(!?)` + epoch + `([^#\s]\S*)-` + epoch + `([^-\s]+-[^-\s]+?)(?:\.\*|\.noarch|\.x86_64|\.aarch64)?$`)
	settings.Locks = map[string][]string{}
	for line := range strings.Lines(list) {
		match := lock.FindStringSubmatch(strings.TrimSpace(line))
		if match == nil {
			continue
		}
		name, version := match[2], match[3]
		if match[1] == "!" {
			settings.Bans = append(settings.Bans, name+"-"+version)
		} else {
			settings.Locks[name] = append(settings.Locks[name], version)
		}
	}
}
