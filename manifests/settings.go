package manifests

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/repo/identity"
)

// Settings are values by their keys: those of an installer's config, and those that docs/manifests.md lists.
type Settings map[string]string

// Conditions must all hold. Each is "KEY is set", "KEY is unset", or KEY, one of = != >= <, and a value.
// = and != take several values with | between them; >= and < compare the numbers in a version.
type Conditions []string

var (
	whenPattern       = regexp.MustCompile(`^([\w.-]+) (?:is (?:set|unset)|(?:=|!=|>=|<) \S+)$`)
	assignmentPattern = regexp.MustCompile(`^[\w.-]+=`)
	settingPattern    = regexp.MustCompile(`\{[\w.-]+\}`)
)

func checkWhen(value string) error {
	if !whenPattern.MatchString(value) {
		return words.Errorf("expected KEY is set, KEY is unset, or KEY, one of = != >= < and a value, found %q", value)
	}
	return nil
}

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

// Hold reports whether the settings meet every condition. A setting without a value is neither less nor more than any.
func (c Conditions) Hold(settings Settings) bool {
	return !slices.ContainsFunc(c, func(condition string) bool { return !holds(condition, settings) })
}

func holds(condition string, settings Settings) bool {
	key, rest, _ := strings.Cut(condition, " ")
	operator, operand, _ := strings.Cut(rest, " ")
	value := settings[key]
	switch operator {
	case "=":
		return slices.Contains(strings.Split(operand, "|"), value)
	case "!=":
		return !slices.Contains(strings.Split(operand, "|"), value)
	case ">=":
		return value != "" && identity.Compare(value, operand) >= 0
	case "<":
		return value != "" && identity.Compare(value, operand) < 0
	}
	return (value != "") == (operand == "set")
}

// Keys returns the keys that the conditions read, each once.
func (c Conditions) Keys() (keys []string) {
	for _, condition := range c {
		key, _, _ := strings.Cut(condition, " ")
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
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
