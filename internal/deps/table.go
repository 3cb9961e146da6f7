package deps

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"strings"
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
	// keep narrows the table to some of its packages.
	keep func(*Package) bool
}

type tableEntry struct {
	hash              uint32
	pkg, offset, next int32
}

func newTable(packages []*Package, list func(*Package) string, separator string, key func(string) string) *table {
	t := &table{packages: packages, list: list, separator: separator, key: key, seed: maphash.MakeSeed()}
	t.keep = func(*Package) bool { return true }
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
		t.entries[i].next = *bucket
		*bucket = int32(i)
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
			e := t.entries[i]
			if e.hash != hash {
				continue
			}
			p := t.packages[e.pkg]
			entry, _, _ := strings.Cut(t.list(p)[e.offset:], t.separator)
			if t.key(entry) == name && t.keep(p) && !yield(p, entry) {
				return
			}
		}
	}
}
