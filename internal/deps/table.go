package deps

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/gapready/gapready/osdetect"
)

// table finds packages by the entries of one of their lists. It holds offsets, not strings: a DVD has half a
// million provides, and a Go map of them takes several times the time and memory.
type table struct {
	packages  []*Package
	list      func(*Package) string
	separator string
	// key cuts the name from the start of an entry.
	key     func(entry string) string
	seed    maphash.Seed
	buckets []int32
	entries []tableEntry
}

type tableEntry struct {
	hash              uint32
	pkg, offset, next int32
}

func newTable(packages []*Package, list func(*Package) string, separator string, key func(string) string) *table {
	t := &table{packages: packages, list: list, separator: separator, key: key, seed: maphash.MakeSeed()}
	size := 1
	for _, p := range packages {
		if text := list(p); text != "" {
			size += strings.Count(text, separator[:1]) + 1
		}
	}
	t.entries = make([]tableEntry, 1, size) // entry 0 ends a chain
	for i, p := range packages {
		for offset, entry := range splitAt(list(p), separator) {
			t.entries = append(t.entries, tableEntry{hash: t.hash(key(entry)), pkg: int32(i), offset: int32(offset)})
		}
	}
	t.buckets = make([]int32, 1<<bits.Len(uint(size/2)))
	for i := len(t.entries) - 1; i > 0; i-- {
		bucket := t.bucket(t.entries[i].hash)
		t.entries[i].next, *bucket = *bucket, int32(i)
	}
	return t
}

func (t *table) hash(key string) uint32    { return uint32(maphash.String(t.seed, key)) }
func (t *table) bucket(hash uint32) *int32 { return &t.buckets[int(hash)&(len(t.buckets)-1)] }

// find yields each package that lists the name, in the packages' order, with the whole entry.
func (t *table) find(name string) iter.Seq2[*Package, string] {
	return func(yield func(*Package, string) bool) {
		hash := t.hash(name)
		for i := *t.bucket(hash); i != 0; i = t.entries[i].next {
			if e := t.entries[i]; e.hash == hash {
				p := t.packages[e.pkg]
				entry, _, _ := strings.Cut(t.list(p)[e.offset:], t.separator)
				if t.key(entry) == name && !yield(p, entry) {
					return
				}
			}
		}
	}
}

// catalog is a list of packages with the ways to search it, each built on first use.
type catalog struct {
	family                           osdetect.Family
	packages                         []*Package
	names, provides, files, replaces func() *table
}

func newCatalog(family osdetect.Family, packages []*Package) catalog {
	lazy := func(list func(*Package) string, separator string, key func(string) string) func() *table {
		return sync.OnceValue(func() *table { return newTable(packages, list, separator, key) })
	}
	whole := func(entry string) string { return entry }
	separator, name := ListSeparator, func(entry string) string {
		name, _, _ := strings.Cut(entry, " ")
		return name
	}
	if family == osdetect.Debian {
		separator, name = ",", func(entry string) string { return parseDebRelation(entry).name }
	}
	return catalog{
		family:   family,
		packages: packages,
		names:    lazy(func(p *Package) string { return p.Name }, "\n", whole),
		provides: lazy(func(p *Package) string { return p.Provides }, separator, name),
		files:    lazy(func(p *Package) string { return p.Files }, "\n", whole),
		replaces: lazy(func(p *Package) string { return p.Replaces }, separator, name),
	}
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
	slices.SortStableFunc(found, func(a, b *Package) int { return Compare(c.family, b.Version, a.Version) })
	return found
}

// providers returns the packages that satisfy a relation by name, by a provide or by a file.
func (c *catalog) providers(r relation) []*Package {
	var found []*Package
	add := func(p *Package, offered relation) {
		if (syntax{c.family}).accepts(r, offered) && !slices.Contains(found, p) {
			found = append(found, p)
		}
	}
	for p := range c.names().find(r.name) {
		add(p, p.self())
	}
	for p, entry := range c.provides().find(r.name) {
		add(p, (syntax{c.family}).parse(entry))
	}
	if strings.HasPrefix(r.name, "/") {
		for p := range c.files().find(r.name) {
			add(p, relation{})
		}
	}
	return found
}
