package manifests

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// Settings are values by their keys: those of an installer's config, and those that docs/manifests.md lists.
type Settings map[string]string

var (
	assignmentPattern = regexp.MustCompile(`^[\w.-]+=`)
	settingPattern    = regexp.MustCompile(`\{[\w.-]+\}`)
)

func checkAssignment(value string) error {
	if !assignmentPattern.MatchString(value) {
		return words.Errorf("expected KEY=VALUE, found %q", value)
	}
	return checkLine(value)
}

func checkEffect(value string) error {
	return oneOf(string(Refused), string(Online), string(Extra), string(OtherBinaries), string(OtherContainerImages),
		string(NeedsArtifact), string(ISOUnused))(value)
}

// Expand puts values in the place of each {KEY}. It also returns the keys that have none.
func (s Settings) Expand(template string) (text string, unset []string) {
	text = settingPattern.ReplaceAllStringFunc(template, func(placeholder string) string {
		key := strings.Trim(placeholder, "{}")
		if s[key] == "" {
			unset = append(unset, key)
		}
		return s[key]
	})
	return text, unset
}

// With returns a copy in which more wins.
func (s Settings) With(more Settings) Settings {
	all := Settings{}
	maps.Copy(all, s)
	maps.Copy(all, more)
	return all
}

// WithDefaults returns the given settings, and the defaults for the rest.
func (in *Install) WithDefaults(given Settings) Settings {
	settings := given.With(nil)
	for _, row := range in.Defaults {
		if !row.When.Hold(settings) {
			continue
		}
		for _, assignment := range row.Set {
			key, value, _ := strings.Cut(assignment, "=")
			if given[key] == "" {
				settings[key] = value
			}
		}
	}
	return settings
}

// Cautioned returns the conditions of each caution with that effect that applies.
func (in *Install) Cautioned(effect Effect, settings Settings) (applying []Conditions) {
	for _, caution := range in.Cautions {
		if caution.Effect == effect && caution.When.Hold(settings) {
			applying = append(applying, caution.When)
		}
	}
	return applying
}

// Keys returns every key that a row reads or sets, sorted.
func (in *Install) Keys() []string {
	keys := []string{in.Prerequisites.Systems, in.Prerequisites.AnySystem, in.Prerequisites.Kernel}
	var templates []string
	for _, row := range in.Defaults {
		keys = append(keys, row.When.Keys()...)
		for _, assignment := range row.Set {
			key, _, _ := strings.Cut(assignment, "=")
			keys = append(keys, key)
		}
	}
	for _, row := range in.Cautions {
		keys = append(keys, row.When.Keys()...)
	}
	for _, row := range in.Binaries {
		keys = append(keys, row.When.Keys()...)
		templates = append(templates, row.Version)
	}
	for _, row := range in.ContainerImages {
		keys = append(keys, row.When.Keys()...)
		keys = append(keys, row.RenamedBy.Registry...)
		keys = append(keys, row.RenamedBy.Namespace, row.RenamedBy.Folder, row.RenamedBy.Repository)
		templates = append(templates, row.Names...)
	}
	for _, row := range in.Commands {
		keys = append(keys, row.When.Keys()...)
	}
	_, placeholders := Settings{}.Expand(strings.Join(templates, " "))
	keys = slices.DeleteFunc(append(keys, placeholders...), func(key string) bool { return key == "" })
	slices.Sort(keys)
	return slices.Compact(keys)
}

// CommandLines returns the arguments of each command that installs, in the order in which they are run.
func (in *Install) CommandLines(settings Settings) (commands [][]string) {
	started := false
	for _, row := range in.Commands {
		applies := row.When.Hold(settings)
		if row.Run != "" {
			started = applies
		}
		if !applies || !started {
			continue
		}
		if row.Run != "" {
			commands = append(commands, nil)
		}
		last := &commands[len(commands)-1]
		for _, template := range strings.Fields(row.Run + " " + row.Add) {
			argument, _ := settings.Expand(template)
			*last = append(*last, argument)
		}
	}
	return commands
}
