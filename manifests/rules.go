package manifests

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/osdetect"
)

// ErrNoRule means that the installer has no image name for a system.
var ErrNoRule error = words.Error("no rule names an ISO for this system")

// ImagePath returns the path that the installer opens for a node, relative to Images.Folder.
func (m *Manifest) ImagePath(node osdetect.Release) (string, error) {
	for _, rule := range m.Images.Rules {
		if rule.When.matches(node) {
			return expand(rule.Path, placeholders(node))
		}
	}
	return "", ErrNoRule
}

// InstallsOn reports whether the installer installs packages on a node by itself.
func (m *Manifest) InstallsOn(node osdetect.Release) bool {
	only := m.Packages.OnlyOn
	return len(only) == 0 || slices.ContainsFunc(only, func(match Match) bool { return match.matches(node) })
}

// For returns the names that apply to a family.
func (n Names) For(family osdetect.Family) []string {
	switch family {
	case osdetect.RPM:
		return slices.Concat(n.All, n.RPM)
	case osdetect.Debian:
		return slices.Concat(n.All, n.Deb)
	}
	return slices.Clone(n.All)
}

func (m Match) matches(node osdetect.Release) bool {
	return m.matchesDistribution(node) && m.matchesVersion(node) && m.matchesArch(node)
}

func (m Match) matchesDistribution(node osdetect.Release) bool {
	return allows(m.ID, node.ID) && allows(m.IDLike, node.IDLike) && allows(m.Family, string(node.Family))
}

func (m Match) matchesVersion(node osdetect.Release) bool {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	versionWords := strings.FieldsFunc(node.Version, isSeparator)
	return allows(m.Version, node.Release, node.Series, node.VersionID) && allows(m.VersionHas, versionWords...)
}

func (m Match) matchesArch(node osdetect.Release) bool {
	arches := make([]string, len(m.Arch))
	for i, name := range m.Arch {
		arches[i], _ = osdetect.Arch(name)
	}
	return allows(arches, node.Arch)
}

// allows reports whether one of the node's values is allowed. A key that is not given allows all.
func allows(allowed []string, values ...string) bool {
	for _, one := range allowed {
		if slices.ContainsFunc(values, func(value string) bool { return strings.EqualFold(one, value) }) {
			return true
		}
	}
	return len(allowed) == 0
}

func placeholders(node osdetect.Release) map[string]string {
	number, _, _ := strings.Cut(node.Release, " ") // without a service pack
	major, rest, _ := strings.Cut(number, ".")
	minor, _, _ := strings.Cut(rest, ".")
	machine := node.Arch
	if named, found := arch.Named(node.Arch); found {
		machine = named.Machine
	}
	return map[string]string{
		"id":               node.ID,
		"id_lower":         strings.ToLower(node.ID),
		"version_id":       node.VersionID,
		"version_id_lower": strings.ToLower(node.VersionID),
		"release":          node.Release,
		"series":           node.Series,
		"major":            major,
		"minor":            minor,
		"arch":             node.Arch,
		"machine":          machine,
	}
}

var placeholderPattern = regexp.MustCompile(`\{[^{}]*\}`)

// expand fills in the placeholders. It checks the values too, since they come from a node's files.
func expand(template string, values map[string]string) (string, error) {
	var err error
	expanded := placeholderPattern.ReplaceAllStringFunc(template, func(placeholder string) string {
		value, known := values[strings.Trim(placeholder, "{}")]
		switch {
		case !known:
			names := slices.Sorted(maps.Keys(values))
			err = words.Errorf("unknown placeholder %s; there are {%s}", placeholder, strings.Join(names, "}, {"))
		case value == "":
			err = words.Errorf("the name is %s, and the node's release files do not give %s", template, placeholder)
		case strings.Contains(value, "/"):
			err = words.Errorf("the node gives %q for %s, which cannot be part of a file name", value, placeholder)
		}
		return value
	})
	if err != nil {
		return "", err
	}
	if err := checkBundlePath(expanded); err != nil {
		return "", err
	}
	return path.Clean(expanded), nil
}

func checkTemplate(template string) error {
	values := placeholders(osdetect.Release{})
	for name := range values {
		values[name] = name
	}
	expanded, err := expand(template, values)
	if err != nil {
		return err
	}
	unclosed := strings.ContainsAny(expanded, "{}")
	isFolder := expanded == "." || strings.HasSuffix(template, "/")
	if unclosed || isFolder {
		return words.Errorf("expected a file name with every { closed, found %q", template)
	}
	return nil
}
