package rpm

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/rpm/yumconf"
	"github.com/gapready/gapready/osdetect"
)

// readSettings reads what decides which packages the manager will take, from whichever source.
func readSettings(fsys fs.FS, manager deps.Manager, packages []*deps.Package) (deps.Settings, error) {
	var failure error
	files := optional.KeepFirst(fsys, &failure)
	release, _ := osdetect.Detect(fsys) // the finding on the system says why it is not known
	conf := yumconf.Read(files, manager, yumconf.System{Release: release, Packages: packages})
	settings := deps.Settings{
		Platform:     strings.TrimPrefix(cmp.Or(conf.Main.Get("module_platform_id"), release.Platform), "platform:"),
		InstallOnly:  conf.Main.List("installonlypkgs", conf.Vars),
		Streams:      readStreams(files),
		FailSafe:     readFailSafe(files),
		NoRecommends: !conf.Main.Bool("install_weak_deps", true),
	}
	if manager == deps.Yum {
		settings.AllArches = conf.Main.Get("multilib_policy") == "all"
		settings.Protected = append(conf.Main.List("protected_packages", conf.Vars), readProtected(files)...)
	}
	settings.Excludes, settings.Includes = conf.Filters(&conf.Main)
	// dnf 5 can exclude from every repository by an override too.
	overridden, _ := conf.Filters(conf.Unsigned())
	settings.Excludes = append(settings.Excludes, overridden...)
	readLocks(files, conf, &settings)
	return settings, failure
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
		file := yumconf.Parse(deps.Dnf, data)
		if file.Flaw == textfile.FlawSyntax {
			files.Report(words.Errorf("%s is malformed on line %d", name, file.FlawLine))
		}
		for _, module := range file.Sections {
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
