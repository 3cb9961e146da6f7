package yumconf

import (
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/deps"
)

// Repository returns the options that hold for a repository: what it inherits from main, then its own,
// then dnf 5's overrides.
func (c Conf) Repository(id string, own *Section) *Section {
	inherited := []string{"enabled", "gpgcheck", "repo_gpgcheck"}
	if c.Manager != deps.Yum {
		inherited = append(inherited, "skip_if_unavailable")
	}
	repository := &Section{Name: id, Line: own.Line, Options: map[string]*Option{}}
	for _, key := range inherited {
		if option := c.Main.Options[key]; option != nil {
			repository.Options[key] = option
		}
	}
	c.apply(repository, own)
	for _, override := range c.overrides {
		if matched, _ := path.Match(c.Vars.Expand(override.Name), id); matched { // a bad pattern matches nothing
			c.apply(repository, override)
		}
	}
	return repository
}

// IsOverride says whether an option of a repository comes from an override.
func (o *Option) IsOverride() bool { return strings.Contains(o.File, "/repos.override.d/") }

// Unsigned returns the options that would hold for a source that an installer writes, which says only
// where it is, that it is enabled, and that its packages are not to be verified.
func (c Conf) Unsigned() *Section {
	return c.Repository("", Parse(c.Manager, []byte("[new]\nenabled=1\ngpgcheck=0\n")).Section("new"))
}

// Filters returns the patterns of the packages that main or a repository hides, and of the only ones that it shows.
func (c Conf) Filters(s *Section) (excludes, includes []string) {
	everywhere := "all"
	if c.Dnf5 {
		everywhere = "*"
	}
	disabled := c.Main.List("disable_excludes", c.Vars)
	if slices.Contains(disabled, everywhere) || slices.Contains(disabled, s.Name) {
		return nil, nil
	}
	excludes = s.List("exclude", c.Vars)
	if c.Manager != deps.Yum {
		excludes = append(excludes, s.List("excludepkgs", c.Vars)...)
	}
	if c.Manager != deps.Yum || s.Name != "main" {
		includes = s.List("includepkgs", c.Vars)
	}
	return excludes, includes
}

// apply puts the options of a later section on top of those so far.
func (c Conf) apply(into, later *Section) {
	if into.Options == nil {
		*into = Section{Name: later.Name, Options: map[string]*Option{}}
	}
	for key, option := range later.Options {
		earlier := into.Options[key]
		switch key {
		case "enabled", "gpgcheck", "repo_gpgcheck", "skip_if_unavailable":
			if !later.isBool(key) {
				continue
			}
		case "exclude", "excludepkgs", "includepkgs", "installonlypkgs":
			if earlier != nil && !later.startsAfresh(key) {
				option = &Option{File: option.File, Span: option.Span, parts: []string{into.Get(key), later.Get(key)}}
			}
		}
		into.Options[key] = option
	}
	if c.Dnf5 {
		c.applyChecksOfDnf5(into, later)
	}
}

// applyChecksOfDnf5 knows gpgcheck's new name, and follows apply_gpgcheck_policy.
func (c Conf) applyChecksOfDnf5(into, later *Section) {
	policy := c.Main.Get("gpgcheck_policy")
	coversIndex := policy == "full" || policy == "all"
	if coversIndex && later.isBool("gpgcheck") && !later.isBool("repo_gpgcheck") {
		into.Options["repo_gpgcheck"] = later.Options["gpgcheck"]
	}
	if later.isBool("pkg_gpgcheck") {
		into.Options["gpgcheck"] = later.Options["pkg_gpgcheck"]
	}
}

func (s *Section) isBool(key string) bool { return s.Bool(key, true) == s.Bool(key, false) }

// startsAfresh says that a list begins with an empty item, which clears what came before it.
func (s *Section) startsAfresh(key string) bool {
	value := s.Get(key)
	return value == "" || value[0] == ','
}
