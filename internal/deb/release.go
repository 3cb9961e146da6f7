package deb

import (
	"errors"
	"strings"
)

// Release is what a Release file says.
type Release struct {
	// Checksums maps the path of an index, from the Release file's folder, to "sha256:" and hex digits.
	Checksums map[string]string
	// Names are its suite, codename and version, where it has them.
	Names []string
}

// ParseRelease reads a Release file, or the signed text of an InRelease file. It does not check the signature.
func ParseRelease(text string) (Release, error) {
	if strings.HasPrefix(text, "-----BEGIN PGP SIGNED MESSAGE-----") {
		var signed bool
		if text, _, signed = strings.Cut(text, "-----BEGIN PGP SIGNATURE-----"); !signed {
			return Release{}, errors.New("it is cut short before its signature")
		}
		_, text, _ = strings.Cut(text, "\n") // the Hash header that follows reads as a field
	}
	fields, err := fieldsOf([]byte(strings.TrimSpace(text)))
	if err != nil {
		return Release{}, err
	}
	release := Release{map[string]string{}, strings.Fields(fields["suite"] + " " + fields["codename"] + " " + fields["version"])}
	for _, field := range []string{"md5sum", "sha1", "sha512", "sha256"} { // the last one wins
		for line := range strings.Lines(fields[field]) {
			columns := strings.Fields(line)
			if len(columns) != 3 {
				return Release{}, errors.New("a line of its checksums is cut short")
			}
			release.Checksums[strings.TrimPrefix(columns[2], "./")] = strings.TrimSuffix(field, "sum") + ":" + columns[0]
		}
	}
	return release, nil
}
