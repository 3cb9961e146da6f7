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
	return r.name + " " + [...]string{"", "<", "=", "<=", ">", "<>", ">=", "<=>"}[r.bound] + " " + r.version
}

// syntax reads relations as one family spells them.
type syntax struct{ Family osdetect.Family }

// split yields the entries of a list of relations, each with its offset in the list.
func (f syntax) split(list string) iter.Seq2[int, string] {
	if f.Family == osdetect.Debian {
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
func (f syntax) parse(text string) relation {
	if f.Family == osdetect.Debian {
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
		b, text = b|1<<sign, text[1:]
	}
	return b, strings.TrimSpace(text)
}

// accepts says whether what a package offers under the relation's name is in its range.
func (f syntax) accepts(wanted, offered relation) bool {
	switch {
	case wanted.bound == 0:
		return true
	case f.Family == osdetect.Debian:
		return offered.bound == equal && wanted.bound&boundOf(Compare(f.Family, offered.version, wanted.version)) != 0
	case offered.bound == 0 || wanted.bound&offered.bound&(older|newer) != 0:
		return true
	}
	return rpmRangesMeet(wanted, offered)
}

func boundOf(order int) bound { return 1 << (order + 1) }

// rpmRangesMeet treats a version without a release as standing for every release of it.
func rpmRangesMeet(wanted, offered relation) bool {
	o, w := splitVersion(offered.version), splitVersion(wanted.version)
	order := cmp.Or(compareNumbers(o.epoch, w.epoch), compareRPMPart(o.upstream, w.upstream))
	switch {
	case order != 0:
	case o.release == "" && w.release != "":
		return offered.bound&equal != 0
	case w.release == "" && o.release != "":
		return wanted.bound&equal != 0
	default:
		order = compareRPMPart(o.release, w.release)
	}
	if order == 0 {
		return wanted.bound&offered.bound != 0
	}
	return wanted.bound&boundOf(order) != 0 || offered.bound&boundOf(-order) != 0
}

// self is the relation that a package satisfies by its own name.
func (p *Package) self() relation { return relation{name: p.Name, bound: equal, version: p.Version} }
