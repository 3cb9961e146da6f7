package deps

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/osdetect"
)

// Origin is the same for siblings: packages that were built together, and that often ask for each other's exact version.
type Origin struct{ source, version string }

// Origin goes by the version alone for an RPM whose source is not known, as in the facts of an older gapready.
func (p *Package) Origin(family osdetect.Family) Origin {
	if family == osdetect.Debian {
		name, version := p.source()
		return Origin{name, version}
	}
	if p.Source != "" {
		return Origin{source: p.Source}
	}
	return p.originByVersion()
}

func (p *Package) originByVersion() Origin {
	return Origin{version: p.Version[strings.IndexByte(p.Version, ':')+1:]}
}

// Siblings tells the packages that go with what some nodes have.
type Siblings struct {
	syntax
	origins map[Origin]bool
	builds  map[Step]bool
}

// NewSiblings takes nodes of one family.
func NewSiblings(family osdetect.Family, nodes []*Installed) Siblings {
	s := Siblings{syntax{family}, map[Origin]bool{}, map[Step]bool{}}
	for _, installed := range nodes {
		for _, p := range installed.packages {
			s.origins[p.Origin(family)] = true
			s.builds[Step{Name: p.Name, Version: p.Version}] = true
		}
	}
	return s
}

// Has says whether a package was built together with one that a node has, or asks for exactly such a one.
func (s Siblings) Has(p *Package) bool {
	if s.origins[p.Origin(s.family)] || s.origins[p.originByVersion()] {
		return true
	}
	return slices.ContainsFunc(s.pinsOf(p), func(pin Step) bool { return s.builds[pin] })
}

// pinsOf returns the exact builds that a package requires, by name and version.
func (f syntax) pinsOf(p *Package) []Step {
	var pins []Step
	for _, entry := range f.split(p.Requires) {
		if !strings.Contains(entry, " = ") && !strings.Contains(entry, "(=") {
			continue
		}
		r := f.parse(entry)
		// An RPM's version without a release, as in python(abi) = 3.9, outlasts updates.
		namesBuild := f.family == osdetect.Debian || strings.Contains(r.version, "-")
		if r.bound == equal && namesBuild {
			pins = append(pins, Step{Name: stepFor(r.name).Name, Version: r.version})
		}
	}
	return pins
}

// Companions returns the installed packages that must be upgraded along when the newest builds of some names arrive,
// because they ask for an exact version of one of those, or of what those ask for exactly. The index may be nil.
func Companions(installed *Installed, index *Index, names []string) []*Package {
	moving := map[string]bool{}
	var move func(name string)
	move = func(name string) {
		if moving[name] {
			return
		}
		moving[name] = true
		builds := installed.Named(name)
		if index != nil {
			builds = append(builds, index.Named(name)...)
		}
		for _, build := range builds {
			for _, pinned := range installed.pinsOf(build) {
				move(pinned.Name)
			}
		}
	}
	for _, name := range names {
		move(name)
	}
	var companions []*Package
	for grown := true; grown; {
		grown = false
		for _, p := range installed.packages {
			pinsMoving := slices.ContainsFunc(installed.pinsOf(p), func(pin Step) bool { return moving[pin.Name] })
			if pinsMoving && !slices.Contains(companions, p) {
				companions = append(companions, p)
				move(p.Name)
				grown = true
			}
		}
	}
	return companions
}
