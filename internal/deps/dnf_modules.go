package deps

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// moduleFilter is dnf's view of modules: the packages of streams that are not active are hidden, and so is
// any other package that has or provides the name of one in an active stream.
type moduleFilter struct {
	// streams maps the artifacts of every build to its stream, and active holds those of active builds.
	streams map[string]string
	active  map[string]bool
	// claimed maps the names of active artifacts to their stream.
	claimed map[string]string
}

func newModuleFilter(modules Modules, settings Settings) moduleFilter {
	builds := slices.Concat(modules.Builds, settings.FailSafe)
	a := newActivation(builds, modules.Defaults, settings)
	f := moduleFilter{streams: map[string]string{}, active: map[string]bool{}, claimed: map[string]string{}}
	for i, build := range builds {
		stream := build.Name + ":" + build.Stream
		for _, artifact := range build.Artifacts {
			f.streams[artifact] = stream
			if !a.active[&builds[i]] {
				continue
			}
			f.active[artifact] = true
			name := artifactName(artifact)
			if name != "" && !slices.Contains(a.demodularized(build), name) {
				f.claimed[name] = stream
			}
		}
	}
	return f
}

// artifactName is empty for a source package, which hides nothing.
func artifactName(artifact string) string {
	parts := strings.Split(artifact, "-")
	if len(parts) < 3 || strings.HasSuffix(artifact, ".src") || strings.HasSuffix(artifact, ".nosrc") {
		return ""
	}
	return strings.Join(parts[:len(parts)-2], "-")
}

func (p *Package) artifact() string {
	if splitVersion(p.Version).epoch == "" {
		return p.Name + "-0:" + p.Version + "." + p.Arch
	}
	return p.Name + "-" + p.Version + "." + p.Arch
}

// hides says why dnf does not see a package.
func (f moduleFilter) hides(p *Package) hiding {
	if len(f.streams) == 0 || f.active[p.artifact()] {
		return hiding{}
	}
	if stream := f.streams[p.artifact()]; stream != "" {
		return hiding{hiddenInInactiveStream, stream}
	}
	stream := f.claimed[p.Name]
	for _, entry := range rpmSyntax.split(p.Provides) {
		stream = cmp.Or(stream, f.claimed[firstWord(entry)])
	}
	if stream != "" {
		return hiding{hiddenByStream, stream}
	}
	return hiding{}
}

// lacksMetadata says that dnf will pick a package and then refuse to install it. The index does not hold the
// header that dnf goes by, but module builds are marked in their release: 1.module_el8 or 1.module+el8.
func (f moduleFilter) lacksMetadata(p *Package) bool {
	modular := strings.Contains(p.Version, ".module_") || strings.Contains(p.Version, ".module+")
	return modular && !f.active[p.artifact()]
}

// activation finds the builds of enabled and default streams whose own requirements can be met.
type activation struct {
	platform string
	builds   map[string][]*ModuleBuild
	// chosen maps a module to its stream, or to nothing if it is disabled.
	chosen map[string]string
	// active has an entry for each build that has been looked at.
	active map[*ModuleBuild]bool
}

func newActivation(builds []ModuleBuild, defaults map[string]string, settings Settings) *activation {
	a := &activation{
		platform: settings.Platform,
		builds:   map[string][]*ModuleBuild{},
		chosen:   map[string]string{},
		active:   map[*ModuleBuild]bool{},
	}
	for i, build := range builds {
		a.builds[build.Name] = append(a.builds[build.Name], &builds[i])
	}
	maps.Copy(a.chosen, defaults)
	maps.Copy(a.chosen, settings.Streams)
	for _, module := range slices.Sorted(maps.Keys(a.chosen)) {
		a.activate(module)
	}
	return a
}

// activate says whether the module's chosen stream has an active build.
func (a *activation) activate(module string) bool {
	found := false
	for _, build := range a.builds[module] {
		if build.Stream != a.chosen[module] {
			continue
		}
		if _, seen := a.active[build]; !seen {
			a.active[build] = true // modules may require each other
			a.active[build] = len(build.Requires) == 0 || slices.ContainsFunc(build.Requires, a.meets)
		}
		found = found || a.active[build]
	}
	return found
}

func (a *activation) meets(requires map[string][]string) bool {
	if a.platform != "" && !allowsStream(requires["platform"], a.platform) {
		return false
	}
	for _, module := range slices.Sorted(maps.Keys(requires)) {
		if module == "platform" {
			continue
		}
		for _, build := range a.builds[module] {
			if _, decided := a.chosen[module]; !decided && allowsStream(requires[module], build.Stream) {
				a.chosen[module] = build.Stream
			}
		}
		if !allowsStream(requires[module], a.chosen[module]) || !a.activate(module) {
			return false
		}
	}
	return true
}

func allowsStream(streams []string, stream string) bool {
	if len(streams) > 0 && !strings.HasPrefix(streams[0], "-") {
		return slices.Contains(streams, stream)
	}
	return !slices.Contains(streams, "-"+stream)
}

// demodularized is what the newest build of the same stream says.
func (a *activation) demodularized(build ModuleBuild) []string {
	for _, other := range a.builds[build.Name] {
		if other.Stream == build.Stream && other.Version > build.Version {
			build = *other
		}
	}
	return build.Demodularized
}
