package deb

import (
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb/deb822"
)

// Release is what a Release file says.
type Release struct {
	// Checksums maps the path of an index, from the Release file's folder, to "sha256:" and hex digits.
	Checksums map[string]string
	// Names are its suite, codename and version, where it has them.
	Names []string
	// ValidUntil is zero where it has no such date.
	ValidUntil time.Time
	// NotAutomatic marks a suite, such as backports, from which apt upgrades nothing unasked.
	NotAutomatic bool
	// AllInEachArch says that binary-all only repeats what the index of each architecture has.
	AllInEachArch bool
	// ByHash says that each index can also be had under its checksum.
	ByHash bool
}

// ParseRelease reads a Release file, or the signed text of an InRelease file. It does not check the signature.
func ParseRelease(text string) (Release, error) {
	if strings.HasPrefix(text, "-----BEGIN PGP SIGNED MESSAGE-----") {
		var signed bool
		text, _, signed = strings.Cut(text, "-----BEGIN PGP SIGNATURE-----")
		if !signed {
			return Release{}, words.Errorf("it is cut short before its signature")
		}
		_, text, _ = strings.Cut(text, "\n") // the Hash header that follows reads as a field
	}
	fields, err := deb822.Stanza{Text: []byte(strings.TrimSpace(text))}.Fields()
	if err != nil {
		return Release{}, err
	}
	release := Release{
		Checksums:     map[string]string{},
		Names:         strings.Fields(fields.Get("suite") + " " + fields.Get("codename") + " " + fields.Get("version")),
		NotAutomatic:  fields.Get("notautomatic") == "yes",
		AllInEachArch: fields.Get("no-support-for-architecture-all") == "Packages",
		ByHash:        fields.Get("acquire-by-hash") == "yes",
	}
	for _, layout := range []string{"Mon, 2 Jan 2006 15:04:05 MST", "Mon, 2 Jan 2006 15:04:05 -0700"} {
		if date, err := time.Parse(layout, fields.Get("valid-until")); err == nil {
			release.ValidUntil = date
		}
	}
	for _, field := range []string{"md5sum", "sha1", "sha512", "sha256"} { // the last one wins
		for line := range strings.Lines(fields.Get(field)) {
			columns := strings.Fields(line)
			if len(columns) != 3 {
				return Release{}, words.Errorf("a line of its checksums is cut short")
			}
			release.Checksums[strings.TrimPrefix(columns[2], "./")] = strings.TrimSuffix(field, "sum") + ":" + columns[0]
		}
	}
	return release, nil
}
