package deps

import (
	"slices"
	"strings"
	"sync"

	"github.com/gapready/gapready/osdetect"
)

// catalog is a list of packages with the ways to search it, each built on first use.
type catalog struct {
	syntax
	packages                         []*Package
	names, provides, files, replaces func() *table
}

func newCatalog(family osdetect.Family, packages []*Package) catalog {
	lazy := func(list func(*Package) string, separator string, key func(string) string) func() *table {
		return sync.OnceValue(func() *table { return newTable(packages, list, separator, key) })
	}
	lines := func(list func(*Package) string) func() *table {
		return lazy(list, "\n", func(line string) string { return line })
	}
	relations := func(list func(*Package) string) func() *table {
		if family == osdetect.Debian {
			return lazy(list, ",", func(entry string) string { return parseDebRelation(entry).name })
		}
		return lazy(list, ListSeparator, firstWord)
	}
	return catalog{
		syntax:   syntax{family},
		packages: packages,
		names:    lines(func(p *Package) string { return p.Name }),
		provides: relations(func(p *Package) string { return p.Provides }),
		files:    lines(func(p *Package) string { return p.Files }),
		replaces: relations(func(p *Package) string { return p.Replaces }),
	}
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(text, " ")
	return word
}

// Family returns the format of the packages.
func (c *catalog) Family() osdetect.Family { return c.family }

// Len returns the number of packages.
func (c *catalog) Len() int { return len(c.packages) }

// Packages returns every package. They must not be changed.
func (c *catalog) Packages() []*Package { return c.packages }

// Arch returns the architecture of most packages, in Go's spelling.
func (c *catalog) Arch() string { return MainArch(c.packages) }

// Has says whether there is a package of this name.
func (c *catalog) Has(name string) bool { return len(c.Named(name)) > 0 }

// Named returns the packages of this name, the newest first.
func (c *catalog) Named(name string) []*Package {
	var found []*Package
	for p := range c.names().find(name) {
		found = append(found, p)
	}
	slices.SortStableFunc(found, func(a, b *Package) int { return c.compare(b.Version, a.Version) })
	return found
}

// providers returns the packages that satisfy a relation by name, by a provide or by a file.
func (c *catalog) providers(r relation) []*Package {
	var found []*Package
	add := func(p *Package, offered relation) {
		if c.accepts(r, offered) && !slices.Contains(found, p) {
			found = append(found, p)
		}
	}
	for p := range c.names().find(r.name) {
		add(p, p.self())
	}
	for p, entry := range c.provides().find(r.name) {
		add(p, c.parse(entry))
	}
	if isPath(r.name) {
		for p := range c.files().find(r.name) {
			add(p, relation{})
		}
	}
	return found
}
