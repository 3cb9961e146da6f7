package deps

import (
	"cmp"
	"iter"
	"strings"

	"github.com/gapready/gapready/osdetect"
)

// bound is the set of orders that a relation accepts. None means any version.
type bound uint8

const (
	older bound = 1 << iota
	equal
	newer
)

// signs spells each bound.
var signs = [...]string{"", "<", "=", "<=", ">", "<>", ">=", "<=>"}

// has says whether two bounds share an order.
func (b bound) has(other bound) bool { return b&other != 0 }

// boundOf turns the result of a comparison into older, equal or newer.
func boundOf(order int) bound { return 1 << (order + 1) }

// relation is a name with an optional range of versions.
type relation struct {
	name string
	// arch is Debian's qualifier, as in python3:any.
	arch    string
	bound   bound
	version string
}

func (r relation) String() string {
	if r.bound == 0 {
		return r.name
	}
	return r.name + " " + signs[r.bound] + " " + r.version
}

// syntax reads and compares relations as one family does.
type syntax struct{ family osdetect.Family }

var rpmSyntax = syntax{osdetect.RPM}

// split yields the entries of a list of relations, each with its offset in the list.
func (s syntax) split(list string) iter.Seq2[int, string] {
	if s.family == osdetect.Debian {
		return splitAt(list, ",")
	}
	return splitAt(list, ListSeparator) // a comma alone can be part of an RPM capability
}

func splitAt(list, separator string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for rest := list; rest != ""; {
			for rest != "" && rest[0] <= ' ' {
				rest = rest[1:]
			}
			offset := len(list) - len(rest)
			var entry string
			entry, rest, _ = strings.Cut(rest, separator)
			if entry != "" && !yield(offset, entry) {
				return
			}
		}
	}
}

// parse reads one plain relation. It accepts any text: what makes no sense names nothing that exists.
func (s syntax) parse(text string) relation {
	if s.family == osdetect.Debian {
		return parseDebRelation(text)
	}
	name, rest, _ := strings.Cut(text, " ")
	r := relation{name: name}
	r.bound, r.version = cutBound(rest)
	return r
}

func parseDebRelation(text string) relation {
	var r relation
	name, rest, versioned := strings.Cut(text, "(")
	r.name, r.arch, _ = strings.Cut(strings.TrimSpace(name), ":")
	if versioned {
		rest, _, _ = strings.Cut(strings.TrimSpace(rest), ")")
		r.bound, r.version = cutBound(rest)
		// A lone < or > is an obsolete way to write <= or >=, and no sign at all means =.
		if !strings.HasPrefix(rest, "<<") && !strings.HasPrefix(rest, ">>") {
			r.bound |= equal
		}
	}
	return r
}

func cutBound(text string) (bound, string) {
	var b bound
	for text != "" {
		sign := strings.IndexByte("<=>", text[0])
		if sign < 0 {
			break
		}
		b |= 1 << sign
		text = text[1:]
	}
	return b, strings.TrimSpace(text)
}

// compare orders two versions.
func (s syntax) compare(a, b string) int { return Compare(s.family, a, b) }

// isNewer says whether one package has a later version than another.
func (s syntax) isNewer(a, b *Package) bool { return s.compare(a.Version, b.Version) > 0 }

// accepts says whether what a package offers under the relation's name is in its range.
func (s syntax) accepts(wanted, offered relation) bool {
	switch {
	case wanted.bound == 0:
		return true
	case s.family == osdetect.Debian:
		return offered.bound == equal && wanted.bound.has(boundOf(s.compare(offered.version, wanted.version)))
	case offered.bound == 0:
		return true
	case wanted.bound.has(offered.bound &^ equal): // both are open at the same end
		return true
	}
	return rpmRangesMeet(wanted, offered)
}

// rpmRangesMeet treats a version without a release as standing for every release of it.
func rpmRangesMeet(wanted, offered relation) bool {
	o := splitVersion(offered.version)
	w := splitVersion(wanted.version)
	order := cmp.Or(compareNumbers(o.epoch, w.epoch), compareRPMPart(o.upstream, w.upstream))
	switch {
	case order != 0:
	case o.release == "" && w.release != "":
		return offered.bound.has(equal)
	case w.release == "" && o.release != "":
		return wanted.bound.has(equal)
	default:
		order = compareRPMPart(o.release, w.release)
	}
	if order == 0 {
		return wanted.bound.has(offered.bound)
	}
	return wanted.bound.has(boundOf(order)) || offered.bound.has(boundOf(-order))
}

// self is the relation that a package satisfies by its own name.
func (p *Package) self() relation { return relation{name: p.Name, bound: equal, version: p.Version} }
