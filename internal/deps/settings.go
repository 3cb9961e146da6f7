package deps

import (
	"path"
	"slices"
	"strings"
)

// Settings are those of yum, dnf and apt.
type Settings struct {
	// Platform is the stream of the platform module, such as el9.
	Platform string `json:"platform,omitempty"`
	// Streams maps a module to its enabled stream, or to nothing if it is disabled.
	Streams map[string]string `json:"streams,omitempty"`
	// FailSafe is the metadata that dnf keeps of enabled streams, and uses when no repository has it.
	FailSafe []ModuleBuild `json:"failSafe,omitempty"`
	// InstallOnly names capabilities whose packages are installed side by side, as kernels are.
	InstallOnly []string `json:"installOnly,omitempty"`
	// Excludes are patterns of packages that the manager will not see in any repository.
	Excludes []string `json:"excludes,omitempty"`
	// Includes, if there are any, are patterns of the only packages that it will see.
	Includes []string `json:"includes,omitempty"`
	// Locks maps a package to the patterns of the only versions that versionlock allows.
	Locks map[string][]string `json:"locks,omitempty"`
	// Bans are the patterns of name-version-release that versionlock forbids.
	Bans []string `json:"bans,omitempty"`
	// Protected are the packages that yum 3 will not remove, besides itself and systemd.
	Protected []string `json:"protected,omitempty"`
	// AllArches says that yum 3 installs a wanted name for every architecture: multilib_policy=all.
	AllArches bool `json:"allArches,omitempty"`
	// Ranges are the locks of dnf 5, and those whose name is a pattern.
	Ranges []Range `json:"ranges,omitempty"`
	// NoRecommends says that weak dependencies are turned off.
	NoRecommends bool `json:"noRecommends,omitempty"`

	Pins []Pin `json:"pins,omitempty"`
	// Holds are the Debian packages that are on hold and not installed.
	Holds []Step `json:"holds,omitempty"`
	// DefaultRelease is APT::Default-Release.
	DefaultRelease string `json:"defaultRelease,omitempty"`
}

// Pin is an entry of apt's preferences that goes by version alone.
type Pin struct {
	// Packages and Version are patterns.
	Packages []string `json:"packages"`
	Version  string   `json:"version"`
	Priority int      `json:"priority"`
}

// matchesAny takes patterns as fnmatch does.
func matchesAny(patterns []string, texts ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(texts, func(text string) bool {
			matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), text) // a bad pattern matches nothing
			return matched
		})
	})
}
