package facts

import (
	"fmt"
	"path"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/node/sources"
)

// This file has the wording that findings and refusals share.

// String is "/etc/fstab:3".
func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// String says what is mounted.
func (m Mount) String() string {
	switch {
	case m.Image == "":
		return words.Sprintf("a filesystem of type %s", m.Type)
	case m.Deleted:
		return words.Sprintf("%s (deleted)", m.Image)
	}
	return m.Image
}

// DescribeFlaw is a clause that says what is wrong with a file.
func DescribeFlaw(flaw textfile.Flaw, place Place) string {
	switch flaw {
	case textfile.FlawUTF16:
		return words.Sprintf("%s is saved as UTF-16", place.File)
	case textfile.FlawCR:
		return words.Sprintf("%s ends its lines with CR alone", place.File)
	case textfile.FlawBOM:
		return words.Sprintf("%s starts with a byte order mark", place.File)
	case textfile.FlawEncoding:
		return words.Sprintf("%s has text that is not UTF-8 outside a comment, on line %d", place.File, place.Line)
	}
	return words.Sprintf("%s is malformed on line %d", place.File, place.Line)
}

// DescribeDiversion is a clause that explains Sources.Diverted, which must be set.
func (s System) DescribeDiversion() string {
	return words.Sprintf("%s keeps %s from reading %s", *s.Sources.Diverted, s.Manager, path.Dir(sources.OurFile(s.Manager)))
}

// WhyNoCopyHelps is a clause that says why Ansible would not find a new netaddr in its site folder. It is empty if it would.
func (c Controller) WhyNoCopyHelps() string {
	found := c.Ansible.Python.Netaddr
	switch {
	case c.Site == "":
		return words.Sprintf("that Python has no site-packages folder")
	case found.Shadows:
		return words.Sprintf("%s would hide a copy in %s, and must be removed first", found.Path, c.Site)
	}
	return ""
}
