// Package deb reads apt's metadata and dpkg's list of installed packages.
package deb

import (
	"io"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb/deb822"
	"github.com/gapready/gapready/internal/deps"
)

// entry is the fields of one package's stanza that matter here.
type entry struct {
	name, version, arch, source, multiArch, priority, essential, protected, status []byte
	provides, preDepends, depends, conflicts, breaks, replaces                     []byte
	recommends, suggests, enhances                                                 []byte
	filename, size, checksum                                                       []byte
	hash                                                                           string
	// repeated says that Package stands twice, and length is that of all the values but the checksum.
	repeated bool
	length   int
}

func (e *entry) set(field deb822.Field) {
	var buffer [16]byte
	if len(field.Name) > len(buffer) {
		return
	}
	lower := buffer[:len(field.Name)]
	for i, c := range field.Name {
		lower[i] = c | 0x20 // leaves digits and the hyphen as they are
	}
	switch string(lower) {
	case "package":
		e.repeated = e.name != nil
	case "md5sum":
		e.offerChecksum("md5:", field.Value())
	case "sha1":
		e.offerChecksum("sha1:", field.Value())
	case "sha256":
		e.offerChecksum("sha256:", field.Value())
	case "sha512":
		e.offerChecksum("sha512:", field.Value())
	}
	if place := e.placeOf(lower); place != nil {
		*place = field.Value()
		e.length += len(*place)
	}
}

// placeOf returns where the value of a field is kept, or nil. Its name is in lower case.
func (e *entry) placeOf(name []byte) *[]byte {
	switch string(name) {
	case "package":
		return &e.name
	case "version":
		return &e.version
	case "architecture":
		return &e.arch
	case "source":
		return &e.source
	case "multi-arch":
		return &e.multiArch
	case "priority":
		return &e.priority
	case "essential":
		return &e.essential
	case "protected", "important":
		return &e.protected
	case "status":
		return &e.status
	case "provides":
		return &e.provides
	case "pre-depends":
		return &e.preDepends
	case "depends":
		return &e.depends
	case "conflicts":
		return &e.conflicts
	case "breaks":
		return &e.breaks
	case "replaces":
		return &e.replaces
	case "recommends":
		return &e.recommends
	case "suggests":
		return &e.suggests
	case "enhances":
		return &e.enhances
	case "filename":
		return &e.filename
	case "size":
		return &e.size
	}
	return nil
}

// offerChecksum keeps SHA-256, which processors speed up, and otherwise the longest.
func (e *entry) offerChecksum(hash string, sum []byte) {
	isLongest := e.hash != "sha256:" && len(sum) > len(e.checksum)
	if hash == "sha256:" || isLongest {
		e.hash = hash
		e.checksum = sum
	}
}

// toPackage copies the fields out of the reader's buffer, into one allocation.
func (e *entry) toPackage() (*deps.Package, error) {
	if e.repeated {
		return nil, words.Errorf("the entry of %.80s and the one before it run together", e.name)
	}
	if len(e.name) == 0 {
		return nil, words.Errorf("an entry has no Package field")
	}
	if len(e.version) == 0 || len(e.arch) == 0 {
		return nil, words.Errorf("the entry of %.80s has no Version or no Architecture", e.name)
	}
	var text strings.Builder
	text.Grow(len(e.hash) + len(e.checksum) + e.length + 16*len(deps.ListSeparator))
	add := func(values ...[]byte) string {
		start := text.Len()
		for _, value := range values {
			if len(value) > 0 {
				text.Write(value)
				text.WriteString(deps.ListSeparator)
			}
		}
		return strings.TrimSuffix(text.String()[start:], deps.ListSeparator)
	}
	// The relations go in the order in which apt reads them, so that Mentions costs no second copy.
	p := &deps.Package{Name: add(e.name), Requires: add(e.preDepends, e.depends), Conflicts: add(e.conflicts), Breaks: add(e.breaks)}
	p.Recommends = add(e.recommends)
	add(e.suggests)
	p.Replaces = add(e.replaces)
	add(e.enhances)
	p.Provides = add(e.provides)
	p.Mentions = text.String()
	p.Version = add(e.version)
	p.Arch = add(e.arch)
	p.Source = add(e.source)
	p.Path = add(e.filename)
	start := text.Len()
	text.WriteString(e.hash)
	text.Write(e.checksum)
	p.Checksum = text.String()[start:]
	p.MultiArch = multiArchOf(e.multiArch)
	p.Priority = priorityOf(e.priority)
	p.Essential = string(e.essential) == "yes" || string(e.protected) == "yes"
	return p, nil
}

func multiArchOf(value []byte) deps.MultiArch {
	switch string(value) {
	case "same":
		return deps.MultiArchSame
	case "foreign":
		return deps.MultiArchForeign
	case "allowed":
		return deps.MultiArchAllowed
	}
	return deps.MultiArchNo
}

func priorityOf(value []byte) deps.Priority {
	switch string(value) {
	case "":
		return deps.PriorityUnset
	case "required":
		return deps.PriorityRequired
	case "important":
		return deps.PriorityImportant
	case "standard":
		return deps.PriorityStandard
	case "optional":
		return deps.PriorityOptional
	}
	return deps.PriorityExtra
}

// ReadPackages calls visit with each package of a Packages index. Its Path is the Filename field as written.
func ReadPackages(r io.Reader, visit func(*deps.Package) error) error {
	return deb822.Read(r, func(stanza deb822.Stanza) error {
		var e entry
		if err := stanza.EachField(e.set); err != nil {
			return err
		}
		p, err := e.toPackage()
		if err != nil {
			return err
		}
		p.Size, err = strconv.ParseInt(string(e.size), 10, 64)
		if err != nil || p.Size <= 0 || p.Path == "" {
			return words.Errorf("the entry of %.80s has no Filename or no Size: the index is cut short or damaged", p.Name)
		}
		return visit(p)
	})
}
