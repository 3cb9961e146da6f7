package yumconf

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/osdetect"
)

// System is what the built-in variables come from.
type System struct {
	Release osdetect.Release
	// Packages are the installed ones, if they are known.
	Packages []*deps.Package
}

func (c *Conf) builtinVars(system System) Vars {
	vars := Vars{}
	if named, found := arch.Named(system.Release.Arch); found {
		vars["arch"] = named.Machine
		vars["basearch"] = named.RPM
	}
	release := c.releasever(system.Packages)
	if release == "" {
		release = c.usualReleasever(system.Release)
	}
	if release != "" {
		vars["releasever"] = release
	}
	return vars
}

// Releasever returns the $releasever that a manager with its default settings takes from the installed packages, or "".
func Releasever(manager deps.Manager, installed []*deps.Package) string {
	return (&Conf{Manager: manager}).releasever(installed)
}

// releasever follows dnf's detect_releasever and yum's _getsysver: the version with which the release package
// provides a name, or else that package's own.
func (c *Conf) releasever(packages []*deps.Package) string {
	names := []string{
		"system-release(releasever)", "system-release", "distribution-release(releasever)", "distribution-release", "redhat-release",
	}
	if c.Manager == deps.Yum {
		names = []string{"system-release(releasever)", "redhat-release"}
		if chosen := c.Main.List("distroverpkg", nil); len(chosen) > 0 {
			names = chosen
		}
	}
	for _, name := range names {
		for _, p := range packages {
			provided, provides := versionProvided(p, name)
			switch {
			case p.Name == name, provides && provided == "":
				return upstreamVersion(p.Version)
			case provides:
				return provided
			}
		}
	}
	return ""
}

func versionProvided(p *deps.Package, name string) (version string, provides bool) {
	if !strings.Contains(p.Provides, name) {
		return "", false
	}
	list := strings.Split(p.Provides, deps.ListSeparator)
	for _, provide := range list {
		if version, exact := strings.CutPrefix(provide, name+" = "); exact {
			return version, true
		}
	}
	return "", slices.Contains(list, name)
}

func upstreamVersion(version string) string {
	version, _, _ = strings.Cut(version[strings.IndexByte(version, ':')+1:], "-")
	return version
}

// usualReleasever is for a node whose packages cannot be listed. Only where the series is a plain number can it be told.
func (c *Conf) usualReleasever(release osdetect.Release) string {
	switch {
	case strings.Trim(release.Series, "0123456789") != "":
		return ""
	case release.ID == "rhel" && c.Manager == deps.Yum:
		return release.Series + "Server"
	}
	return release.Series
}
