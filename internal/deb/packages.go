package deb

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/deps"
)

// entry is the fields of one package's stanza that matter here.
type entry struct {
	name, version, arch, source, multiArch, priority, essential, protected, status []byte
	provides, preDepends, depends, conflicts, breaks, replaces                     []byte
	recommends, suggests, enhances                                                 []byte
	filename, size, checksum                                                       []byte
	hash                                                                           string
	repeated                                                                       bool
	length                                                                         int
}

func (e *entry) set(key, value []byte) {
	var buffer [16]byte
	if len(key) > len(buffer) {
		return
	}
	lower := buffer[:len(key)]
	for i, c := range key {
		lower[i] = c | 0x20 // leaves digits and the hyphen as they are
	}
	switch string(lower) {
	case "package":
		e.name, e.repeated = value, e.name != nil
	case "version":
		e.version = value
	case "architecture":
		e.arch = value
	case "source":
		e.source = value
	case "multi-arch":
		e.multiArch = value
	case "priority":
		e.priority = value
	case "essential":
		e.essential = value
	case "protected", "important":
		e.protected = value
	case "status":
		e.status = value
	case "provides":
		e.provides = value
	case "pre-depends":
		e.preDepends = value
	case "depends":
		e.depends = value
	case "conflicts":
		e.conflicts = value
	case "breaks":
		e.breaks = value
	case "replaces":
		e.replaces = value
	case "recommends":
		e.recommends = value
	case "suggests":
		e.suggests = value
	case "enhances":
		e.enhances = value
	case "filename":
		e.filename = value
	case "size":
		e.size = value
	case "md5sum":
		e.offerChecksum("md5:", value)
	case "sha1":
		e.offerChecksum("sha1:", value)
	case "sha256":
		e.offerChecksum("sha256:", value)
	case "sha512":
		e.offerChecksum("sha512:", value)
	default:
		return
	}
	e.length += len(value)
}

// offerChecksum keeps SHA-256, which processors speed up, and otherwise the longest.
func (e *entry) offerChecksum(hash string, sum []byte) {
	if hash == "sha256:" || e.hash != "sha256:" && len(sum) > len(e.checksum) {
		e.hash, e.checksum = hash, sum
	}
}

// toPackage copies the fields out of the reader's buffer, into one allocation.
func (e *entry) toPackage() (*deps.Package, error) {
	if e.repeated {
		return nil, fmt.Errorf("the entry of %.80s and the one before it run together", e.name)
	}
	if len(e.name) == 0 {
		return nil, errors.New("an entry has no Package field")
	}
	if len(e.version) == 0 || len(e.arch) == 0 {
		return nil, fmt.Errorf("the entry of %.80s has no Version or no Architecture", e.name)
	}
	var text strings.Builder
	text.Grow(len(e.hash) + e.length + 16*len(deps.ListSeparator))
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
	p.Version, p.Arch, p.Source, p.Path = add(e.version), add(e.arch), add(e.source), add(e.filename)
	start := text.Len()
	text.WriteString(e.hash)
	text.Write(e.checksum)
	p.Checksum = text.String()[start:]
	p.MultiArch, p.Priority = multiArchOf(e.multiArch), priorityOf(e.priority)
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
	return eachStanza(r, func(stanza []byte) error {
		var e entry
		if err := eachField(stanza, e.set); err != nil {
			return err
		}
		p, err := e.toPackage()
		if err != nil {
			return err
		}
		if p.Size, err = strconv.ParseInt(string(e.size), 10, 64); err != nil || p.Size <= 0 || p.Path == "" {
			return fmt.Errorf("the entry of %.80s has no Filename or no Size: the index is cut short or damaged", p.Name)
		}
		return visit(p)
	})
}
